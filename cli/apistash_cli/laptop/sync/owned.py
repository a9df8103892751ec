"""Which places in a client's folder a sync may write, and what it has written there before."""

import os
from pathlib import Path

from apistash_cli.clients.marks import LEDGER, LIBRARY
from apistash_cli.laptop.sync import first_format
from apistash_cli.laptop.sync.folder import Folder, files_in
from apistash_cli.laptop.sync.ignore import Ignore
from apistash_cli.laptop.sync.ledger import (
    JOURNAL,
    SWITCHES,
    Ledger,
    is_unit,
    read_in,
)
from apistash_cli.laptop.sync.place import Place


class Unusable(Exception):
    """Nothing can be written in the client's folder. The message says why."""


class Owned:
    """Reads the folder, and changes nothing. Raises Unusable if no file may be written there."""

    def __init__(self, place: Place, before: Ledger) -> None:
        self._place = place
        self._folder = folder = Folder(place)
        if LIBRARY not in folder.tops:
            raise Unusable(f"{place.folder} or its {LIBRARY}/ is a link that leaves the project")
        if place.root and folder.tops[LIBRARY].parent == place.formats.home().resolve():
            raise Unusable(f"{place.folder} is loaded in every project, which takes --user")
        self._ignore = Ignore(folder)
        reserved = [folder.tops[LIBRARY].parent / each for each in (LEDGER, JOURNAL, SWITCHES)]
        for path in (*reserved, folder.scratch, folder.tops[LIBRARY] / ".gitignore"):
            if path in self._ignore.tracked or path.is_symlink():
                raise Unusable(f"{path} is a link, or git tracks it")
        self._units = {unit: files for unit, files in before.units.items() if is_unit(unit)}
        # The units that a cut sync was writing, or that no ledger lists, with what they may hold.
        self._unsure = self._unrecorded(before)
        self._theirs: set[str] = set()
        self._skipped: dict[str, None] = {}

    def _unrecorded(self, before: Ledger) -> dict[str, dict[str, list[str]]]:
        folder = self._folder
        found = {u: files for u, files in read_in(folder.path, JOURNAL).items() if is_unit(u)}
        if before.login or before.units or not (folder.tops[LIBRARY] / ".gitignore").is_file():
            return found
        recorded = first_format.placed_in(folder.path)
        for unit in filter(is_unit, self._ignore.listed_before() - found.keys()):
            if place := folder.real(unit):
                found[unit] = recorded.get(unit) or {rest: [] for rest in files_in(place)}
        return found

    def intact(self, touched: set[str]) -> set[str]:
        """The ledger's units that are still as it says. `touched` has those whose files changed."""
        units = self._units.keys() - touched - self._unsure.keys()
        units = {unit for unit in units if unit.partition("/")[0] in self._folder.tops}
        tracked = {path.name for path in self._ignore.tracked}
        doubtful = (unit for unit in units if unit.rpartition("/")[2] in tracked)
        return units - {unit for unit in doubtful if not self.is_free(unit)}

    def is_free(self, unit: str) -> bool:
        """Whether a sync may write this unit. If not, it notes why for the person."""
        if (place := self._folder.real(unit)) is None:
            above = (self._folder.path / unit).parent
            cause = "it is no folder, or a link that leaves the project"
            self._skipped[f"Nothing is synced into {above}, as {cause}."] = None
            return False
        is_ours = unit in self._units or unit in self._unsure
        if place not in self._ignore.tracked and (is_ours or _is_vacant(place)):
            return True
        self._theirs.add(unit)
        told = "is yours, so the server's is not installed."
        if not os.path.lexists(place):
            told = "is deleted, but git still tracks it. To get the server's, commit the deletion."
        self._skipped[f"{self._folder.path / unit} {told}"] = None
        return False

    def _known(self, unit: str) -> dict[str, list[str]]:
        known = {rest: list(digests) for rest, digests in self._unsure.get(unit, {}).items()}
        for rest, (digest, _) in self._units.get(unit, {}).items():
            known.setdefault(rest, []).append(digest)
        return known

    def _to_list(self, ahead: dict[str, dict[str, list[str]]]) -> set[str]:
        """The units that hold no .gitignore of their own, now or once they are written."""
        return {
            unit
            for units in (self._units, self._unsure, ahead)
            for unit, files in units.items()
            if "/.gitignore" not in files and not unit.startswith(f"{LIBRARY}/")
        }


def _is_vacant(place: Path) -> bool:
    """Whether nothing is there but, at most, the person's files that a removed Skill left."""
    if not os.path.lexists(place):
        return True
    return place.is_dir() and not place.is_symlink() and not (place / "SKILL.md").exists()
