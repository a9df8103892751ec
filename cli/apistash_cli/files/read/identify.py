"""Decides which stored item each file is, so that two files never silently become one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from apistash_cli.files.read.location import repository_of
from apistash_cli.files.read.source import Source
from apistash_cli.remote.api import Json
from apistash_cli.text.names import short_hash, unused


@dataclass
class Placed:
    source: Source
    space: str
    origin: str
    name: str = ""
    old: Json | None = None

    @property
    def change(self) -> str:
        if self.old is None:
            return "new"
        same = self.old["digest"] == self.source.definition.digest()
        return "unchanged" if same else "updated"

    @property
    def gave_way(self) -> bool:
        """Whether its own name was another's."""
        return self.old is None and self.name != self.source.name


def origin_of(path: Path) -> str:
    """Stays the same from one checkout of a repository to the next."""
    path = path.resolve()
    if root := repository_of(path):
        return path.relative_to(root.parent).as_posix()[-1024:]
    return path.as_posix().replace(f"{Path.home().as_posix()}/", "~/", 1)[-1024:]


def tail_of(origin: str) -> str:
    """The part of an origin that stays the same when a folder is moved."""
    return "/".join(origin.split("/")[-3:])


def place(files: list[Placed], stored: Iterable[Json], *, overwrite: bool) -> None:
    """Names the files of one type and space. Surer matches go first."""
    free = {item["name"]: item for item in stored}
    taken = set(free)
    by_origin: dict[str, list[str]] = {}
    by_digest: dict[str, list[str]] = {}
    for name, item in free.items():
        by_digest.setdefault(item["digest"], []).append(name)
        by_origin.setdefault(item["source"], []).insert(0, name)

    def same_file(file: Placed) -> list[str]:
        names = [] if file.source.native else by_origin.get(file.origin, [])
        return sorted(names, key=lambda name: name != file.source.name)

    def same_content(source: Source | None) -> list[str]:
        if source is None:
            return []
        own = re.compile(rf"{re.escape(source.name[:120])}(-[0-9a-f]{{6}}(-\d+)?)?")
        return list(filter(own.fullmatch, by_digest.get(source.definition.digest(), ())))

    for candidates in (
        lambda file: [file.source.name] if file.source.native else [],
        same_file,
        lambda file: same_content(file.source),
        lambda file: [file.source.name] if overwrite else [],
    ):
        for file in files:
            if not file.name and (name := next((n for n in candidates(file) if n in free), None)):
                file.name, file.old = name, free.pop(name)
    for file in sorted(files, key=lambda file: not file.source.native):
        if not file.name:
            other = unused(f"{file.source.name[:120]}-{short_hash(tail_of(file.origin))}", taken)
            file.name = other if file.source.name in taken else file.source.name
            taken.add(file.name)
