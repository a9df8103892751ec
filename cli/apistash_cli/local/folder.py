"""The local server's data folder: its items in SQLite, its keys, and the lock on both."""

import base64
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from apistash_cli.remote.logins import lock_file
from apistash_cli.system.failure import Failure

if TYPE_CHECKING:
    from apistash_cli.local.moto_mends import Changes

FORMAT = 1

# A quota or a limit on a file's size is reported as a failed write, and not as a full disk.
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)


class DiskFull(Failure):
    """A write found no room, and changed nothing."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = FileLock(lock_file(path))
        try:
            self._lock.acquire(timeout=0.5)  # another command may be looking at it
        except Timeout:
            raise Failure(
                f"Another server is using {path}. Stop it, or pass another --data."
            ) from None
        self._writing = threading.Lock()
        file = path / "apistash.sqlite3"
        file.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(file, check_same_thread=False)
            self._prepare()
        except sqlite3.DatabaseError as error:
            raise Failure(f"{file} cannot be opened: {error}.") from None

    def _prepare(self) -> None:
        if (format := self._db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise Failure(
                f"{self.path} was written by a later release of apistash. Upgrade to open it."
            )
        self._db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA secure_delete = ON;
            CREATE TABLE IF NOT EXISTS items (tbl, pk, sk, item, PRIMARY KEY (tbl, pk, sk));
            CREATE TABLE IF NOT EXISTS settings (name PRIMARY KEY, value);
        """)
        if format < FORMAT:  # otherwise nothing is written, so that it opens on a full disk
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._writing, self._db:
                yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode in _NO_ROOM:
                raise DiskFull(f"The disk that holds {self.path} is full.") from None
            raise

    def items(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for table, item in self._db.execute("SELECT tbl, item FROM items"):
            yield table, json.loads(item, object_hook=_with_bytes)

    def keep(self, changes: "Changes") -> None:
        with self._transaction():
            for place, item in changes.items():
                if item is None:
                    self._db.execute("DELETE FROM items WHERE (tbl, pk, sk) = (?, ?, ?)", place)
                else:
                    text = json.dumps(item, default=lambda data: base64.b64encode(data).decode())
                    self._db.execute("REPLACE INTO items VALUES (?, ?, ?, ?)", (*place, text))

    def get(self, name: str) -> str | None:
        row = self._db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str) -> None:
        with self._transaction():
            self._db.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))

    def starting(self, prefix: str) -> dict[str, str]:
        """The settings whose names start with this, oldest first."""
        query = "SELECT name, value FROM settings WHERE name GLOB ? ORDER BY rowid"
        return dict(self._db.execute(query, (f"{prefix}*",)))

    def forget(self, names: Iterable[str]) -> None:
        with self._transaction():
            self._db.executemany("DELETE FROM settings WHERE name = ?", ((n,) for n in names))

    def close(self) -> None:
        self._db.close()
        self._lock.release()


def _with_bytes(value: dict[str, Any]) -> dict[str, Any]:
    return {"B": base64.b64decode(value["B"])} if value.keys() == {"B"} else value
