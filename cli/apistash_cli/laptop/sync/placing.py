"""Puts planned files in a client's folder, and takes out those that are no longer wanted.

It changes only what its record says that it wrote, follows no link, and replaces each unit whole.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from apistash_cli.laptop.sync import ignoring
from apistash_cli.laptop.sync.copies import Copy, stat_of
from apistash_cli.laptop.sync.disk import digest
from apistash_cli.laptop.sync.links import crosses_link, scratch_of
from apistash_cli.laptop.sync.native import File, Units
from apistash_cli.laptop.sync.wording import LIBRARY

# For each unit, each file's digests: the one written, and during a sync the one to be written.
Placed = dict[str, dict[str, list[str]]]

_NOT_A_FILE = "not a plain file"


class Placer:
    def __init__(self, folder: Path, copy: Copy) -> None:
        self._folder, self._copy = folder, copy
        self._scratch = scratch_of(folder, copy)
        self._placed: Placed = {}
        self._watched: set[str] = set()
        self.in_place: set[str] = set()
        # What a person edited, which is said in every session, and what gave way to their files.
        self.notices: list[str] = []
        self.skipped: list[str] = []
        self.is_complete = True

    def place(self, wanted: Units) -> None:
        """A file that cannot be written becomes a notice, since the role must still arrive."""
        try:
            self._place(wanted)
        except OSError as error:
            self._failed(self._folder, error)

    def _failed(self, path: Path, error: OSError) -> None:
        self.is_complete = False
        self.notices.append(f"{path} could not be brought up to date: {error.strerror}.")

    def _place(self, wanted: Units) -> None:
        if crosses_link(self._folder, LIBRARY):
            self.notices += [f"No file is synced, as {self._folder} is or holds a link."] * bool(
                wanted
            )
            self._save(self._copy.record.get("placed", {}), {"."})
            return
        known = self._copy.record["placed"] if "placed" in self._copy.record else self._adopted()
        # What git tracks is the repository's, even if a sync once wrote the same path.
        tracked = ignoring.tracked(self._folder)
        self._placed = {unit: files for unit, files in known.items() if unit not in tracked}
        wanted = {unit: files for unit, files in wanted.items() if self._is_free(unit)}
        ahead = {unit: dict(files) for unit, files in self._placed.items()}
        for unit, files in wanted.items():
            for path, file in files.items():
                ahead.setdefault(unit, {})[path] = [*ahead.get(unit, {}).get(path, []), file.sha256]
        # Both come first, so that a cut leaves no file that is forgotten or that git can see.
        self._copy.save(
            self._copy.record | {"folder": str(self._folder), "placed": ahead, "state": ""}
        )
        ignoring.ignore(self._folder, [*ahead, f"{LIBRARY}/{self._scratch.name}"] if ahead else [])
        shutil.rmtree(self._scratch, ignore_errors=True)
        for unit in (*(self._placed.keys() - wanted.keys()), *wanted):
            try:
                self._write(unit, wanted[unit]) if unit in wanted else self._remove(unit)
            except OSError as error:
                self._placed[unit] = ahead[unit]
                self._failed(self._folder / unit, error)
        shutil.rmtree(self._scratch, ignore_errors=True)
        left = [*self._placed, f"{LIBRARY}/{self._scratch.name}"] if self._placed else []
        self._watched.update(ignoring.ignore(self._folder, left))
        for unit in ahead.keys() - self._placed.keys():
            self._prune((self._folder / unit).parent)
        self._prune(self._folder / LIBRARY)
        self._save(self._placed, self._watched.union(*self._placed.values()))

    def _save(self, placed: Placed, watched: set[str]) -> None:
        stats = {path: stat_of(self._folder / path) for path in watched}
        self._copy.save(
            self._copy.record | {"folder": str(self._folder), "placed": placed, "stats": stats}
        )

    def _adopted(self) -> Placed:
        """In a project that was moved or copied, the files that were written at its old place."""
        if not (self._folder / LIBRARY / ".gitignore").exists():
            return {}
        return {
            unit: files
            for other in Copy.every()
            if Path(other.record.get("folder", "")).name == self._folder.name
            for unit, files in other.record.get("placed", {}).items()
            if files and all(self._digest(path) in known for path, known in files.items())
        }

    def _is_free(self, unit: str) -> bool:
        if crosses_link(self._folder, unit.rpartition("/")[0]):
            unit = unit.partition("/")[0]
            remark = f"Nothing is synced into {self._folder / unit}, as it is a link or no folder."
        elif unit not in self._placed and os.path.lexists(self._folder / unit):
            remark = f"{self._folder / unit} is yours, so the server's is not installed."
        else:
            return True
        self._watched.add(unit)
        self.skipped += [remark] * (remark not in self.skipped)
        return False

    def _digest(self, path: str) -> str | None:
        """None if nothing is there."""
        file = self._folder / path
        if crosses_link(self._folder, path.rpartition("/")[0]) or file.is_symlink():
            return _NOT_A_FILE
        if not file.exists():
            return None
        return digest(file.read_bytes()) if file.is_file() else _NOT_A_FILE

    def _write(self, unit: str, files: dict[str, File]) -> None:
        known = self._placed.get(unit, {})
        found = {path: self._digest(path) for path in (*known, *files)}
        for path in (
            files.keys() - known.keys()
        ):  # a file of ours may become a folder, or the reverse
            if any(old.startswith(f"{path}/") or path.startswith(f"{old}/") for old in known):
                found[path] = None
        self.in_place.add(unit)
        for path, now in found.items():
            if (
                now
                and now not in known.get(path, ())
                and now != (path in files and files[path].sha256)
            ):
                self._watched.add(path)
                self.notices.append(
                    f"{self._folder / path} was edited, so it is no longer kept current. Delete it "
                    "to get the server's again."
                )
                return
        if any(found[p] != (files[p].sha256 if p in files else None) for p in found) or any(
            os.name != "nt" and bool((self._folder / p).stat().st_mode & 0o100) != f.executable
            for p, f in files.items()
        ):
            self._replace(unit, files, [path for path, now in found.items() if now])
        self._placed[unit] = {path: [file.sha256] for path, file in files.items()}

    def _replace(self, unit: str, files: dict[str, File], old: list[str]) -> None:
        place, drafts = self._folder / unit, self._scratch / "new"
        if place.is_dir():  # a person's or a script's own files there stay
            caches = shutil.ignore_patterns("__pycache__")
            shutil.copytree(place, drafts / unit, symlinks=True, ignore=caches)
            for path in old:
                (drafts / path).unlink(missing_ok=True)
            _drop_empty_folders(drafts / unit)
        for path, (_, source, executable) in files.items():
            (draft := drafts / path).parent.mkdir(parents=True, exist_ok=True)
            draft.touch(mode=0o777 if executable else 0o666, exist_ok=False)
            draft.write_bytes(source if isinstance(source, bytes) else source.read_bytes())
        place.parent.mkdir(parents=True, exist_ok=True)
        if place.is_dir():
            self._set_aside(unit)
        (drafts / unit).replace(place)

    def _set_aside(self, unit: str) -> Path:
        (aside := self._scratch / "old" / unit).parent.mkdir(parents=True, exist_ok=True)
        return (self._folder / unit).rename(aside)

    def _remove(self, unit: str) -> None:
        known, place = self._placed.pop(unit), self._folder / unit
        found = {path: self._digest(path) for path in known}
        ours = [path for path, now in found.items() if now in known[path]]
        edited = [path for path, now in found.items() if now and now not in known[path]]
        # Without its SKILL.md a folder is no skill, so a cut leaves no half one.
        for path in sorted(ours, key=lambda path: path != f"{unit}/SKILL.md"):
            (self._folder / path).unlink()
        if not crosses_link(self._folder, unit):
            for cache in list(place.rglob("__pycache__")):
                shutil.rmtree(cache, ignore_errors=True)
            _drop_empty_folders(place)
        if os.path.lexists(place):
            self._placed[unit] = {path: known[path] for path in edited}
        self.notices += [
            f"{self._folder / path} is no longer served. It was edited, so it is left there."
            for path in edited
        ]

    def _prune(self, folder: Path) -> None:
        with suppress(OSError):
            while folder != self._folder.parent:
                if folder.exists():
                    folder.rmdir()
                folder = folder.parent


def _drop_empty_folders(top: Path) -> None:
    for folder, _, _ in os.walk(top, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()
