"""Matches the files that were read with what the account holds."""

from collections import defaultdict
from itertools import islice

from apistash.models.kinds import KINDS
from apistash_cli.commands.content.references import shown
from apistash_cli.commands.options import Account
from apistash_cli.files.push.spaces import Spaces
from apistash_cli.files.read.find import Found
from apistash_cli.files.read.identify import Placed, origin_of, place, tail_of
from apistash_cli.files.read.source import Source
from apistash_cli.remote.api import Json
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

_VERSIONS_COMPARED = 20


def matched(at: Account, found: Found, space: str | None, overwrite: bool) -> list[Placed]:
    """Gives each file its space, its name, and the item that it is a version of, if any."""
    types = {"agents"} | {each.type for each in found.sources}
    stored: dict[tuple[str, str], list[Json]] = defaultdict(list)
    by_origin: dict[str, list[Json]] = defaultdict(list)
    by_tail: dict[str, list[Json]] = defaultdict(list)
    for type in sorted(types):
        for item in at.pages("content/list", type=type):
            stored[type, item["space"]].append(item)
            by_origin[item["source"]].append(item)
            by_tail[tail_of(item["source"])].append(item)
    spaces = Spaces(at, at.admin("accounts/get")["scope"])
    files, groups = list[Placed](), defaultdict(list)
    for source in found.sources:
        origin, digest = origin_of(source.path), source.definition.digest()
        moved = (item for item in by_tail[tail_of(origin)] if item["digest"] == digest)
        earlier = by_origin[origin] or list(moved)
        file = Placed(source, (space or spaces.of(source, earlier)).lower(), origin)
        files.append(file)
        groups[source.type, file.space].append(file)
    for where, group in groups.items():
        if KINDS[group[0].source.type].has_files:
            _place_skills(group, stored[where], found, overwrite)
        else:
            _claim_applied(at, group, stored[where], by_origin)
            place(group, stored[where], overwrite=overwrite)
    for file in files:
        _warn_of_twins(file, by_origin[file.origin])
        if not (space or file.old or file.source.space) and file.space == spaces.root:
            spaces.warn_of_unknown(file.source)
    return [file for file in files if file.name]


def _place_skills(files: list[Placed], stored: list[Json], found: Found, overwrite: bool) -> None:
    """A Skill's name is the one in its SKILL.md, so it can take no other."""
    by_name, first = {item["name"]: item for item in stored}, dict[str, Source]()
    for file in files:
        source, old = file.source, by_name.get(file.source.name)
        if old and not overwrite and _is_another_skill(old, file):
            told = f"a Skill from {old['source']} has this name; --overwrite replaces it"
            found.fail(source.path, Failure(told))
        elif (other := first.setdefault(source.name, source)) is source:
            file.name, file.old = source.name, old
        elif other.definition == source.definition:
            found.skip(source.path, f"the same skill as {other.path}")
        else:
            found.fail(source.path, Failure(f"{other.path} has the name '{source.name}' too"))


def _is_another_skill(item: Json, file: Placed) -> bool:
    elsewhere = item["source"] not in ("", file.origin)
    return elsewhere and item["description"] != file.source.definition.description


def _claim_applied(
    at: Account, files: list[Placed], stored: list[Json], by_origin: dict[str, list[Json]]
) -> None:
    """The first release's `apply` noted no file, so such an item is known by its older versions."""
    applied = {item["name"]: item for item in stored if item["managed"] and not item["source"]}
    for file in files:
        if not (item := applied.get(file.source.name)) or by_origin[file.origin]:
            continue
        where = {key: item[key] for key in ("type", "space", "name")}
        versions = islice(at.pages("content/history", **where), _VERSIONS_COMPARED)
        digests = (
            at.admin("content/get", version=v["version"], **where)["digest"] for v in versions
        )
        if file.source.definition.digest() in digests:
            item["source"] = file.origin


def _warn_of_twins(file: Placed, items: list[Json]) -> None:
    for item in items:
        if item["type"] == "agents" != file.source.type and not file.old:
            output.warn(
                f"{file.source.path} was imported as an Agent before. To remove that: "
                f"apistash agents delete {shown(item)}"
            )
