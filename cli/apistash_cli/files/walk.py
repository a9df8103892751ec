"""Finds the files that may be sources: none that apistash wrote, and none that git ignores."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from apistash_cli.clients.marks import is_synced
from apistash_cli.system.git import ignored_in

LINK = "a link; name it to follow it"
IGNORED = "git ignores it"
OURS = "apistash wrote it, so it is no source"


@dataclass
class Walked:
    files: list[Path] = field(default_factory=list)
    # Links are not followed: one in a stranger's folder could point at a private file.
    links: list[Path] = field(default_factory=list)
    # The files and folders that are no sources, each with the reason.
    left_out: dict[Path, str] = field(default_factory=dict)

    @property
    def ignored(self) -> list[Path]:
        return [path for path, reason in self.left_out.items() if reason == IGNORED]


def walk(path: Path, skip: Callable[[str], bool]) -> Walked:
    """A file itself, or a folder's files in order. `skip` passes over a name in silence.

    What `path` names is taken even if git ignores it, since somebody asked for it.
    """
    path.stat()
    if is_ours(path):
        return Walked(left_out={path: OURS})
    if not path.is_dir():
        return Walked([path])
    walked, ignored = Walked(), ignored_in(path)
    for top, folders, names in os.walk(path, onerror=_raise):
        if ".git" in (*folders, *names) and Path(top) != path:  # git does not look into these
            ignored |= ignored_in(Path(top))
        inside = [Path(top, name) for name in (*folders, *names) if not skip(name)]
        folders.clear()
        for each in inside:
            if reason := OURS if is_ours(each) else IGNORED if each in ignored else None:
                walked.left_out[each] = reason
            elif each.is_symlink():
                walked.links.append(each)
            elif each.is_dir():
                folders.append(each.name)
            elif each.is_file():
                walked.files.append(each)
    return Walked(sorted(walked.files), sorted(walked.links), dict(sorted(walked.left_out.items())))


def why_left_out(path: Path, folder: Path, ignored: set[Path]) -> str | None:
    """For a file that a glob or an import led to. `ignored` is what git ignores in `folder`."""
    if is_ours(path):
        return OURS
    steps = path.relative_to(folder)
    return IGNORED if any(folder / each in ignored for each in (steps, *steps.parents)) else None


def is_ours(path: Path) -> bool:
    """Whether a sync wrote it, or a write that was cut off left it. A link counts as its target."""
    return any(map(is_synced, {path.absolute(), Path(os.path.realpath(path))}))


def _raise(error: OSError) -> None:
    raise error
