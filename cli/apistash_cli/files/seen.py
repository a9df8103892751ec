"""Which versions of its item a file has had, as this machine and git remember it.

A file's text cannot say whether a line was rewritten after a colleague's change, or without it.
Both records are only evidence: where one is missing, a command refuses more.
"""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash_cli.files.read.location import Location, repository_of
from apistash_cli.files.read.reader import read_as
from apistash_cli.files.read.resources import resource_from
from apistash_cli.files.read.source import UNREADABLE, Source
from apistash_cli.system import git, state
from apistash_cli.system.homes import config_home

DIGESTS_KEPT, FILES_KEPT = 5, 20_000
COMMITS_READ = 10

# Gives the place of a file in the copy of one commit.
InCopy = Callable[[Path], Path]


class Seen:
    """The digests that each file here was last sent with, pulled to or exported with."""

    def __init__(self, url: str, account: str) -> None:
        self._path = Path(config_home(), "seen", f"{state.short_id(url, account)}.json")
        self._new: Json = {}

    def of(self, where: Json, file: Path) -> list[str]:
        """Oldest first. `where` names the item."""
        found = self._saved.get(_key(where, file))
        return found if isinstance(found, list) else []

    def add(self, where: Json, file: Path, digest: str) -> None:
        if (known := self.of(where, file))[-1:] != [digest]:
            self._new[_key(where, file)] = [*known, digest][-DIGESTS_KEPT:]

    def save(self) -> None:
        if self._new:
            others = (
                each for each in state.read_json(self._path).items() if each[0] not in self._new
            )
            with suppress(OSError):
                kept = [*others, *self._new.items()][-FILES_KEPT:]
                state.write_json(self._path, dict(kept), durable=False)

    @cached_property
    def _saved(self) -> Json:
        return state.read_json(self._path)


def _key(where: Json, file: Path) -> str:
    return state.short_id(where["type"], where["space"], file.resolve())


def in_git(source: Source, given: Definition) -> list[str]:
    """The digests that a file gave in its last commits, oldest first. It gives `given` now."""
    # What the command puts in place of the file's own fields.
    in_file = dict(source.definition)
    beside = {name: value for name, value in given if value != in_file.get(name)}
    return committed(paths_of(source), lambda copy: reread(source, copy).definition.but(**beside))


def committed(
    paths: list[Path], read: Callable[[InCopy], Definition], workspace: Path | None = None
) -> list[str]:
    """The digests that `read` finds in the last commits of these paths, oldest first.

    A workspace file's commits are read too, and do not count towards the paths' own.
    """
    every = [each.resolve() for each in (*paths, *filter(None, [workspace]))]
    if (top := repository_of(every[0])) is None:
        return []
    inside = [each for each in every if each.is_relative_to(top)]
    commits = git.commits_of(top, inside, COMMITS_READ)
    if paths and workspace:
        commits += git.commits_of(top, [p for p in inside if p != every[-1]], COMMITS_READ)
    digests = list[str]()
    for commit in reversed(dict.fromkeys(commits)):
        with tempfile.TemporaryDirectory() as temporary, suppress(*UNREADABLE):
            git.copy_from(top, commit, inside, copy := Path(temporary).resolve() / top.name)
            digests.append(read(partial(_in_copy, top, copy)).digest())
    return digests


def _in_copy(top: Path, copy: Path, path: Path) -> Path:
    """A file outside the repository has no commits, and is read as it is."""
    path = path.resolve()
    return copy / path.relative_to(top) if path.is_relative_to(top) else path


def paths_of(source: Source) -> list[Path]:
    return [source.folder or source.path, *source.included]


def reread(source: Source, in_copy: InCopy) -> Source:
    """The file as one commit has it."""
    file = in_copy(source.folder if source.type == "plugins" and source.folder else source.path)
    if source.type == "resources":
        return Source(file, source.name, resource_from(file, source.name))
    return read_as(source.type, Location(file), split=source.unsplit is not None)
