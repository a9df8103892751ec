"""The last good copy for one target, and the record of the files that were placed from it."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from apistash_cli.laptop.sync.disk import Json, read_json, short_id, write_json
from apistash_cli.laptop.sync.layouts import LAYOUTS
from apistash_cli.laptop.sync.target import Target
from apistash_cli.system.homes import synced_home


class Copy:
    """Lives outside the project. docs/delivery.md lists the fields of its `record`."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.record: Json = {}
        self.reload()

    @classmethod
    def of(cls, target: Target) -> "Copy":
        return cls(Path(synced_home(), short_id(target.folder)))

    @classmethod
    def every(cls) -> list["Copy"]:
        return [cls(path.parent) for path in Path(synced_home()).glob("*/record.json")]

    def reload(self) -> None:
        self.record = read_json(self.home / "record.json")

    def save(self, record: Json) -> None:
        self.record = record | {"format": 1}
        write_json(self.home / "record.json", self.record)

    @contextmanager
    def locked(self, seconds: float) -> Iterator[None]:
        """Held while the record or the placed files change. Raises TimeoutError."""
        from filelock import FileLock  # a session that changes nothing never needs it

        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.home / "lock", timeout=seconds):
            self.reload()
            yield

    def items(self, type: str) -> list[Json]:
        return [item for item in self.record.get("items", ()) if item["type"] == type]

    def download(self, name: str) -> Path:
        """Where a definition is kept under its stamp, or a Skill's file under its digest."""
        if not (name.isascii() and name.isalnum()):
            raise ValueError("not a digest")
        return self.home / "downloads" / name

    def fetched(self, item: Json) -> Json:
        """The server's answer for an item: its `definition`, and what was `withheld`."""
        return read_json(self.download(item["stamp"]))

    def definition(self, item: Json) -> Json:
        return dict(self.fetched(item)["definition"])

    def drop_downloads(self) -> None:
        shutil.rmtree(self.home / "downloads", ignore_errors=True)

    def confirm(self, offline_hours: float) -> None:
        """Notes that the server has just vouched for this copy."""
        write_json(self.home / "checked.json", {"at": time.time(), "offline_hours": offline_hours})

    def age(self) -> tuple[float, float]:
        """Seconds since the server last vouched for it, and the most that the account allows."""
        checked = read_json(self.home / "checked.json")
        # A clock that was set back makes a copy older, never younger.
        return abs(time.time() - checked.get("at", 0)), 3600 * checked.get("offline_hours", 0)

    def is_intact(self) -> bool:
        """Whether no file has changed since the last sync looked at it."""
        folder, stats = self.record.get("folder"), self.record.get("stats", {})
        return all(stat_of(f"{folder}/{path}") == stat for path, stat in stats.items())


def shared_rules(target: Target) -> dict[str, str]:
    """The Rules that Copilot already reads from Claude Code's folder, each with its file."""
    if target.client != "copilot" or target.root is None:
        return {}
    other = Copy.of(Target(LAYOUTS["claude-code"], target.root))
    return {i["name"]: f"../.claude/{i['unit']}" for i in other.items("rules") if i["native"]}


def stat_of(path: str | Path) -> list[int]:
    try:
        stat = os.lstat(path)
    except OSError:
        return []
    return [stat.st_size, stat.st_mtime_ns, stat.st_mode]
