"""A change to one of a client's own files, which keeps every byte that it does not concern."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from apistash.analysis.line_diff import Differ
from apistash_cli.clients.settings import MAX_BYTES
from apistash_cli.system.disk import read_text, text_of, write_whole
from apistash_cli.system.failure import Failure

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Edit:
    """`old` and `new` have LF line ends. An empty `new` deletes the file."""

    path: Path
    old: str
    new: str

    @property
    def action(self) -> str:
        if self.new == self.old:
            return "unchanged"
        return "delete" if not self.new else "update" if self.path.exists() else "create"

    def make(self) -> None:
        if self.action == "unchanged":
            return
        raw = self.path.read_bytes() if self.path.exists() else b""
        # A client that is running rewrites its own settings.
        if text_of(raw, self.path) not in (self.old, self.new):
            raise Failure(f"{self.path} changed meanwhile, and was left as it is. Run this again.")
        if self.action == "delete" and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)
            return
        # A link stays, so what it points at must still be a file that the client can read.
        new = self.new or ("{}\n" if self.path.suffix == ".json" else "")
        mark = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.path, mark + _with_line_ends(raw.decode("utf-8-sig"), new).encode())

    def then(self, change: Callable[[str], str]) -> "Edit":
        try:
            return Edit(self.path, self.old, change(self.new))
        except (ValueError, TOMLKitError) as error:
            raise Failure(f"{self.path}: {error}. It was not changed.") from None


def unchanged(path: Path) -> Edit:
    text = read_text(path, MAX_BYTES) if path.exists() else ""
    return Edit(path, text, text)


def _with_line_ends(raw: str, new: str) -> str:
    """Gives each line that stays its own ending back, and new lines the file's usual one."""
    if "\r" not in raw:
        return new
    usual = "\r\n" if raw.count("\r\n") * 2 >= raw.count("\n") else "\n"
    old_lines, lines = _LINE.findall(raw), _LINE.findall(new.replace("\n", usual))
    if raw.count("\r") == raw.count("\r\n") == raw.count("\n"):
        return "".join(lines)
    bare = [[line.rstrip("\r\n") for line in each] for each in (old_lines, lines)]
    was = now = 0
    for run in Differ().runs(bare[0], bare[1]):
        for step in range(len(run.old) if run.same else 0):
            if old_lines[was + step][-1] in "\r\n" and lines[now + step][-1] == "\n":
                lines[now + step] = old_lines[was + step]
        was, now = was + len(run.old), now + len(run.new)
    return "".join(lines)
