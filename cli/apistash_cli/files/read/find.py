"""Finds the agent files among others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from apistash_cli.files.read.location import Location, is_clutter, is_skill
from apistash_cli.files.read.reader import Skipped, read
from apistash_cli.files.read.source import UNREADABLE, Source, reason_for
from apistash_cli.files.walk import LINK, walk
from apistash_cli.system import output


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)
    failed: list[dict[str, str]] = field(default_factory=list)

    def skip(self, path: Path, reason: str) -> None:
        self.skipped.append({"path": str(path), "reason": reason})

    def fail(self, path: Path, error: Exception) -> None:
        self.failed.append({"path": str(path), "reason": reason_for(error, path)})


def find(paths: Sequence[Path], *, split: bool = False) -> Found:
    """Reads the files, and those in the folders."""
    found = Found()
    files = _each_once(paths, found)
    skill_folders = {real.parent for real, at in files.items() if is_skill(at.file)}
    for real, at in output.progress(list(files.items()), "Reading"):
        if not is_skill(at.file) and not skill_folders.isdisjoint(real.parents):
            continue  # it is read with its skill
        try:
            found.sources.append(read(at, split=split))
        except Skipped as skipped:
            found.skip(at.file, str(skipped))
        except UNREADABLE as error:
            found.fail(at.file, error)
    return found


def _each_once(paths: Sequence[Path], found: Found) -> dict[Path, Location]:
    """The files by their real paths."""
    files: dict[Path, Location] = {}
    for path in paths:
        try:
            walked = walk(path, is_clutter)
        except UNREADABLE as error:
            found.fail(path, error)
            continue
        for each, reason in walked.left_out.items():
            found.skip(each, reason)
        for link in walked.links:
            if is_skill(link):
                # It is read so that its skill is refused whole, and not taken for loose files.
                files[link.parent.resolve() / link.name] = Location(link, path, named=False)
            else:
                found.skip(link, LINK)
        for file in walked.files:
            if path.is_dir():
                files.setdefault(file.resolve(), Location(file, path, named=False))
            else:
                files[file.resolve()] = Location(file)
    return files
