"""One of a client's own settings files, while a sync adds entries to it or takes them out."""

import codecs
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from apistash_cli.clients.plugins import Entry, Plugins
from apistash_cli.system.disk import write_whole
from apistash_cli.system.homes import synced_home
from apistash_cli.system.state import (
    digest,
    read_json,
    short_id,
    write_json,
)
from apistash_cli.text.entries import editor_for

MAX_BYTES = 4 * 2**20


class Settings:
    """One file. Raises OSError or ValueError if it cannot be read or changed."""

    def __init__(self, path: Path, own: Plugins) -> None:
        self.path, self._header, self._editor = path, own.header, editor_for(path.suffix)
        if path.exists() and (not path.is_file() or path.stat().st_size > MAX_BYTES):
            raise ValueError("it is no file, or is too large")
        self._raw = path.read_bytes() if path.exists() else None
        text = (self._raw or b"").decode("utf-8-sig")
        self._is_crlf = 0 < text.count("\n") == text.count("\r\n")
        self._old = self.text = text.replace("\r\n", "\n") if self._is_crlf else text
        self._editor.data(self.text)
        # Its bytes from before our first entry, while nobody else has changed it since.
        self._note = Path(synced_home(), "settings", f"{short_id(path)}.json")
        kept = read_json(self._note)
        self._kept = kept if self._raw and kept.get("written") == digest(self._raw) else {}

    def value(self, place: tuple[str, ...]) -> Any:
        return self._editor.value(self.text, place)

    def has(self, entry: Entry) -> bool:
        found = self.value(entry.place)
        return (
            isinstance(found, list) and entry.value in found
            if entry.is_member
            else found is not None
        )

    def add(self, entry: Entry) -> None:
        for name, value in self._header.items() if not self.text.strip() else ():
            self.text = self._editor.put(self.text, (name,), value)
        add = self._editor.append if entry.is_member else self._editor.put
        self.text = add(self.text, entry.place, entry.value)

    def remove(self, entry: Entry) -> None:
        if self.has(entry) and entry.is_member:
            self.text = self._editor.drop(self.text, entry.place, entry.value)
        elif self.has(entry):
            self.text = self._editor.remove(self.text, entry.place)

    def holds_only(self, entries: Sequence[Entry]) -> bool:
        with self._without(entries):
            return self._is_bare()

    def save(self, *, is_last: bool) -> None:
        """Writes the file. `is_last` means that none of our entries is left, so it is restored."""
        if self.text == self._old:
            return
        if self.path.exists() and self.path.read_bytes() != self._raw:
            raise ValueError("it changed meanwhile")
        original = self._kept.get("original")
        is_same = original is not None and self._says_the_same(original)
        if is_last and is_same:
            self.text = str(original)
        if is_last and not is_same and self._is_bare() and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
        else:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self.path, content := self._as_saved())
            if not is_last:
                first = None if self._raw is None else self._old
                write_json(
                    self._note, {"original": first} | self._kept | {"written": digest(content)}
                )
        if is_last:
            self._note.unlink(missing_ok=True)

    def _says_the_same(self, other: str) -> bool:
        then, now = (_filled(self._editor.data(each)) for each in (other, self.text))
        return bool({**self._header, **then} == {**self._header, **now})

    def _as_saved(self) -> bytes:
        mark = codecs.BOM_UTF8 if (self._raw or b"").startswith(codecs.BOM_UTF8) else b""
        return mark + (self.text.replace("\n", "\r\n") if self._is_crlf else self.text).encode()

    def _is_bare(self) -> bool:
        return "".join(self.text.split()) in (
            "",
            "{}",
            json.dumps(self._header, separators=(",", ":")),
        )

    @contextmanager
    def _without(self, entries: Sequence[Entry]) -> Iterator[None]:
        text = self.text
        try:
            for entry in entries:
                self.remove(entry)
            yield
        finally:
            self.text = text


def _filled(value: Any) -> Any:
    """Without the empty lists and objects, which taking an entry out may have removed."""
    if not isinstance(value, dict):
        return value
    inner = {name: _filled(each) for name, each in value.items()}
    return {name: each for name, each in inner.items() if each not in ([], {})}
