"""Brings a login's copy up to date with the server."""

import time
from typing import NamedTuple

from apistash import Json
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.sync.ask import ask
from apistash_cli.laptop.sync.copy import Copy, Damaged, Superseded, exclusively
from apistash_cli.laptop.sync.manifest import TYPES, Item, Manifest
from apistash_cli.laptop.sync.place import Place


class Deadlines(NamedTuple):
    """Times of `time.monotonic`."""

    first_answer: float
    role_and_rules: float
    all_else: float


class News(NamedTuple):
    """What each answer says, whether or not the content has changed."""

    # For a reviewer, how many are open.
    proposals: int = 0
    server_version: str = ""
    teams_left_out: tuple[str, ...] = ()
    # Whether the server has counted the report that went with the request.
    has_counted: bool = False


def refresh(
    copy: Copy,
    credential: Credential,
    earlier: Manifest | None,
    places: list[Place],
    deadlines: Deadlines,
    used: Json | None,
) -> tuple[Manifest, News]:
    """Downloads what the places need. Raises unless their roles and the Rules have arrived.

    `used` reports what the session is given if nothing has changed.
    """
    asked_at = time.time()
    request: Json = {"types": TYPES, "can_ask": True, "client": places[0].client}
    request |= {"state": earlier.state} if earlier and earlier.state else {}
    request |= {"used": used} if used else {}
    answer = ask(credential, "/v1/sync", request, deadlines.first_answer)
    unchanged = earlier if answer["status"] == "unchanged" else None
    manifest = unchanged or Manifest.answered(answer, asked_at, earlier)
    if manifest is not earlier or _missing(manifest, places) or _pending(manifest, places):
        manifest = _completed(copy, credential, manifest, places, deadlines)
        manifest = _saved(copy, manifest._replace(asked_at=asked_at), places)
    copy.confirm(answer["offline_hours"], asked_at)
    about = answer.get("about", {})
    told = about.get("version", ""), tuple(about.get("teams_left_out", ()))
    return manifest, News(answer.get("proposals", 0), *told, has_counted=bool(unchanged and used))


def _completed(
    copy: Copy, credential: Credential, manifest: Manifest, places: list[Place], until: Deadlines
) -> Manifest:
    from apistash_cli.laptop.sync import download

    first, rest = _missing(manifest, places), _pending(manifest, places)
    essential = {item.stamp for item in first}
    rest = [item for item in rest if item.stamp not in essential]
    download.download(copy, credential, first, until.role_and_rules)
    # Even after slow first answers, small items get their chance.
    download.download_in_time(copy, credential, rest, max(until.all_else, time.monotonic() + 1))
    return download.with_facts(copy, manifest, [*first, *rest])


def _saved(copy: Copy, manifest: Manifest, places: list[Place]) -> Manifest:
    """Stores the manifest, merged with what another sync has downloaded meanwhile."""
    with exclusively():
        stored = copy.manifest()
        if stored and stored.state == manifest.state:
            known = {item.stamp: item for item in stored.items if item.is_ready}
            manifest = manifest._replace(items=[known.get(i.stamp, i) for i in manifest.items])
        elif manifest.asked_at < (stored.asked_at if stored else copy.ended_at()) <= time.time():
            raise Superseded  # another session, or a refusal, has since had a later answer
        settled = {item.stamp for item in stored.items if item.is_ready} if stored else set()
        new = [item for item in manifest.items if item.is_ready and item.stamp not in settled]
        if _missing(manifest, places) or not all(copy.has(copy.name_of(item)) for item in new):
            raise Damaged
        copy.save(manifest)
        copy.drop_all_but(manifest, settled)
    return manifest


def _missing(manifest: Manifest, places: list[Place]) -> list[Item]:
    """The roles and Rules that are not downloaded."""
    needed = (item for place in places for item in place.essential(manifest))
    return list({item.stamp: item for item in needed if not item.is_ready}.values())


def _pending(manifest: Manifest, places: list[Place]) -> list[Item]:
    return list({item.stamp: item for each in places for item in each.pending(manifest)}.values())
