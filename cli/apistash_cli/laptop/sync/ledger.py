"""The record of what a sync put in a client's folder. It lies in that folder, and moves with it.

A repository could commit one, so nothing in it is trusted to name a path outside the folder.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash_cli.clients.marks import LEDGER, LIBRARY, LISTING
from apistash_cli.laptop.sync.place import TOPS
from apistash_cli.laptop.sync.texts import agent_path
from apistash_cli.system.state import object_in

# What is about to be written. It is saved first, so that a kill leaves no file unaccounted for.
JOURNAL = f"{LIBRARY}/writing.json"
# The entries that a sync has put in the client's own settings.
SWITCHES = f"{LIBRARY}/settings.json"
DIGEST_LENGTH = 16
# The role file's entry in a list of items' IDs.
ROLE_FILE = "role"

_MAX_BYTES = 64 * 2**20
_UNIT = re.compile(f"({'|'.join((*TOPS, LIBRARY))})(/[a-z0-9_][a-z0-9._-]*){{1,2}}")

# A unit is a file or a folder that is replaced in one step. It maps the rest of each file's path,
# which is empty for a unit that is a file, to the start of that file's digest and its `signature`.
Unit = dict[str, tuple[str, int]]


class Placed(NamedTuple):
    """Where one item's files are, and what the client could not be given of it."""

    # Its name among the client's files.
    local: str
    # A digest of all that its files were made from. Empty if it must be planned again.
    key: str = ""
    units: tuple[str, ...] = ()
    # Whether the client loads it by itself. It is the first unit, unless it is `elsewhere`.
    is_loaded: bool = False
    # The file or folder, in another folder that the client reads, that holds it.
    elsewhere: str = ""
    # The name by which the client knows it, if that is not `local`.
    called: str = ""
    # Whether only a person may start it.
    is_manual: bool = False
    lost: tuple[str, ...] = ()
    unenforced: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    # Whether it comes without what can run, until the person has agreed.
    awaits_consent: bool = False
    # If the budget for lists leaves it out: the file that holds it, from the client's folder.
    unlisted: str = ""
    # For a Plugin: those of its hooks and rules that can block an agent in this client, in words.
    guards: str = ""

    @property
    def path(self) -> str:
        """What the client loads, from the client's folder."""
        return (self.elsewhere or self.units[0]) if self.is_loaded else ""

    def pattern(self, folder: Path) -> str:
        """Its whole path with NAME in place of its name, to tell a model where such items are."""
        path = folder / self.path
        return path.with_name(path.name.replace(self.local, "NAME", 1)).as_posix()

    @property
    def holds_pointer(self) -> bool:
        """Whether an Agent's file leaves its text to the hook."""
        return agent_path(self.local) in self.units

    def row(self) -> list[object]:
        """Its fields, without the empty ones at the end."""
        fields = list[object](self)
        while not fields[-1]:
            fields.pop()
        return fields


class Late(NamedTuple):
    """What a start hook changed after its client may have read the folder, as items' IDs."""

    session: str = ""
    at: float = 0
    new: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()


class Ledger(NamedTuple):
    # By the items' IDs, and by the units' paths from the client's folder.
    items: dict[str, Placed]
    units: dict[str, Unit]
    # The signatures of the other paths on which the last sync depended.
    watched: dict[str, int]
    # The credential's identity, and the server, account and Connection that it stands for.
    login: str = ""
    owner: str = ""
    # The `state` of the manifest that it was made from.
    state: str = ""
    # A digest of all that decided the files. Empty if some could not be written.
    fingerprint: str = ""
    # The `Place.room` that it was made for, and the length of the role and Rules.
    room: int = 0
    needs: int = 0
    # The file that holds the role, where no hook can give it.
    role_file: str = ""
    # The outer folders that the client loads too. What they hold is not written here.
    above: tuple[str, ...] = ()
    late: Late = Late()
    # Every session is told the problems. `skipped` says what gave way to the person's own files.
    problems: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    # The signature that its file had when it was read.
    read_as: int = 0

    @classmethod
    def empty(cls) -> "Ledger":
        return cls({}, {}, {})

    @classmethod
    def read(cls, folder: Path) -> "Ledger":
        read_as, stored = signature(folder / LEDGER), read_in(folder, LEDGER)
        try:
            plain = cls(**{name: stored[name] for name in cls._fields})
            items = {id: Placed(*row) for id, row in plain.items.items()}
            return plain._replace(items=items, late=Late(*plain.late), read_as=read_as)
        except (LookupError, TypeError, AttributeError):
            return cls.empty()

    @property
    def left_out(self) -> list[str]:
        """The IDs of the items for which a session's lists have no room."""
        return [id for id, placed in self.items.items() if placed.unlisted]

    def as_json(self) -> Json:
        rows = {id: placed.row() for id, placed in self.items.items()}
        return {"format": 1} | self._asdict() | {"items": rows}

    def touched(self, folder: Path) -> set[str]:
        """The units in which a file is no longer as the last sync left it."""
        start = f"{folder}/"
        return {
            unit
            for unit, files in self.units.items()
            for rest, (_, was) in files.items()
            if signature(start + unit + rest) != was
        }

    def surroundings_hold(self, folder: Path) -> bool:
        """Whether the watched paths, such as git's exclude file, are unchanged."""
        return all(signature(folder / path) == was for path, was in self.watched.items())


def is_unit(path: str) -> bool:
    return bool(_UNIT.fullmatch(path)) or path == LISTING


def signature(path: str | Path) -> int:
    """Changes with a file's size, time or mode. It is 0 if nothing is there."""
    try:
        stat = os.lstat(path)
    except (OSError, ValueError):
        return 0
    return hash((stat.st_size, stat.st_mtime_ns, stat.st_mode)) % 2**40 + 1


def read_in(folder: Path, name: str) -> Json:
    """Reads one of our JSON files in a project. A link, a device or a huge file reads as empty."""
    try:
        path = folder / name
        is_readable = not path.is_symlink() and path.is_file() and path.stat().st_size <= _MAX_BYTES
        return object_in(path.read_bytes()) if is_readable else {}
    except OSError:
        return {}
