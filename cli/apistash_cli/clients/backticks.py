"""The syntax of a command that Claude Code and OpenCode share: !`command` and @file."""

import re
from collections.abc import Iterator

from apistash_cli.clients.formats import Piece

_CODE = r"(?s:```.*?```)|`[^`\n]*`"
# Any mention that names a file is attached. Without the disk, only its shape can say which do.
_FILE = r"(?<!\S)@(?P<file>[\w.~/-]{0,300}(?:\w\.[A-Za-z]\w{0,9}|/))(?![\w/-]|\.\w)"


def pieces(text: str, shell: str) -> Iterator[Piece]:
    """`shell` is the client's pattern for a command, whose last group holds it."""
    at = 0
    commands = [(found.span(), found[found.lastindex or 0]) for found in re.finditer(shell, text)]
    for (start, end), command in commands:
        yield from _with_files(text[at:start])
        yield Piece("shell", command.strip())
        at = end
    yield from _with_files(text[at:])


def spelled(piece: Piece) -> str | None:
    if piece.kind == "shell":
        return None if "`" in piece.text else f"!`{piece.text}`"
    return None if re.search(r"\s", piece.text) else f"@{piece.text}"


def _with_files(text: str) -> Iterator[Piece]:
    at = 0
    for found in re.finditer(f"{_CODE}|{_FILE}", text):
        if found["file"]:
            yield from (Piece("text", text[at : found.start()]), Piece("file", found["file"]))
            at = found.end()
    yield Piece("text", text[at:])
