"""Keeps synced files out of git, without changing a file that git tracks.

A Skill's folder and the library each hold a .gitignore of their own. Any other file is listed in
two places. A .gitignore beside it works before `git init`, and wins over the repository's patterns.
.git/info/exclude works when the person has their own .gitignore there, or a branch brings one.
"""

import os
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

from apistash_cli.clients.marks import ALL_OURS, END, LIBRARY, START
from apistash_cli.laptop.sync.folder import Folder
from apistash_cli.system import git
from apistash_cli.system.disk import write_whole
from apistash_cli.system.project_file import checkout_of

_BLOCK = re.compile(f"(?ms)^{START}([^\n]*)\n(.*?)^{END}\n")
# Worktrees share one exclude file, so each block there names its worktree and its folder.
_OF_WORKTREE = re.compile(r" in (.*?):")


class Ignore:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._checkout = checkout_of(folder.tops[LIBRARY])
        # The subfolders whose .gitignore is not ours to change.
        self._foreign: set[str] = set()
        # The client's own files that git should not see either.
        self.settings: list[Path] = []

    @cached_property
    def tracked(self) -> set[Path]:
        """The files in the client's subfolders that git tracks, and the folders that hold them."""
        if not self._checkout:
            return set()
        files = git.tracked_in(self._checkout.top, self._inside(self._folder.tops.values()))
        return {each for file in files for each in (file, *file.parents)}

    def watched(self) -> list[Path]:
        """The files whose change could let git see something."""
        own = [top / ".gitignore" for top in self._folder.tops.values()]
        return [*own, self._exclude or self._folder.path.parent / ".git"]

    def listed_before(self) -> set[str]:
        """The units that our lines name. They show what is ours when no ledger does."""
        units = set()
        for top, real in self._folder.tops.items():
            blocks = _BLOCK.findall(_read(real / ".gitignore"))
            lines = [line for label, text in blocks if not label for line in text.splitlines()]
            units |= {top + line for line in lines if line.startswith("/")}
            if self._exclude and (pattern := self._pattern(real)):
                blocks = _BLOCK.findall(_read(self._exclude))
                lines = [
                    line for it, text in blocks if self._is_own(it) for line in text.split("\n")
                ]
                units |= {top + it[len(pattern) :] for it in lines if it.startswith(f"{pattern}/")}
        return units

    def hide(self, units: Collection[str], theirs: Collection[str] = ()) -> None:
        """Has git ignore the library and exactly these units. `theirs` are the person's own."""
        folder, library = self._folder, self._folder.tops[LIBRARY]
        by_top: dict[str, list[str]] = {top: [] for top in folder.tops if top != LIBRARY}
        for top, slash, rest in (unit.partition("/") for unit in sorted(units)):
            by_top.get(top, []).append(slash + rest)
        # First, since it hides even the beginnings of the files that follow. It must not name the
        # library itself, or a client's own list could not make an exception for what is inside.
        patterns = [f"{start}/*"] if (start := self._pattern(library)) else []
        for top, inside in by_top.items():
            if start := self._pattern(folder.tops[top]):
                patterns += [start + each for each in inside]
        patterns += filter(None, (self._pattern(file.resolve()) for file in self.settings))
        by_others = self._set_excluded(patterns)
        if _read(mark := library / ".gitignore") != ALL_OURS:
            library.mkdir(parents=True, exist_ok=True)
            mark.write_bytes(ALL_OURS.encode())  # not `put`, whose draft nothing would hide yet
        for top, inside in by_top.items():
            start = self._pattern(folder.tops[top])
            own = (unit.removeprefix(top) for unit in theirs if unit.startswith(f"{top}/"))
            self._set_beside(top, inside + [f"!{it}" for it in own if start + it in by_others])

    def clear(self) -> None:
        """Takes out all of our lines. The library must have gone already."""
        self._set_excluded([])

    def still_visible(self, units: Iterable[str]) -> set[str]:
        """Those of the hidden units that a .gitignore of the repository's shows all the same."""
        beside = (unit for unit in units if unit.partition("/")[0] in self._foreign)
        doubtful = {unit: path for unit in beside if (path := self._folder.real(unit))}
        if not (doubtful and self._checkout):
            return set()
        seen = git.not_ignored(self._checkout.top, self._inside(doubtful.values()))
        return {unit for unit, path in doubtful.items() if path in seen}

    def _set_beside(self, top: str, lines: list[str]) -> None:
        file = self._folder.tops[top] / ".gitignore"
        old = _read(file)
        if file.is_symlink() or file in self.tracked or (file.exists() and START not in old):
            self._foreign.add(top)
            return
        # By way of a link, two clients can share the folder.
        label = f" for {self._folder.path.name}" if (self._folder.path / top).is_symlink() else ""
        rest = _BLOCK.sub(lambda block: "" if block[1] == label else block[0], old)
        new = _block(label, ["/.gitignore", *lines] if lines else []) + rest
        if new and new != old:
            self._folder.put(file, os.fsencode(new))
        elif old and not new:
            file.unlink()

    def _set_excluded(self, patterns: list[str]) -> set[str]:
        """Returns the patterns that other worktrees have there."""
        if not self._exclude:
            return set()
        old = _read(self._exclude)
        rest = _BLOCK.sub(
            lambda it: "" if self._is_own(it[1]) or self._is_gone(it[1]) else it[0], old
        )
        own = _block(self._label, patterns)
        if (new := own + rest) != old and not (own in old and old.replace(own, "", 1) == rest):
            self._exclude.parent.mkdir(exist_ok=True)
            write_whole(self._exclude, os.fsencode(new))
        return {line for _, lines in _BLOCK.findall(rest) for line in lines.splitlines()}

    @property
    def _exclude(self) -> Path | None:
        is_real = self._checkout and (self._checkout.shared / "HEAD").is_file()
        return self._checkout.shared / "info/exclude" if self._checkout and is_real else None

    @cached_property
    def _label(self) -> str:
        """The same after the project is moved."""
        worktree = ""
        if self._checkout and (link := self._checkout.top / ".git").is_file():
            own = Path(_read(link).strip())
            worktree = own.name if own.parent.name == "worktrees" else ""
        return f" in {worktree}:{self._pattern(self._folder.tops[LIBRARY].parent)}"

    def _is_own(self, label: str) -> bool:
        """In the first format, a block names its folder by the whole path."""
        return label in (self._label, f" for {self._folder.path}")

    def _is_gone(self, label: str) -> bool:
        worktree = found[1] if (found := _OF_WORKTREE.match(label)) else ""
        shared = self._checkout and self._checkout.shared
        return bool(shared and worktree and not (shared / "worktrees" / worktree).exists())

    def _pattern(self, path: Path) -> str:
        """A path as the exclude file would name it. Empty if it is outside the repository."""
        if not (self._checkout and path.is_relative_to(self._checkout.top)):
            return ""
        inside = path.relative_to(self._checkout.top).as_posix().replace("\n", "?")
        return "/" + re.sub(r"[\\*\[]", r"\\\g<0>", inside)

    def _inside(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if self._pattern(path)]


def _block(label: str, lines: list[str]) -> str:
    return "".join(f"{each}\n" for each in (START + label, *lines, END)) if lines else ""


def _read(file: Path) -> str:
    return os.fsdecode(file.read_bytes()) if file.is_file() else ""
