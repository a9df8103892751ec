"""The last good copy of what one login is served. Every project is laid out from it."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from apistash import Json
from apistash_cli.laptop.sync.manifest import PLUGINS, SKILLS, Item, Manifest
from apistash_cli.system.disk import write_private
from apistash_cli.system.homes import synced_home
from apistash_cli.system.lock import locked
from apistash_cli.system.state import digest, object_in, read_json, short_id

LOCK_SECONDS = 6
# A sync looks at each definition several times, so it keeps this much of them in memory.
_CACHED_BYTES = 4 * 2**20


class Damaged(Exception):
    """Something that was downloaded is missing, or is not what it was."""


class Superseded(Exception):
    """The content changed in the middle of a sync, on the server or by another sync."""


def exclusively() -> AbstractContextManager[None]:
    """Takes the lock for changing a manifest or a synced file. Raises TimeoutError."""
    return locked(Path(synced_home(), "lock"), LOCK_SECONDS)


def copies_home() -> Path:
    return Path(synced_home(), "logins")


class Copy:
    """One login's files. What cannot be saved stays in memory, so a full home stops no session."""

    def __init__(self, login: str) -> None:
        self.login = login
        self.home = copies_home() / login
        self.unsaved: OSError | None = None
        self._memory: dict[str, bytes] = {}
        # Parsed definitions, by their stamps.
        self._loaded: dict[str, Json] = {}
        self._bytes_read = 0

    def manifest(self) -> Manifest | None:
        return Manifest.parse(object_in(self._read("manifest.json")))

    def save(self, manifest: Manifest) -> None:
        # On disk, a manifest must never list what is only in memory.
        content = compact(manifest._asdict())
        if self._memory:
            self._memory["manifest.json"] = content
        else:
            self.keep("manifest.json", content)

    def holds(self, manifest: Manifest) -> bool:
        """Whether no other sync has since replaced or removed this manifest."""
        if not (now := self.manifest()):
            return False
        return (now.state, now.ready_count) == (manifest.state, manifest.ready_count)

    def empty(self) -> None:
        """Deletes all content. The manifest goes first, so a cut leaves none that seems usable."""
        import shutil

        self._memory.clear()
        self._loaded.clear()
        self._delete("manifest.json")
        for folder in ("items", "files", "rest"):
            shutil.rmtree(self.home / folder, ignore_errors=True)

    def delivered(self, item: Item) -> Json:
        """The server's answer for an item: its `definition`, `withheld` and `instructions`."""
        if not item.is_disarmed:
            return self._as_sent(item)
        from apistash_cli.laptop.sync import disarm

        without = disarm.disarmed_plugin if item.type == PLUGINS else disarm.disarmed
        return without(self._as_sent(item), lambda sha256: self.file(item, sha256))

    def _as_sent(self, item: Item) -> Json:
        if item.stamp in self._loaded:
            return self._loaded[item.stamp]
        answer = object_in(content := self._read(self.name_of(item)))
        if "definition" not in answer:
            self._delete("manifest.json")  # so that the next sync downloads it again
            raise Damaged
        self._bytes_read += len(content)
        if self._bytes_read <= _CACHED_BYTES:
            self._loaded[item.stamp] = answer
        return answer

    def load(self, items: Iterable[Item]) -> None:
        """Reads these into memory now. If one is damaged, the sync can still download it again."""
        self._loaded |= {item.stamp: self._as_sent(item) for item in items}

    def definition(self, item: Item) -> Json:
        definition: Json = self.delivered(item)["definition"]
        return definition

    def file(self, skill: Item, sha256: str) -> bytes:
        if digest(content := self._read(self.name_of(skill, sha256))) != sha256:
            raise Damaged
        return content

    def name_of(self, item: Item, sha256: str = "") -> str:
        """Where its definition is kept or, for a folder, its file with this digest."""
        last = sha256 or item.stamp
        if not (last.isascii() and last.isalnum()):
            raise ValueError("not a digest")
        # A folder's files outlive its stamp, so a new version downloads only those that changed.
        return f"files/{_files_of(item)}/{last}" if sha256 else f"items/{last}"

    def has(self, name: str) -> bool:
        return name in self._memory or os.access(f"{self.home}/{name}", os.F_OK)

    def keep(self, name: str, content: bytes) -> None:
        try:
            if not os.access(self.home, os.F_OK):
                self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(f"{self.home}/{name}", content, durable=False)
        except OSError as error:
            self._memory[name], self.unsaved = content, error

    def drop_all_but(self, manifest: Manifest, settled: set[str]) -> None:
        """Deletes what is no longer served. `settled` has the stamps that were ready before."""
        if self.unsaved:
            return  # the manifest on disk still lists them
        stamps = {item.stamp for item in manifest.items}
        skills = {_files_of(i): i for i in manifest.items if i.type in (SKILLS, PLUGINS)}
        for name in self._listed("items") - stamps:
            self._delete(f"items/{name}")
        for folder in self._listed("files"):
            skill = skills.get(folder)
            if skill and (skill.stamp in settled or not skill.is_ready):
                continue
            used = {file["sha256"] for file in self.definition(skill)["files"]} if skill else set()
            for name in self._listed(f"files/{folder}") - used:
                self._delete(f"files/{folder}/{name}")
            with suppress(OSError):
                (self.home / "files" / folder).rmdir()

    def confirm(self, offline_hours: float, at: float) -> None:
        """Notes that the server has just found this copy current."""
        with suppress(OSError):  # it then seems older than it is, which is safe
            checked = compact({"at": at, "offline_hours": offline_hours})
            write_private(self.home / "checked.json", checked, durable=False)

    def age(self) -> tuple[float, float]:
        """Seconds since the server last found it current, and the most that the account allows."""
        checked = read_json(self.home / "checked.json")
        # A clock that was set back makes a copy older, never younger.
        return abs(time.time() - checked.get("at", 0)), 3600 * checked.get("offline_hours", 0)

    def ended_at(self) -> float:
        """When it was removed by a logout, a refusal or its age. 0 if it has not been."""
        return float(read_json(self.home / "ended.json").get("at", 0))

    def folders(self) -> Json:
        """Each client's folder that was laid out from it, with its client and project."""
        return object_in(self._read("folders.json"))

    def note_folder(self, folder: Path, client: str, root: Path | None) -> None:
        if str(folder) not in (folders := self.folders()):
            kept = {each: it for each, it in folders.items() if os.access(each, os.F_OK)}
            self.keep("folders.json", compact(kept | {str(folder): [client, root and str(root)]}))

    def _read(self, name: str) -> bytes:
        if name in self._memory:
            return self._memory[name]
        try:
            with open(f"{self.home}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                return file.read()
        except OSError:
            return b""

    def _listed(self, folder: str) -> set[str]:
        try:
            return set(os.listdir(self.home / folder))  # noqa: PTH208  (thousands, and only names)
        except OSError:
            return set()

    def _delete(self, name: str) -> None:
        with suppress(OSError):
            (self.home / name).unlink()


def _files_of(item: Item) -> str:
    return short_id(item.name if item.type == SKILLS else item.id)


def compact(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
