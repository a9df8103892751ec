"""Finds the stored item that each entry of a workspace file, or each pushed file, stands for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash_cli.files.desired import Desired, stored_key
from apistash_cli.files.push.matches import matched, stored_from
from apistash_cli.files.read.find import find
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.files.upstream.lock import Lock, Pin
from apistash_cli.files.workspace.content import At, desired_in
from apistash_cli.files.workspace.planner import read_state
from apistash_cli.files.workspace.reader import WorkspaceFile
from apistash_cli.remote import logins
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Entry:
    """Where an item stands in a workspace file, as typed."""

    file: Path
    type: str
    index: int
    # The fields that it gives beside a `file`. A glob's are those of many items.
    own: Json
    is_glob: bool
    # Those of `exposed`, `optional` and `library` that the files give.
    settings: dict[str, bool]


@dataclass(frozen=True)
class Tracked:
    """An item, and what the files give for it."""

    # Its account, type, space and name.
    where: Json
    item: Json
    given: Desired
    entry: Entry | None

    @property
    def definition(self) -> Definition:
        return self.given.definition

    @property
    def source(self) -> Source | None:
        return self.given.source

    @property
    def name(self) -> str:
        return f"{self.where['type'][:-1]} {self.where['space']}/{self.where['name']}"


@dataclass
class Tracking:
    now: State
    items: list[Tracked]
    warnings: list[str] = field(default_factory=list)
    # The workspace's, with each pin at the commit that is live.
    lock: Lock | None = None


def of_workspace(file: WorkspaceFile) -> Tracking:
    now = read_state(logins.api(file.workspace.account), file.workspace, content_only=True)
    items = desired_in(file, now)
    new = (item.label for item in items.values() if not item.old)
    warnings = [f"{label} is not on the server, so its entry stays." for label in new]
    listed = {stored_key(item.old) for item in items.values() if item.old}
    if file.workspace.space and (others := [key[2] for key in now.items if key not in listed]):
        names = ", ".join(others[:20]) + (" and more" if others[20:] else "")
        warnings.append(f"The file does not list {names}. `apistash export` writes them as files.")
    tracked = [_tracked(now, i, i.old, _entry(file, at, i)) for at, i in items.items() if i.old]
    for at, item in items.items():
        if live := item.other_live_commit:
            file.entries.lock.used[cast("Pin", file.pointed[at].pin)] = live
    return Tracking(now, tracked, warnings, file.entries.lock)


def of_pushed(now: State, path: Path, space: str | None, split: bool) -> Tracking:
    found = find([path], split=split, stored=stored_from(now))
    if found.failed and not found.sources:
        raise Failure(f"{found.failed[0]['path']}: {found.failed[0]['reason']}")
    items = matched(now, found, space, overwrite=False)
    tracked = [_tracked(now, item, item.old, None) for item in items if item.old]
    warnings = [f"{each['path']}: {each['reason']}" for each in found.failed]
    if not tracked:
        warnings.append(f"Nothing in {path} was pushed. Was it pushed with --space?")
    return Tracking(now, tracked, warnings)


def _entry(file: WorkspaceFile, at: At, item: Desired) -> Entry:
    pointed = file.pointed.get(at)
    own, is_glob = (pointed.own, pointed.is_glob) if pointed else ({}, False)
    settings = item.sharing | ({} if item.exposed is None else {"exposed": item.exposed})
    return Entry(file.path, item.type, file.typed_index(*at), own, is_glob, settings)


def _tracked(now: State, item: Desired, old: Json, entry: Entry | None) -> Tracked:
    return Tracked(now.where(stored_key(old)), old, item, entry)
