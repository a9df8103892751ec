"""A change to one of a client's own files, which keeps every byte that it does not concern."""

import codecs
import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from apistash.clients.configs import ClientConfig
from apistash.models.definitions.base import Json
from apistash_cli.laptop.connect import instructions, server_entry
from apistash_cli.system.disk import read_text, write_whole
from apistash_cli.system.failure import Failure

MAX_BYTES = 16 * 2**20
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
        if self.action == "delete" and not self.path.is_symlink():
            self.path.unlink()
        elif self.action != "unchanged":
            raw = self.path.read_bytes() if self.path.exists() else b""
            # A link stays, so what it points at must still be a file that the client can read.
            new = self.new or "{}\n" * (self.path.suffix == ".json")
            text = _with_line_ends(raw.decode("utf-8-sig"), new)
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(
                self.path, codecs.BOM_UTF8 * raw.startswith(codecs.BOM_UTF8) + text.encode()
            )

    def then(self, change: Callable[[str], str]) -> "Edit":
        try:
            return Edit(self.path, self.old, change(self.new))
        except (ValueError, TOMLKitError) as error:
            raise Failure(f"{self.path}: {error}. Nothing was changed.") from None


def unchanged(path: Path) -> Edit:
    text = read_text(path, MAX_BYTES) if path.exists() else ""
    return Edit(path, text, text)


def edits_for(folder: Path, client: ClientConfig, entry: Json | None, block: str) -> list[Edit]:
    """The edits of the server list and the instruction file. With no entry, they disconnect."""
    file = instructions.file_for(client.client, folder)
    return [
        unchanged(folder / client.file).then(lambda text: server_entry.listed(text, client, entry)),
        unchanged(file).then(lambda text: instructions.with_block(text, file, block)),
    ]


def _with_line_ends(raw: str, new: str) -> str:
    """Gives each line that stays its own ending back, and new lines the file's usual one."""
    if "\r" not in raw:
        return new
    usual = "\r\n" if raw.count("\r\n") * 2 >= raw.count("\n") else "\n"
    old_lines, lines = _LINE.findall(raw), _LINE.findall(new.replace("\n", usual))
    if raw.count("\r") == raw.count("\r\n") == raw.count("\n"):
        return "".join(lines)
    bare = [[line.rstrip("\r\n") for line in each] for each in (old_lines, lines)]
    for was, now, size in difflib.SequenceMatcher(None, bare[0], bare[1]).get_matching_blocks():
        for step in range(size):
            if old_lines[was + step][-1] in "\r\n" and lines[now + step][-1] == "\n":
                lines[now + step] = old_lines[was + step]
    return "".join(lines)
