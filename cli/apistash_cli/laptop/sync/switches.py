"""Keeps the entries that switch Plugins on in a client's settings, beside the person's own.

A record in the client's folder says which entries are ours. It is written first, so a cut leaves
none that is forgotten. A file that git tracks is never changed.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from apistash_cli.clients import formats, plugins
from apistash_cli.clients.marks import PLUGIN_FOLDER
from apistash_cli.clients.plugins import Entry
from apistash_cli.clients.translate import plugin_settings
from apistash_cli.laptop.sync.copy import compact
from apistash_cli.laptop.sync.folder import Folder
from apistash_cli.laptop.sync.ledger import SWITCHES, read_in
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.settings_file import Settings
from apistash_cli.system import git
from apistash_cli.system.project_file import checkout_of


class Switches:
    def __init__(self, place: Place, folder: Folder) -> None:
        self._place, self._folder, self._own = place, folder, plugins.of(place.client)
        self.file = self._own.file(place.folder, place.root is None)
        self._home_file = self._own.file(place.formats.home(), True)
        self._record = read_in(place.folder, SWITCHES)
        # The files that were looked at, and the one that git should not see.
        self.watched, self.hidden = [self.file], list[Path]()
        self.problems, self.skipped = list[str](), list[str]()
        # The Plugins that got an entry just now.
        self.added: set[str] = set()

    def set(self, items: Sequence[formats.Item]) -> None:
        """Switches on exactly these Plugins. Any that it cannot are named in `problems`."""
        client, folder = self._place.client, self._place.folder
        wanted, in_home = list(plugin_settings.entries(client, folder, items)), list[Entry]()
        try:
            self._set_own(wanted)
        except (OSError, ValueError) as error:
            if self._place.root and not self._own.loads_whole:
                in_home = list(plugin_settings.entries_in_home(client, folder, items))
            moved = [entry.place[-1].rpartition("-")[0] for entry in in_home]
            lacking = [entry for entry in wanted if entry.place[-1] not in moved]
            if lacking or not wanted:
                self._failed(self.file, lacking, error)
        if in_home or self._record.get("in_home"):
            self.watched.append(self._home_file)
            try:
                self._set_in_home(in_home)
            except (OSError, ValueError) as error:
                self._failed(self._home_file, in_home, error)
        if not (self._record.get("entries") or self._record.get("in_home")):
            (folder / SWITCHES).unlink(missing_ok=True)

    def _set_own(self, wanted: list[Entry]) -> None:
        had = self._had()
        if not (wanted or had):
            return
        if not self._folder.holds(self.file):
            raise ValueError("it is a link")
        settings = Settings(self.file, self._own)
        keys = {_key(entry) for entry in wanted}
        ours = {key: entry for key, entry in had.items() if key in keys}
        old = [entry for key, entry in had.items() if key not in keys and settings.has(entry)]
        for entry in old:
            settings.remove(entry)
        added = set()
        for entry in wanted:
            if not settings.has(entry):
                settings.add(entry)
                added.add(entry.plugin)
                ours[_key(entry)] = entry
            elif _key(entry) not in ours and not entry.is_member:
                if self._own.loads_whole or settings.value(entry.place) == entry.value:
                    ours[_key(entry)] = entry  # its record was lost
                else:
                    told = f"{entry.place[-1]} in {self.file} is yours"
                    self.skipped.append(f"{told}, so that of {entry.plugin} is not listed.")
        if self._is_tracked():
            if old:
                names = ", ".join(str(it.value) if it.is_member else it.place[-1] for it in old)
                self.skipped.append(
                    f"{self.file} still has what a Plugin no longer needs: {names}. "
                    "git tracks that file, so take it out yourself."
                )
            if added:
                raise ValueError("git tracks it")
            return
        self._note(entries=[*(had | ours).values()])
        settings.save(is_last=not ours)
        self._note(entries=[*ours.values()])
        self.added |= added
        if ours and (self._own.is_personal or settings.holds_only([*ours.values()])):
            self.hidden.append(self.file)
        elif not self.file.exists() and self.file.parent != self._place.folder:
            with suppress(OSError):
                self.file.parent.rmdir()

    def _set_in_home(self, wanted: list[Entry]) -> None:
        """Lists a project's servers in the home's settings, and drops those of deleted projects.

        Each entry names its project, so it needs no record.
        """
        settings = Settings(self._home_file, self._own)
        program = shutil.which("apistash") or "apistash"  # an editor's PATH may lack it
        new = {entry.place: entry._replace(value=_run_by(program, entry.value)) for entry in wanted}
        listed = settings.value((self._own.table,))
        others = 0
        for name, value in listed.items() if isinstance(listed, dict) else ():
            entry, folder = Entry((self._own.table, name), value), _folder_in(value)
            is_own = folder and folder.parent == self._place.folder / PLUGIN_FOLDER
            is_wanted = entry.place in new and new[entry.place].value.items() <= value.items()
            if folder and not is_wanted and (is_own or not folder.exists()):
                settings.remove(entry)
            elif folder:
                others += 1
        missing = [entry for entry in new.values() if not settings.has(entry)]
        for entry in missing:
            settings.add(entry)
        self._note(in_home=True)
        settings.save(is_last=not (others or new))
        self._note(in_home=bool(new))
        self.added |= {entry.plugin for entry in missing}

    def _had(self) -> dict[bytes, Entry]:
        with suppress(TypeError, ValueError):
            rows = self._record.get("entries", ())
            entries = [Entry(tuple(map(str, place)), *rest) for place, *rest in rows]
            return {_key(entry): entry for entry in entries if entry.place}
        return {}

    def _note(self, **changes: object) -> None:
        if compact(self._record) != compact(record := self._record | changes):
            self._folder.put(self._place.folder / SWITCHES, compact(record), durable=True)
            self._record = record

    def _is_tracked(self) -> bool:
        real = Path(os.path.realpath(self.file))
        checkout = checkout_of(real.parent) if self._place.root else None
        return bool(checkout and git.tracked_in(checkout.top, [real]))

    def _failed(self, file: Path, entries: list[Entry], error: Exception) -> None:
        cause = error.strerror if isinstance(error, OSError) else error
        names = ", ".join(sorted({entry.plugin for entry in entries} - {""}))
        what = "Not in force" if self._own.loads_whole else "MCP servers are not listed"
        lacks = f" {what}: {names}." if names else ""
        self.problems.append(f"{file} could not be brought up to date: {cause}.{lacks}")


def _key(entry: Entry) -> bytes:
    return compact({"place": entry.place, "value": entry.value})


def _run_by(program: str, entry: dict[str, object]) -> dict[str, object]:
    command = entry["command"]
    return entry | {"command": [program, *command[1:]] if isinstance(command, list) else program}


def _folder_in(entry: object) -> Path | None:
    """The Plugin's folder, if this is one of our entries for a single project."""
    words = (entry.get("args") or entry.get("command")) if isinstance(entry, dict) else None
    if isinstance(words, list) and "--within" in words and "--serve" in words[:-1]:
        return Path(str(words[words.index("--serve") + 1]))
    return None
