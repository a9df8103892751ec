"""Which versions of its item a file has had, as this machine and git remember it.

A file's text cannot say whether a line was rewritten after a colleague's change, or without it.
Both records are only evidence: where one is missing, a command refuses more.
"""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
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


class Seen:
    """The digests that each file here was last sent with, pulled to or exported with."""

    def __init__(self, url: str, account: str) -> None:
        self._path = Path(config_home(), "seen", f"{state.short_id(url, account)}.json")
        self._new: Json = {}

    def of(self, where: Json, file: Path | None) -> list[str]:
        """Oldest first. `where` names the item. An entry of a workspace file has no `file`."""
        found = self._saved.get(_key(where, file))
        return found if isinstance(found, list) else []

    def add(self, where: Json, file: Path | None, digest: str) -> None:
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


def _key(where: Json, file: Path | None) -> str:
    return state.short_id(where["type"], where["space"], file.resolve() if file else where["name"])


def in_git(source: Source, given: Definition) -> list[str]:
    """The digests that a file gave in its last commits, oldest first. It gives `given` now."""
    if (top := repository_of(source.path.resolve())) is None:
        return []
    paths = [each.resolve() for each in (source.folder or source.path, *source.included)]
    inside = [each for each in paths if each.is_relative_to(top)]
    # What its workspace entry puts in place of the file's own fields.
    in_file = dict(source.definition)
    beside = {name: value for name, value in given if value != in_file.get(name)}
    return [each.but(**beside).digest() for each in _committed(source, top, inside)][::-1]


def _committed(source: Source, top: Path, paths: list[Path]) -> Iterator[Definition]:
    for commit in git.commits_of(top, paths, COMMITS_READ):
        with tempfile.TemporaryDirectory() as temporary, suppress(*UNREADABLE):
            git.copy_from(top, commit, paths, copy := Path(temporary).resolve() / top.name)
            place = source.folder if source.type == "plugins" and source.folder else source.path
            file = copy / place.resolve().relative_to(top)
            if source.type == "resources":
                yield resource_from(file, source.name)
            else:
                split = source.unsplit is not None
                yield read_as(source.type, Location(file), split=split).definition
