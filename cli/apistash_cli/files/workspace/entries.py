"""Fills in a workspace's entries that point at a `file` or a `folder`, or at a glob of them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from apistash import Json
from apistash.models.kinds import KINDS, SHARING, ContentType
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.reader import read_as
from apistash_cli.files.read.source import UNREADABLE, Source, reason_for
from apistash_cli.files.upstream.lock import Lock, Pin
from apistash_cli.files.upstream.repository import is_address
from apistash_cli.files.walk import OURS, is_ours
from apistash_cli.files.workspace import pinned
from apistash_cli.files.workspace.pointers import Reach
from apistash_cli.system.disk import cause_of
from apistash_cli.system.failure import Failure
from apistash_cli.text.data_file import Problem

MAX_TEXT_IN_FILES = 200 * 1024 * 1024

_POINTERS: dict[ContentType, str] = {
    type: "folder" if kind.has_files else "file" for type, kind in KINDS.items() if kind.synced
}


@dataclass(frozen=True)
class Pointed:
    """What an entry points at, and the fields that stand beside the pointer."""

    source: Source
    own: Json
    is_glob: bool = False
    # For an entry with `git`: its place in the lock file, and whether that has it yet.
    pin: Pin | None = None
    is_pinned: bool = False

    def warnings(self) -> Iterator[str]:
        yield from self.source.warnings
        if isinstance(own := self.own.get("components"), list):
            kept = {each["key"] for each in own}
            in_file = self.source.definition.as_json()["components"]
            if gone := [f"-{each['key']}" for each in in_file if each["key"] not in kept]:
                yield f"`components` replaces the file's own. Removed: {', '.join(gone)}"


@dataclass
class Entries:
    reach: Reach
    lock: Lock
    # By the type and the index of the entry, once each glob has become an entry for each file.
    pointed: dict[tuple[str, int], Pointed] = field(default_factory=dict)
    # For a list that points at files: the index at which each entry stands in the file as typed.
    typed_at: dict[str, list[int]] = field(default_factory=dict)
    _room: int = MAX_TEXT_IN_FILES
    _sources: dict[tuple[ContentType, Path, bool], Source] = field(default_factory=dict)

    def fill_in(self, data: dict[str, Any]) -> Iterator[Problem]:
        """The entry's own fields win over its file's. Problems are placed as typed."""
        for type, pointer in _POINTERS.items():
            if not isinstance(typed := data.get(type), list):
                continue
            data[type], self.typed_at[type] = [], []
            pointers = (
                each[pointer] for each in typed if isinstance(each, dict) and pointer in each
            )
            named = {_normal(self.reach.folder / str(each)) for each in pointers}
            for index, entry in enumerate(typed):
                for each in self._filled(type, entry, named):
                    if isinstance(each, _Fault):
                        yield (type, index, each.field), each.cause
                    else:
                        self._add(data[type], type, index, each)
                    if self._room < 0:
                        yield (
                            (type, index, pointer),
                            "the files are over the limit of 200 MiB in all",
                        )
                        return

    def as_typed(self, problem: Problem) -> Problem:
        """Places a problem of a filled-in entry in the file as typed. A glob's names its file."""
        place, cause = problem
        if len(place) < 2 or place[0] not in self.typed_at:
            return problem
        type, index = str(place[0]), int(place[1])
        if (pointed := self.pointed.get((type, index))) and pointed.is_glob:
            cause = f"{pointed.source.path}: {cause}"
        return (type, self.typed_at[type][index], *place[2:]), cause

    def _add(self, entries: list[Any], type: ContentType, index: int, entry: Any) -> None:
        if isinstance(entry, Pointed):
            self.pointed[type, len(entries)] = entry
            entry = entry.source.as_workspace_entry() | entry.own
        entries.append(entry)
        self.typed_at[type].append(index)

    def _filled(self, type: ContentType, entry: Any, named: set[str]) -> Iterator[Any]:
        """The entry as it is, or else a `Pointed` or a `_Fault` for each file that it names."""
        pointer = _POINTERS[type]
        if not isinstance(entry, dict) or (pointer not in entry and pointer == "file"):
            yield entry
            return
        if pointer not in entry:
            yield _Fault(pointer, f"is required, such as 'folder: {type}/pdf'")
            return
        own = {name: value for name, value in entry.items() if name != pointer}
        split = own.pop("split", False) if type == "agents" else False
        if not isinstance(split, bool):
            yield _Fault("split", "must be true or false")
            return
        if own.keys() & {"git", "ref"}:
            yield from self._from_git(type, str(entry[pointer]), own, split, named)
            return
        path = self.reach.folder / str(entry[pointer])
        try:
            is_glob = self.reach.is_glob(str(entry[pointer]))
            paths = self.reach.matches(entry[pointer], type) if is_glob else []
        except (*UNREADABLE, ValueError) as error:
            yield _Fault(pointer, f"{path}: {reason_for(error, path)}")
            return
        if is_glob and "name" in own:
            yield _Fault("name", "cannot go beside a glob, since each file gives its own")
            return
        # A file that has an entry of its own is left to that one.
        for each in [p for p in paths if _normal(p) not in named] if is_glob else [path]:
            try:
                source = self._read(type, each, split)
                _check_folder_entry(source, own)
                yield Pointed(source, own, is_glob)
            except UNREADABLE as error:
                yield _Fault(pointer, f"{each}: {reason_for(error, each)}")

    def _from_git(
        self, type: ContentType, pointer: str, own: Json, split: bool, named: set[str]
    ) -> Iterator[Any]:
        git, ref = own.pop("git", None), own.pop("ref", "")
        if not isinstance(git, str):
            yield _Fault("git", "must be a repository's address")
        elif not isinstance(ref, str):
            yield _Fault("ref", "must be text; put it in quotes")
        elif self.reach.boundary and (not is_address(git) or git.lower().startswith("file:")):
            yield _Fault("git", "is on this machine, which a space's workspace file must not read")
        else:
            try:
                for each in pinned.sources(self.lock, type, git, ref, pointer, split):
                    if each.is_glob and "name" in own:
                        raise Failure(
                            "a name cannot go beside a glob, since each file gives its own"
                        )
                    if not (each.is_glob and _normal(self.reach.folder / each.pin.path) in named):
                        _check_folder_entry(each.source, own)
                        yield Pointed(each.source, own, *each[1:])
            except (*UNREADABLE, ValueError) as error:
                yield _Fault("git", cause_of(error))

    def _read(self, type: ContentType, path: Path, split: bool) -> Source:
        if (type, path, split) not in self._sources:
            self.reach.require_inside(path / "SKILL.md" if type == "skills" else path)
            source = self._sources[type, path, split] = _read(type, path, self.reach.folder, split)
            for each in source.included:
                self.reach.require_inside(each)
        self._room -= (source := self._sources[type, path, split]).path.stat().st_size
        return source


class _Fault(NamedTuple):
    field: str
    cause: str


def _normal(path: Path) -> str:
    return os.path.normpath(path)


def _read(type: ContentType, path: Path, root: Path, split: bool) -> Source:
    if is_ours(path):
        raise Failure(OURS)
    if type == "skills" and not (path := path / "SKILL.md").is_file():
        raise Failure("must be a folder that holds a SKILL.md")
    return read_as(type, Location(path, root), split=split)


def _check_folder_entry(source: Source, own: Json) -> None:
    if not KINDS[source.type].has_files:
        return
    fixed = [
        k
        for k, v in own.items()
        if k not in ("space", "exposed", *SHARING) and (k, v) != ("name", source.name)
    ]
    if fixed:
        raise Failure(
            f"a {source.noun} is its folder, so only space, exposed, optional and library go "
            f"beside it; not {fixed[0][:64]}"
        )
