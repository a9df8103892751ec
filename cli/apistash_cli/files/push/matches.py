"""Gives each pushed file its space and its item, so that two files never silently become one."""

import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from apistash import Json
from apistash.models.kinds import KINDS
from apistash_cli.files.desired import Desired, origin_of, place_of
from apistash_cli.files.match import Matcher
from apistash_cli.files.push.spaces import Spaces
from apistash_cli.files.read.find_plugins import Stored
from apistash_cli.files.read.found import Found
from apistash_cli.files.state import State
from apistash_cli.files.walk import IGNORED, LINK, OURS
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import short_hash, unused


def matched(now: State, found: Found, space: str | None, overwrite: bool) -> list[Desired]:
    """The files that give no item are added to the failures or the skipped of `found`."""
    now.read_items(sorted({"agents", *(each.type for each in found.sources)}))
    by_origin, by_tail = defaultdict(list), defaultdict(list)
    for old in now.items.values():
        by_origin[old["source"]].append(old)
        by_tail[_tail(old["source"]), old["digest"]].append(old)
    spaces, items = Spaces(now), []
    for source in found.sources:
        origin, content = origin_of(source.path), source.definition
        earlier = by_origin[origin] or by_origin[place_of(source.path)]
        earlier = earlier or by_tail[_tail(origin), content.digest()]
        try:
            label = (space or spaces.of(source, earlier)).lower()
        except Failure as failure:
            found.fail(source.path, failure)
            continue
        items.append(Desired(source.type, label, source.name, content, source))
    items = _one_for_each_folder(items, found)
    _match(Matcher.of(now, items), overwrite)
    items = _named(items, now, found)
    for item in items:
        if item.source and not item.old:
            item.exposed, item.sharing = item.source.exposed, item.source.sharing
            if not (space or item.source.space) and item.space == spaces.root:
                spaces.warn_of_unknown(item.source)
    _warn_of_other_agents(items, found, by_origin)
    return items


def stored_from(now: State) -> Stored:
    """Knows a file by its place, even in another checkout. It asks the server at first use."""

    @cache
    def by_name() -> dict[str, list[Json]]:
        now.read_items(type for type, kind in KINDS.items() if kind.synced)
        found = defaultdict(list)
        for old in now.items.values():
            found["/".join(old["source"].split("/")[-2:])].append(old)
        return found

    def types(file: Path, folder: Path) -> set[str]:
        if not (alike := by_name().get(f"{file.absolute().parent.name}/{file.name}")):
            return set()
        origin = origin_of(file)
        ending = "/".join(origin.split("/")[-len(Path(os.path.relpath(file, folder)).parts) - 1 :])
        return {old["type"] for old in alike if f"/{old['source']}".endswith(f"/{ending}")}

    return types


def _match(matcher: Matcher, overwrite: bool) -> None:
    matcher.by_name(lambda item, old: _owns_its_name(item) and not _is_another_folder(item, old))
    matcher.by_file()
    matcher.by_digest(lambda item, old: _given_name(old) == item.name[:120])
    if overwrite:
        matcher.by_name()
    matcher.by_moves()
    # A workspace file's item that remembers no file may still be this file's.
    matcher.by_likeness(
        lambda item, old: old["managed"] and not old["source"] and old["name"] == item.name
    )


def _named(items: list[Desired], now: State, found: Found) -> list[Desired]:
    """An item follows its file's name when that changes. Otherwise it keeps the one that it has."""
    taken, named = defaultdict[tuple[str, str], set[str]](set), []
    for type, space, name in now.items:
        taken[type, space].add(name)
    for item in sorted(items, key=lambda item: not _owns_its_name(item)):
        old, names = item.old, taken[item.type, item.space]
        is_taken = item.name in names and not (old and old["name"] == item.name)
        if _owns_its_name(item):
            if is_taken and item.source and KINDS[item.type].has_files:
                other = now.items[item.key]["source"] or "elsewhere"
                told = f"a {item.source.noun} from {other} has this name; --overwrite replaces it"
                found.fail(item.source.path, Failure(told))
                continue
        elif old and not _has_new_name(item, old):
            item.alias = old["name"]
        if is_taken and not item.alias:
            suffixed = f"{item.name[:120]}-{short_hash(_tail(item.origin))}"
            item.alias = old["name"] if old else unused(suffixed, names)
            output.warn(
                f"{item.source and item.source.path}: the name '{item.name}' is taken, so this is "
                f"'{item.alias}'. If both are one thing, delete the copy and pass --overwrite."
            )
        names.add(item.key[2])
        named.append(item)
    return sorted(named, key={item: index for index, item in enumerate(items)}.__getitem__)


def _owns_its_name(item: Desired) -> bool:
    """A native file or a folder says which item it is. Others only suggest a name."""
    return KINDS[item.type].has_files or bool(item.source and item.source.native)


def _has_new_name(item: Desired, old: Json) -> bool:
    if old["source_name"]:
        return bool(old["source_name"] != item.name)
    if _given_name(old) == item.name[:120]:
        return False
    if item.came_from(old["source"]):
        output.warn(
            f"'{item.name}' in {item.origin} is stored as '{old['name']}'. If the file's name is "
            f"the newer, run: apistash {item.type} rename {item.space}/{old['name']} {item.name}"
        )
    return not item.came_from(old["source"])


def _given_name(old: Json) -> str:
    """The name that its file gave, without the suffix that it got if that name was taken."""
    return str(old["source_name"] or re.sub(r"-[0-9a-f]{6}(-\d+)?$", "", old["name"]))[:120]


def _is_another_folder(item: Desired, old: Json) -> bool:
    elsewhere = KINDS[item.type].has_files and old["source"] not in ("", item.origin, item.place)
    return elsewhere and old["description"] != item.definition.description


def _one_for_each_folder(items: list[Desired], found: Found) -> list[Desired]:
    first, kept = dict[object, Desired](), []
    for item in items:
        other = first.setdefault(item.key, item) if KINDS[item.type].has_files else item
        if other is item or not (item.source and other.source):
            kept.append(item)
        elif other.definition == item.definition:
            found.skip(item.source.path, f"the same {item.word} as {other.source.path}")
        else:
            told = f"{other.source.path} has the name '{item.name}' too"
            found.fail(item.source.path, Failure(told))
    return kept


def _warn_of_other_agents(
    items: list[Desired], found: Found, stored: dict[str, list[Json]]
) -> None:
    """A file that is stored as an Agent and now gives something else leaves that Agent behind."""
    others = [item.origin for item in items if not (item.old or KINDS[item.type].role)]
    # These are skipped for where they are, and may rightly have been stored before.
    aside = (LINK, IGNORED, OURS, "name it to store it")
    others += (origin_of(Path(s["path"])) for s in found.skipped if not s["reason"].endswith(aside))
    for old in (old for origin in others for old in stored.get(origin, ())):
        if KINDS[old["type"]].role:
            output.warn(
                f"{old['source']} was stored as an Agent before. To remove that: "
                f"apistash agents delete {old['space']}/{old['name']}"
            )


def _tail(origin: str) -> str:
    """The part of an origin that stays the same when a folder is moved."""
    return "/".join(origin.split("/")[-3:])
