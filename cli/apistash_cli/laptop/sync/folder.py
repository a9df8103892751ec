"""Changes the units in a client's folder, so that a cut at any step loses nothing of a person's.

It follows a link only to a folder of the same project, and never one inside a unit.
"""

import os
import shutil
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from apistash_cli.clients.marks import LIBRARY
from apistash_cli.laptop.sync.kept import Kept, note
from apistash_cli.laptop.sync.ledger import DIGEST_LENGTH
from apistash_cli.laptop.sync.place import TOPS, Place
from apistash_cli.laptop.sync.wanted import Wanted
from apistash_cli.system.disk import created, write_private, write_whole
from apistash_cli.system.homes import synced_home
from apistash_cli.system.project_file import checkout_of
from apistash_cli.system.state import digest

_JUNCTION = 0xA0000003  # Windows's other kind of link to a folder
_MAIN, _MARK = "/SKILL.md", "/.gitignore"

# By the rest of each file's path, the starts of the digests that a sync has given it.
Known = Mapping[str, Collection[str]]


class Folder:
    def __init__(self, place: Place) -> None:
        self.path = place.folder
        checkout = checkout_of(place.root) if place.root else None
        self._boundary = checkout.top if checkout else place.root
        # Where each of its subfolders really is. One that cannot be used is left out.
        self.tops = {top: real for top in TOPS if (real := self._reached(place.folder / top))}
        if (real := self._reached(place.folder)) and _is_plain(real / LIBRARY):
            self.tops[LIBRARY] = real / LIBRARY
        self._aside = Path(synced_home(), "edited", time.strftime("%Y-%m-%d-%H%M%S"))
        # Each edited file, and where it is kept.
        self.set_aside: list[tuple[Path, Path]] = []
        self._drafts = 0
        # What `real` has found for the folder above each unit.
        self._above: dict[str, Path | None] = {}

    def _reached(self, path: Path) -> Path | None:
        """Follows links. None if they leave the project, or lead to git's folder or to a file."""
        real = Path(os.path.realpath(path))
        if self._boundary:  # in a person's home, the links are their own
            steps = real.relative_to(self._boundary).parts if self._is_inside(real) else ()
            if not steps or ".git" in map(str.lower, steps):
                return None
        above = next(each for each in (real, *real.parents) if os.path.lexists(each))
        return real if above.is_dir() else None

    def _is_inside(self, real: Path) -> bool:
        return self._boundary is not None and real.is_relative_to(self._boundary)

    def holds(self, file: Path) -> bool:
        """Whether one of the client's own files really lies in the project."""
        return self._reached(file.parent) is not None and not (self._boundary and file.is_symlink())

    def real(self, unit: str) -> Path | None:
        """Where a unit lies once links are followed. None if nothing may be written there."""
        above, _, name = unit.rpartition("/")
        if above not in self._above:
            top, _, rest = above.partition("/")
            folder = self.tops[top] / rest if top in self.tops else None
            self._above[above] = folder if folder and (not rest or _is_plain(folder)) else None
        return folder / name if (folder := self._above[above]) else None

    @cached_property
    def scratch(self) -> Path:
        """For drafts, which must be on the same disk and hidden from git."""
        return self.tops[LIBRARY] / "scratch"

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self._drafts = 0

    def put(self, path: Path, content: bytes, *, durable: bool = False) -> None:
        """Replaces one file. Its draft never lies where git could see it."""
        self.scratch.mkdir(exist_ok=True)
        write_whole(draft := self.scratch / "file", content, durable=durable)
        _move(str(draft), str(path))

    def write(self, unit: str, place: Path, wanted: Mapping[str, Wanted], known: Known) -> bool:
        """Makes a unit hold the wanted files. Returns whether it had to change anything."""
        if not os.path.lexists(place):
            _move(self._drafted(wanted), str(place))
            return True
        digests = {rest: file.sha256[:DIGEST_LENGTH] for rest, file in wanted.items()}
        ours, theirs = _ours_and_theirs(place, [*known, *wanted])
        if ours == digests and all(_has_mode(f"{place}{r}", file) for r, file in wanted.items()):
            return False
        draft = self._drafted(wanted)
        self._keep_edits(unit, place, ours, known, digests.values())
        if theirs:
            _replace_around_theirs(place, draft, ours, wanted)
        else:
            if place.is_dir() or "" not in wanted:
                place.rename(f"{draft}-old")
            _move(draft, str(place))
        return True

    def _drafted(self, wanted: Mapping[str, Wanted]) -> str:
        """Writes a unit's files in the scratch folder. Returns the draft's path."""
        if not self._drafts:
            self.clear_scratch()
            self.scratch.mkdir()
        self._drafts += 1
        draft = f"{self.scratch}/{self._drafts}"
        for folder in {rest.rpartition("/")[0] for rest in wanted if rest}:
            Path(draft + folder).mkdir(parents=True, exist_ok=True)
        for rest, file in wanted.items():
            with created(draft + rest, 0o777 if file.executable else 0o666) as opened:
                opened.write(file.content())
        return draft

    def remove(self, unit: str, place: Path, known: Known, tracked: Collection[Path]) -> None:
        """Deletes a unit. The person's own files in it stay, and so do those that git tracks."""
        ours, _ = _ours_and_theirs(place, known)
        ours = {rest: now for rest, now in ours.items() if Path(f"{place}{rest}") not in tracked}
        self._keep_edits(unit, place, ours, known, ())
        _unlink(place, ours)
        if _is_plain(place):
            for cache in list(place.rglob("__pycache__")):
                shutil.rmtree(cache, ignore_errors=True)
            _drop_empty_folders(place)

    def _keep_edits(
        self, unit: str, place: Path, ours: dict[str, str], known: Known, new: Iterable[str]
    ) -> None:
        made = set(new).union(*known.values())
        for rest in (rest for rest, now in ours.items() if now not in made):
            path, kept = Path(f"{place}{rest}"), self._aside / self.path.name / f"{unit}{rest}"
            while kept.exists():
                kept = kept.with_name(f"_{kept.name}")
            content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
            write_private(kept, content)
            note(self.path, Kept(unit, rest, str(kept), list(known.get(rest, ()))))
            self.set_aside.append((self.path / f"{unit}{rest}", kept))

    def prune(self, folders: set[Path]) -> None:
        """Removes those of the folders that are empty, and then the client's own."""
        linked = {real for top, real in self.tops.items() if (self.path / top).is_symlink()}
        for folder in (*sorted(folders - linked, reverse=True), self.path):
            with suppress(OSError):
                folder.rmdir()


def files_in(place: Path, rest: str = "") -> Iterator[str]:
    """The rest of the path of each file or link at or below a place."""
    if not os.path.lexists(path := Path(f"{place}{rest}")):
        return
    if not _is_plain(path):
        yield rest
    elif path.name != "__pycache__":
        for each in sorted(path.iterdir()):
            yield from files_in(place, f"{rest}/{each.name}")


def _ours_and_theirs(place: Path, paths: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Divides a unit's files into ours, with their digests, and the person's.

    A file is ours if it is at one of these paths, or in the way of one.
    Case is ignored, as some disks ignore it.
    """
    folded = {path.lower() for path in paths}
    above = {path[:at] for path in folded for at, letter in enumerate(path) if letter == "/"}
    ours, theirs = {}, []
    for rest in files_in(place):
        low = rest.lower()
        is_below = any(low[:at] in folded for at, letter in enumerate(low) if letter == "/")
        if low in folded or low in above or is_below:
            path = Path(f"{place}{rest}")
            is_file = path.is_file() and not path.is_symlink()
            ours[rest] = digest(path.read_bytes())[:DIGEST_LENGTH] if is_file else "no file"
        else:
            theirs.append(rest)
    return ours, theirs


def _replace_around_theirs(
    place: Path, draft: str, ours: Collection[str], wanted: Collection[str]
) -> None:
    """Replaces our files one by one. SKILL.md comes last, so no client loads half a skill."""
    _unlink(place, [rest for rest in ours if rest != _MARK])
    _drop_empty_folders(place)
    for rest in sorted(wanted, key=lambda rest: (rest != _MARK, rest == _MAIN)):
        _move(draft + rest, f"{place}{rest}")


def _move(draft: str, path: str) -> None:
    """Renames a draft. The folders above its new path are made if they are missing."""
    try:
        os.replace(draft, path)  # noqa: PTH105  (pathlib is slow, and there are thousands)
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(draft).replace(path)


def _unlink(place: Path, files: Collection[str]) -> None:
    """SKILL.md goes first, so that no half skill is left. What hides it from git goes last."""
    for rest in sorted(files, key=lambda rest: (rest != _MAIN, rest == _MARK)):
        Path(f"{place}{rest}").unlink()


def _has_mode(path: str, file: Wanted) -> bool:
    return os.name == "nt" or bool(os.lstat(path).st_mode & stat.S_IXUSR) == file.executable


def _is_plain(folder: Path) -> bool:
    """Whether it is a folder and no link, or is not there yet."""
    try:
        found = os.lstat(folder)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    return stat.S_ISDIR(found.st_mode) and getattr(found, "st_reparse_tag", 0) != _JUNCTION


def _drop_empty_folders(top: Path) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()
