"""Which files a `file:` or `folder:` names, and which of them a workspace file may read."""

import os
import re
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path, PurePath

from apistash.models.plugin.manifest import MANIFESTS, PORTABLE_MANIFEST
from apistash_cli.files.read.location import Location, is_clutter
from apistash_cli.files.read.plugin_folders import root_of
from apistash_cli.files.walk import why_left_out
from apistash_cli.system.failure import Failure
from apistash_cli.system.git import ignored_in

MAX_MATCHES = 20_000

_MAIN_FILES = {"skills": ("SKILL.md",), "plugins": MANIFESTS}
_GLOB = re.compile(r"[*?\[]")
_ABOUT_THE_FOLDER = re.compile(r"(?i)(readme|changelog|contributing|licen[cs]e)(\.\w+)?")


@dataclass(frozen=True)
class Reach:
    """Where pointers start, and the folder that they must not leave, if there is one.

    A pull request's author writes the pointers, and can read what a dry run of them prints.
    """

    folder: Path
    boundary: Path | None = None
    # What its globs matched and may not read, each with the reason.
    left_out: dict[Path, str] = field(default_factory=dict)

    @classmethod
    def confined(cls, file: Path) -> "Reach":
        """To a workspace file's git repository or, outside one, to its own folder."""
        return cls(file.parent, Location(file, file.parent).project.resolve())

    def require_inside(self, path: Path) -> None:
        """Judges a path by where its links lead. `.git` counts as outside: it can hold a token."""
        if self.boundary is None:
            return
        real = Path(os.path.realpath(path))
        inside = real.is_relative_to(self.boundary)
        if not inside or ".git" in map(str.lower, real.relative_to(self.boundary).parts):
            raise Failure("leaves the repository, which a space's workspace file must not")

    def is_glob(self, pointer: str) -> bool:
        """A file that really has such a name, as app/[id].md may, is meant as it is."""
        if not _GLOB.search(pointer):
            return False
        self.require_inside(self.folder / pointer)
        return not os.path.lexists(self.folder / pointer)

    def matches(self, pattern: str, type: str) -> list[Path]:
        """The files that a glob matches or, for a type that is a folder, the folders."""
        parts = PurePath(pattern).parts
        fixed = list(takewhile(lambda part: not _GLOB.search(part), parts))
        start, rest = self.folder.joinpath(*fixed), list(parts[len(fixed) :])
        self.require_inside(start)
        if ".." in rest or any("**" in part != "**" for part in rest):
            raise Failure("in a glob, ** stands alone between slashes, and .. comes first")
        mains = _MAIN_FILES.get(type, ())
        rest += ["*"] if rest[-1] == "**" and not mains else []
        if rest.count("**") > 2:
            raise Failure("a glob can have ** twice at most")
        patterns = ["/".join([*rest, main]) for main in mains] or ["/".join(rest)]
        found = (path for it in patterns for path in start.glob(it) if _is_content(path, start))
        if len(files := sorted(set(islice(found, MAX_MATCHES + 1)))) > MAX_MATCHES:
            raise Failure(f"matches over the limit of {MAX_MATCHES:,} files")
        ignored = ignored_in(start) if files else set()
        reasons = {each: why_left_out(each, start, ignored) for each in files}
        self.left_out.update({each: reason for each, reason in reasons.items() if reason})
        if not (files := [each for each in files if not reasons[each]]):
            # With --prune, a mistyped glob would delete all that it once matched.
            what = f"folder with a {mains[0]}" if mains else "file"
            but = " but those that git ignores or that apistash wrote" if reasons else ""
            raise Failure(f"matches no {what}{but}")
        return _outermost([root_of(each) or each.parent for each in files]) if mains else files


def _is_content(path: Path, start: Path) -> bool:
    return (
        not any(map(is_clutter, path.relative_to(start).parts))
        and not _ABOUT_THE_FOLDER.fullmatch(path.name)
        and path.is_file()
        and (path.name != PORTABLE_MANIFEST or root_of(path) is not None)
    )


def _outermost(folders: list[Path]) -> list[Path]:
    """A main file inside such a folder is one of that folder's files."""
    every = set(folders)
    return [each for each in dict.fromkeys(folders) if every.isdisjoint(each.parents)]
