"""The synced folders around a working folder, and the files in them that were edited."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from apistash.models.definitions.folder import MAX_FILE_BYTES
from apistash_cli.clients import formats
from apistash_cli.laptop import project
from apistash_cli.laptop.sync import kept
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.ledger import DIGEST_LENGTH, Ledger, is_unit
from apistash_cli.laptop.sync.manifest import Item, Manifest
from apistash_cli.laptop.sync.place import Place
from apistash_cli.system.disk import read_bytes
from apistash_cli.system.state import digest

# For this long, an edit that a sync has set aside is found without being named.
_FOUND_SECONDS = 86_400

# By a unit and then by the rest of a file's path: the edited bytes, or None if it was deleted.
Changed = dict[str, dict[str, bytes | None]]


@dataclass(frozen=True)
class Synced:
    """One client's folder."""

    place: Place
    ledger: Ledger
    copy: Copy
    # As this place sees it.
    manifest: Manifest

    @property
    def items(self) -> list[Item]:
        return [item for item in self.manifest.items if item.id in self.ledger.items]

    def is_called(self, item: Item, name: str) -> bool:
        return name in (item.name, item.name.rpartition("/")[2], self.ledger.items[item.id].local)

    def edited(self) -> Changed:
        """A unit whose files are all gone was deleted, which is no edit."""
        units = sorted(filter(is_unit, self.ledger.touched(self.place.folder)))
        found = {
            unit: self._changed_in(unit) for unit in units if (self.place.folder / unit).exists()
        }
        return {unit: files for unit, files in found.items() if files}

    def _changed_in(self, unit: str) -> dict[str, bytes | None]:
        changed: dict[str, bytes | None] = {}
        for rest, (was, _) in self.ledger.units[unit].items():
            path = self.place.folder / f"{unit}{rest}"
            if ".." not in path.parts and not path.is_symlink():
                content = read_bytes(path, MAX_FILE_BYTES) if path.is_file() else None
                if content is None or digest(content)[:DIGEST_LENGTH] != was:
                    changed[rest] = content
        return changed

    def set_aside(self, only: Path | None = None) -> Changed:
        """The edits that a sync has replaced, where the server's file is still the one edited."""
        changed: Changed = {}
        for each in kept.edits_in(self.place.folder):
            now = self.ledger.units.get(each.unit, {}).get(each.rest, ("", 0))[0]
            if now in each.made_on and (path := Path(each.path)).is_file():
                is_recent = time.time() - path.stat().st_mtime < _FOUND_SECONDS
                content = read_bytes(path, MAX_FILE_BYTES)
                is_new = is_recent and not kept.was_proposed(self.place.folder, content)
                if path.resolve() == only if only else is_new:
                    changed.setdefault(each.unit, {})[each.rest] = content
        return changed


def around(start: Path) -> list[Synced]:
    """The nearest come first, and those in the person's home last."""
    found = {place.folder: _synced(place) for place in _places(start.resolve())}
    return list(filter(None, found.values()))


def _places(start: Path) -> Iterator[Place]:
    for base in (start, *start.parents):
        for client in formats.every():
            if (folder := base / client.folder).is_dir() and folder != client.home().resolve():
                found = project.find(base)
                yield Place.of(
                    found if found and found.root else project.at(base), client.name, 0, base
                )
    yield from (Place.of(project.at(None), client.name, 0) for client in formats.every())


def _synced(place: Place) -> Synced | None:
    ledger = Ledger.read(place.folder)
    # A repository could commit a ledger, so its word is not taken for a path.
    if not ledger.login.isalnum() or not (manifest := (copy := Copy(ledger.login)).manifest()):
        return None
    return Synced(place._replace(room=ledger.room), ledger, copy, place.view(manifest))
