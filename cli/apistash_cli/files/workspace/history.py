"""What a workspace file's entry gave in earlier commits."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.kinds import KINDS
from apistash_cli.files import seen
from apistash_cli.files.desired import Desired
from apistash_cli.files.read.source import UNREADABLE
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.files.workspace.reader import WorkspaceFile, drop_empty
from apistash_cli.system.disk import read_text
from apistash_cli.text import data_file, yaml_tree


def in_git(file: WorkspaceFile, item: Desired) -> list[str]:
    """The digests that the entry and its file gave in their last commits, oldest first."""
    source = item.source
    if source and KINDS[item.type].has_files:  # its entry has no say in its content
        return seen.in_git(source, item.definition)

    def read(in_copy: seen.InCopy) -> Definition:
        entries = _entries(in_copy(file.path), item.type)
        entry = _written_out(file, item, entries)
        if source and not entry:
            in_file = seen.reread(source, in_copy).as_workspace_entry()
            entry = in_file | _beside(file, source.path, entries)
        workspace = Workspace.parse({"account": "any", item.type: [entry]})
        return workspace.content(item.type)[0].definition()

    return seen.committed(seen.paths_of(source) if source else [], read, file.path)


def _written_out(file: WorkspaceFile, item: Desired, entries: list[Json]) -> Json:
    """The item's entry, under its new name or its stored one, if that points at no file."""
    names = (item.name, item.old["name"] if item.old else item.name)
    for entry in entries:
        is_here = file.workspace.label_of(entry.get("space")) == item.space
        if is_here and entry.get("name") in names and "file" not in entry:
            return entry
    return {}


def _beside(file: WorkspaceFile, path: Path, entries: list[Json]) -> Json:
    """The fields beside the pointer to a file. Its own entry wins over a glob."""
    pointing = {
        os.path.normpath(file.path.parent / str(each["file"])): each
        for each in entries
        if "file" in each
    }
    wanted = os.path.normpath(path)
    globs = (
        each for glob, each in pointing.items() if fnmatchcase(wanted, glob.replace("**/", "*"))
    )
    entry = pointing.get(wanted) or next(globs, {})
    return {name: value for name, value in entry.items() if name not in ("file", "split")}


def _entries(path: Path, type: str) -> list[Json]:
    """One list of a workspace file. It is empty if the file was missing or broken at the time."""
    with suppress(*UNREADABLE):
        listed = _parsed(path.name, read_text(path, yaml_tree.MAX_FILE_BYTES)).get(type)
        if isinstance(listed, list):
            return [each for each in listed if isinstance(each, dict)]
    return []


@lru_cache(maxsize=2 * seen.COMMITS_READ)  # many items read the same commits
def _parsed(name: str, text: str) -> Json:
    data = data_file.parse(Path(name), text).data
    if not isinstance(data, dict):
        return {}
    drop_empty(data)
    return data
