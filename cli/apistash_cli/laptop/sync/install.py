"""Carries out a plan in a client's folder, and records it in the ledger."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from apistash_cli.clients import formats
from apistash_cli.clients.marks import LEDGER, LIBRARY, PLUGIN_DATA, PLUGIN_FOLDER
from apistash_cli.laptop.sync import first_format
from apistash_cli.laptop.sync.copy import compact
from apistash_cli.laptop.sync.folder import Folder, files_in
from apistash_cli.laptop.sync.ignore import Ignore
from apistash_cli.laptop.sync.ledger import (
    DIGEST_LENGTH,
    JOURNAL,
    SWITCHES,
    Ledger,
    Unit,
    is_unit,
    read_in,
    signature,
)
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.plan import Plan

_MOST_NAMED = 3


class Unusable(Exception):
    """Nothing can be written in the client's folder. The message says why."""


class Installer:
    """It changes only units that are ours. A person's edit to one is kept aside first."""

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
        self._unsure = self._unlisted(before)
        self._theirs: set[str] = set()
        self._problems: list[str] = []
        self._skipped: dict[str, None] = {}
        # The units whose files changed, each with whether it was there before.
        self.rewritten: dict[str, bool] = {}

    def _unlisted(self, before: Ledger) -> dict[str, dict[str, list[str]]]:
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
        """The ledger's units that need no look, given those whose files have been touched."""
        units = self._units.keys() - touched - self._unsure.keys()
        units = {unit for unit in units if unit.partition("/")[0] in self._folder.tops}
        tracked = {path.name for path in self._ignore.tracked}
        doubtful = (unit for unit in units if unit.rpartition("/")[2] in tracked)
        return units - {unit for unit in doubtful if not self.is_free(unit)}

    def is_free(self, unit: str) -> bool:
        place, shown = self._folder.real(unit), self._folder.path / unit
        if place is None:
            cause = "it is no folder, or a link that leaves the project"
            self._skipped[f"Nothing is synced into {shown.parent}, as {cause}."] = None
            return False
        is_ours = unit in self._units or unit in self._unsure
        # What a removed Skill left of the person's is in nobody's way.
        is_bare = place.is_dir() and not place.is_symlink() and not (place / "SKILL.md").exists()
        if place not in self._ignore.tracked and (is_ours or is_bare or not os.path.lexists(place)):
            return True
        self._theirs.add(unit)
        self._skipped[f"{shown} is yours, so the server's is not installed."] = None
        return False

    def install(self, plan: Plan) -> Ledger:
        """Returns the new ledger, unsaved. What cannot be written is among its `problems`."""
        self._remove((self._units.keys() | self._unsure.keys()) - plan.kept - plan.units.keys())
        done, settings = set(plan.kept), list[Path]()
        with self._noting(self._folder.path):
            ahead = {unit: self._known(unit) for unit in plan.units}
            for unit, files in plan.units.items():
                for rest, file in files.items():
                    ahead[unit].setdefault(rest, []).append(file.sha256[:DIGEST_LENGTH])
            # Both come first, so that a cut leaves no file that is forgotten or that git can see.
            self._ignore.hide(self._to_list(ahead), self._theirs)
            self._folder.put(self._folder.path / JOURNAL, compact(self._unsure | ahead))
            visible = self._ignore.still_visible(self._to_list(ahead))
            self._remove(visible & self._units.keys())
            for unit in sorted(visible):
                cause = "the .gitignore beside it would let git see it"
                self._skipped[f"{self._folder.path / unit} is not installed, as {cause}."] = None
            done -= visible
            done.update(
                unit for unit in plan.units if unit not in visible and self._write(unit, plan)
            )
            settings = self._switch(plan.plugins, keeps_data=plan.awaits_plugins)
            self._ignore.hide(self._to_list({}), self._theirs)
        items = {
            id: placed
            if done.issuperset(placed.units)
            else placed._replace(key="", is_loaded=bool(placed.elsewhere) or placed.path in done)
            for id, placed in plan.items.items()
        }
        watched = {str(it): signature(it) for it in (*self._ignore.watched(), *settings)}
        watched[JOURNAL] = 0
        # One that is not there is still tracked, and only git can say when that ends.
        watched |= {unit: signature(self._folder.path / unit) or -1 for unit in self._theirs}
        return Ledger(
            items,
            self._units,
            watched,
            needs=plan.needs,
            role_file=plan.role_file if plan.role_file in done else "",
            problems=tuple(self._problems[:_MOST_NAMED]),
            skipped=tuple(self._skipped),
        )

    def save(self, ledger: Ledger) -> None:
        with suppress(OSError):  # the journal then stays, and the next sync goes by it
            self._folder.put(self._folder.path / LEDGER, compact(ledger.as_json()), durable=True)
            if not self._problems:
                (self._folder.path / JOURNAL).unlink(missing_ok=True)
        self._folder.clear_scratch()
        if not self._problems:
            first_format.discard(self._folder.path)

    def uninstall(self) -> list[str]:
        """Takes out all that was synced. Returns what could not be."""
        with self._noting(self._folder.path):
            self._switch(())
        self._remove(self._units.keys() | self._unsure.keys())
        library = self._folder.tops[LIBRARY]
        if not self._problems and (library / ".gitignore").is_file():
            self._folder.clear_scratch()
            with self._noting(self._folder.path):
                for each in library.iterdir():
                    if each.name != ".gitignore" and each not in self._ignore.tracked:
                        is_folder = each.is_dir() and not each.is_symlink()
                        shutil.rmtree(each) if is_folder else each.unlink()
                self._ignore.hide(())
                self._folder.clear_scratch()
                (library / ".gitignore").unlink()
                self._folder.prune(set(self._folder.tops.values()))
                self._ignore.clear()
        first_format.discard(self._folder.path)
        return self._problems[:_MOST_NAMED]

    def remarks(self) -> list[str]:
        """Where the person's edits are now."""
        edits = self._folder.set_aside
        if len(edits) > _MOST_NAMED:
            kept = os.path.commonpath([kept for _, kept in edits])
            return [
                f"{len(edits)} synced files in {self._folder.path} differed from the server's, and "
                f"were replaced or removed. What they held is kept in {kept}."
            ]
        return [
            f"{path} was edited, but it is synced from the server. Your version is kept in {kept}. "
            "To offer it to its maintainers, run `apistash propose -m WHY`."
            for path, kept in edits
        ]

    def _switch(self, plugins: Sequence[formats.Item], keeps_data: bool = False) -> list[Path]:
        """Has the client's settings switch on exactly these Plugins. Returns the files to watch."""
        folder = self._folder
        for data in () if keeps_data else (folder.path / PLUGIN_DATA).glob("*"):
            if all(each.name != data.name for each in plugins) and not data.parent.is_symlink():
                shutil.rmtree(data, ignore_errors=True)
        if not (plugins or (folder.path / SWITCHES).exists()):
            return []
        from apistash_cli.laptop.sync.switches import Switches  # late, as most syncs have none

        switches = Switches(self._place, folder)
        switches.set(plugins)
        self._problems += switches.problems
        self._skipped |= dict.fromkeys(switches.skipped)
        self._ignore.settings = switches.hidden
        for name in switches.added - {""}:
            self.rewritten.setdefault(f"{PLUGIN_FOLDER}/{name}", False)
        return switches.watched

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

    def _write(self, unit: str, plan: Plan) -> bool:
        place, files = self._folder.real(unit), plan.units[unit]
        if place is None or place in self._ignore.tracked:
            return self.is_free(unit)  # which says why not
        with self._noting(self._folder.path / unit):
            was_there = place.exists()
            if self._folder.write(unit, place, files, self._known(unit)):
                self.rewritten[unit] = was_there
            written: Unit = {
                rest: (file.sha256[:DIGEST_LENGTH], signature(f"{place}{rest}"))
                for rest, file in files.items()
            }
            self._units[unit] = written
            self._unsure.pop(unit, None)
            return True
        return False

    def _remove(self, units: set[str]) -> None:
        emptied = set()
        for unit in sorted(units):
            with self._noting(self._folder.path / unit):
                if place := self._folder.real(unit):
                    self._folder.remove(unit, place, self._known(unit), self._ignore.tracked)
                    emptied.add(place.parent)
                self._units.pop(unit, None)
                self._unsure.pop(unit, None)
        self._folder.prune(emptied)

    @contextmanager
    def _noting(self, path: Path) -> Iterator[None]:
        """A file that cannot be written becomes a notice, since the role must still arrive."""
        try:
            yield
        except OSError as error:
            self._problems.append(f"{path} could not be brought up to date: {error.strerror}.")
