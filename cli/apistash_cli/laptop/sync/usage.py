"""Tells the server which items a session or a subagent was given, for its counts of usage.

Only types, names and versions are sent. See docs/usage.md.
"""

import time
from contextlib import suppress

from apistash import Json
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.sync.ask import Revoked, Unreachable, ask
from apistash_cli.laptop.sync.manifest import Item, Manifest
from apistash_cli.laptop.sync.place import Place

SECONDS = 2.4
MOST_ITEMS = 1_000


def of_session(place: Place, manifest: Manifest, started_as: Item | None = None) -> Json:
    role = started_as or manifest.agent(place.role_in(manifest).selected)
    view = place.view(manifest)
    asked = [item for item in view.items if item.is_asked and item.is_ready]
    return of_role(place.client, view, role) | ({"asked": _named(asked)} if asked else {})


def of_role(client: str, manifest: Manifest, role: Item | None) -> Json:
    """A role, if there is one, and the always-on Rules that join it."""
    name = role.name if role else ""
    rules = [i for i in manifest.items if i.is_always_on and i.is_ready and i.joins(name)]
    return of_items(client, [role, *rules] if role else rules)


def of_items(client: str, items: list[Item]) -> Json:
    return {"client": client, "items": _named(items)}


def _named(items: list[Item]) -> list[Json]:
    return [{"type": i.type, "name": i.name, "version": i.version} for i in items[:MOST_ITEMS]]


def send(credential: Credential, report: Json) -> None:
    """Sends a report. One that cannot be sent is dropped, so that counting stops no work."""
    if report["items"] or "asked" in report:
        with suppress(Revoked, Unreachable):
            ask(credential, "/v1/sync/used", report, time.monotonic() + SECONDS)
