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
from apistash_cli.laptop.sync.ledger import (
    DIGEST_LENGTH,
    JOURNAL,
    SWITCHES,
    Ledger,
    Unit,
    signature,
)
from apistash_cli.laptop.sync.owned import Owned
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.wanted import Plan

_MOST_NAMED = 3


class Installer(Owned):
    """Changes only the units that are ours. If a person has edited one, it first saves the edit."""

    def __init__(self, place: Place, before: Ledger) -> None:
        super().__init__(place, before)
        self._problems: list[str] = []
        # The units whose files changed, each with whether it was there before.
        self.rewritten: dict[str, bool] = {}

    def install(self, plan: Plan) -> Ledger:
        """Returns the new ledger, unsaved. What cannot be written is among its `problems`."""
        self._remove((self._units.keys() | self._unsure.keys()) - plan.kept - plan.units.keys())
        done, settings = set(plan.kept), list[Path]()
        with self._noting():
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
            settings = self._switch(plan.plugins)
            self._ignore.hide(self._to_list({}), self._theirs)
        items = {
            id: placed
            if done.issuperset(placed.units)
            else placed._replace(key="", is_loaded=bool(placed.elsewhere) or placed.path in done)
            for id, placed in plan.items.items()
        }
        watched = {str(it): signature(it) for it in (*self._ignore.watched(), *settings)}
        watched[JOURNAL] = 0
        # A tracked file that is missing gets -1, which never matches. So git is asked again.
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
        with self._noting():
            self._switch(())
        self._remove(self._units.keys() | self._unsure.keys())
        library = self._folder.tops[LIBRARY]
        if not self._problems and (library / ".gitignore").is_file():
            self._folder.clear_scratch()
            with self._noting():
                for each in library.iterdir():
                    if each.name != ".gitignore" and each not in self._ignore.tracked:
                        _delete(each)
                self._ignore.hide(())
                self._folder.clear_scratch()
                (library / ".gitignore").unlink()
                self._folder.prune(set(self._folder.tops.values()))
                self._ignore.clear()
        first_format.discard(self._folder.path)
        return self._problems[:_MOST_NAMED]

    def remarks(self) -> list[str]:
        """Tells the person where their edits were saved."""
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

    def _switch(self, plugins: Sequence[formats.Item]) -> list[Path]:
        """Has the client's settings switch on exactly these Plugins. Returns the files to watch."""
        folder = self._folder
        for data in (folder.path / PLUGIN_DATA).glob("*"):
            if all(each.name != data.name for each in plugins) and not data.parent.is_symlink():
                # What its server saved stays, since a Plugin can come back with a branch.
                with suppress(OSError):
                    data.rmdir()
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

    def _write(self, unit: str, plan: Plan) -> bool:
        place, files = self._folder.real(unit), plan.units[unit]
        if place is None or place in self._ignore.tracked:
            return self.is_free(unit)  # which says why not
        with self._noting(unit):
            was_there = os.access(place, os.F_OK)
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
            with self._noting(unit):
                if place := self._folder.real(unit):
                    self._folder.remove(unit, place, self._known(unit), self._ignore.tracked)
                    emptied.add(place.parent)
                self._units.pop(unit, None)
                self._unsure.pop(unit, None)
        self._folder.prune(emptied)

    @contextmanager
    def _noting(self, unit: str = "") -> Iterator[None]:
        """Turns a failed write into a problem to report, since the role must still arrive."""
        try:
            yield
        except OSError as error:
            path = self._folder.path / unit
            self._problems.append(f"{path} could not be brought up to date: {error.strerror}.")


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
