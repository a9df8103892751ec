"""Reads an item from a checkout, and notes where in the repository it came from."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from apistash.models.definitions.folder import Folder
from apistash.models.definitions.plugin import Plugin
from apistash.models.kinds import ContentType
from apistash.models.upstream import Upstream
from apistash_cli.files.read import marketplace
from apistash_cli.files.read.location import Location, is_skill
from apistash_cli.files.read.project_plugin import project_plugin
from apistash_cli.files.read.reader import read_as
from apistash_cli.files.read.source import Source
from apistash_cli.files.upstream.repository import Repository
from apistash_cli.system.failure import Failure

# Words from the start of the usual licences. Any other is named by its file.
_LICENCES = {
    "Apache-2.0": "apache license version 2.0",
    "MIT": "permission is hereby granted, free of charge",
    "AGPL-3.0": "gnu affero general public license version 3",
    "LGPL-3.0": "gnu lesser general public license version 3",
    "GPL-3.0": "gnu general public license version 3",
    "GPL-2.0": "gnu general public license version 2",
    "MPL-2.0": "mozilla public license version 2.0",
    "BSD": "redistribution and use in source and binary forms",
    "CC0-1.0": "cc0 1.0 universal",
    "Unlicense": "free and unencumbered software released into the public domain",
}


class Checkout(NamedTuple):
    repository: Repository
    ref: str
    commit: str
    folder: Path

    @classmethod
    def of(cls, repository: Repository, ref: str, commit: str | None, path: str) -> "Checkout":
        """Checks out `commit` or, with none, the commit that `ref` stands for now."""
        if commit:
            repository.require(commit, ref)
        commit = commit or repository.tip(ref)
        return cls(repository, ref, commit, repository.checkout(commit, folder_of(path)))

    def place_of(self, path: str) -> Path:
        place = self.folder / path
        if place.resolve() != place:
            raise Failure(f"{path} is a link or a submodule in {self.repository.address}")
        if not place.exists():
            raise Failure(f"{self.repository.address} has no {path} at {self.commit[:12]}")
        return place

    def read(self, type: ContentType, path: str, split: bool) -> Source:
        """Reads the item at a path that `noted` recorded earlier."""
        start, _, name = path.rpartition("#")
        if type == "plugins" and start.endswith(marketplace.LISTING):
            at = self.folder / path
            if (entry := marketplace.entries_in(self.place_of(start)).get(at)) is None:
                raise Failure(f"the marketplace no longer lists {name}")
            source = marketplace.listed_plugin(at, entry, marketplace.folder_of(at, entry))
        elif type == "plugins" and start and not (self.folder / path).exists():
            source = project_plugin((self.folder / start).parent, name)
        else:
            place = self.place_of(path)
            if type == "skills":
                place = next(filter(is_skill, sorted(place.iterdir())), place / "SKILL.md")
            source = read_as(type, Location(place, self.folder), split=split)
        return self.noted(source, split)

    def noted(self, source: Source, split: bool) -> Source:
        """Adds to a source where in the repository it came from, and its licence."""
        place = (source.folder or source.path).absolute()
        path = place.relative_to(self.folder).as_posix()
        upstream = {
            "repository": self.repository.address,
            "ref": self.ref,
            "path": "" if path == "." else path,
            "commit": self.commit,
            "license": (_stated(source) or self._licence(place))[:200],
            "digest": source.definition.digest(),
            "split": split and source.type == "agents",
        }
        return replace(source, upstream=Upstream.parse(upstream))

    def _licence(self, place: Path) -> str:
        for folder in (it for it in (place, *place.parents) if it.is_relative_to(self.folder)):
            for file in sorted(folder.iterdir()) if folder.is_dir() else ():
                if re.match("(?i)licen[cs]e|copying", file.name) and file.is_file():
                    with file.open(errors="replace") as text:
                        start = " ".join(text.read(1500).lower().split())
                    known = (name for name, words in _LICENCES.items() if words in start)
                    return next(known, f"see {file.relative_to(self.folder).as_posix()}")
        return ""


def inside(path: str) -> str:
    """A path in a repository, as git spells it."""
    normal = posixpath.normpath(path.replace("\\", "/").strip("/") or ".")
    if {"..", ".git"} & set(normal.lower().split("/")) or re.search(r"[:\x00-\x1f]", normal):
        raise Failure(f"{path[:200]} is no path inside the repository")
    return "" if normal == "." else normal


def folder_of(path: str) -> str:
    """The part of the repository that a path needs: for a glob, what comes before the wildcard."""
    path = re.sub(r"(^|/)\.[\w-]+(/marketplace\.json)?#[^/]*$", "", path)
    return re.sub(r"(^|/)[^/]*[*?\[].*", "", path)


def _stated(source: Source) -> str:
    """The licence that the item itself names."""
    item, fields = source.definition, source.definition.as_json().get("front_matter", {})
    if isinstance(item, Plugin):
        fields = item.layout(source.content_of).manifest
    stated = fields.get("license")
    # As in "Complete terms in LICENSE.txt", where that file says more.
    is_pointer = isinstance(item, Folder) and "LICENSE" in str(stated)
    return " ".join(stated.split()) if isinstance(stated, str) and not is_pointer else ""
