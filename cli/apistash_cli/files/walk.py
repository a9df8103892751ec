"""Finds the files that may be sources: none that apistash wrote, and none that git ignores."""

import os
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from pathlib import Path

from apistash_cli.clients.marks import is_synced
from apistash_cli.system.failure import Failure
from apistash_cli.system.git import ignored_in

LINK = "a link; name it to follow it"
IGNORED = "git ignores it"
OURS = "apistash wrote it, so it is no source"
# In a checkout of somebody else's repository, every link and submodule points at this missing file.
NOT_FOLLOWED = ".not-followed"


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


def walk(
    path: Path,
    skip: Callable[[str], bool],
    *,
    ignored: Set[Path] | None = None,
    sources_only: bool = True,
) -> Walked:
    """Lists a folder's files in order, or the one file that `path` names.

    A name for which `skip` is true is not reported at all. `path` itself is taken even if git
    ignores it, since somebody asked for it. Pass `ignored` if git was already asked about this
    folder. Without `sources_only`, synced and ignored files are listed too.
    """
    path.stat()
    if sources_only and is_ours(path):
        return Walked(left_out={path: OURS})
    if not path.is_dir():
        return Walked([path])
    if ignored is None:
        ignored = ignored_in(path) if sources_only else set()
    walked = Walked()
    for top, folders, names in os.walk(path, onerror=_raise):
        # git does not look into a repository that lies inside another.
        if sources_only and ".git" in (*folders, *names) and Path(top) != path:
            ignored = ignored | ignored_in(Path(top))
        inside = [Path(top, name) for name in (*folders, *names) if not skip(name)]
        folders.clear()
        for each in inside:
            if sources_only and is_ours(each):
                walked.left_out[each] = OURS
            elif each in ignored:
                walked.left_out[each] = IGNORED
            elif each.is_symlink():
                walked.links.append(each)
            elif each.is_dir():
                folders.append(each.name)
            elif each.is_file():
                walked.files.append(each)
    return Walked(sorted(walked.files), sorted(walked.links), dict(sorted(walked.left_out.items())))


def why_not_followed(link: Path) -> str:
    """The reason for skipping a link that a walk found."""
    if _is_upstreams(link):
        return "a link or a submodule"
    return LINK if os.access(link, os.F_OK) else "a link that leads nowhere"


def link_refused(link: Path, shown: object, where: str = "there") -> Failure:
    """The error for a link that stands where a real file or folder is needed."""
    if _is_upstreams(link):
        advice = "clone the repository, put a copy in its place, and push that folder"
        return Failure(f"{shown} is a link or a submodule; {advice}")
    if not os.access(link, os.F_OK):
        return Failure(f"{shown} is a link that leads nowhere; remove it")
    kind = "folder" if link.is_dir() else "file"
    return Failure(f"{shown} is a link; put the {kind} itself {where}")


def _is_upstreams(link: Path) -> bool:
    return Path(os.path.realpath(link)).name == NOT_FOLLOWED


def why_left_out(path: Path, folder: Path, ignored: set[Path]) -> str | None:
    """Why a walk would leave out a file that a glob or an import led to, if it would.

    `ignored` is what git ignores in `folder`.
    """
    if is_ours(path):
        return OURS
    steps = path.relative_to(folder)
    return IGNORED if any(folder / each in ignored for each in (steps, *steps.parents)) else None


def is_ours(path: Path) -> bool:
    """Whether a sync wrote it, or a write that was cut off left it. A link counts as its target."""
    return any(map(is_synced, {path.absolute(), Path(os.path.realpath(path))}))


def _raise(error: OSError) -> None:
    raise error
