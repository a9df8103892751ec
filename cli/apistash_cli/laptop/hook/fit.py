"""Fits a hook's text to what a client takes. The rest goes in a file that the text names."""

import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.clients.marks import LIBRARY
from apistash_cli.laptop.sync.outcome import Content
from apistash_cli.laptop.sync.texts import TITLE, length
from apistash_cli.system.disk import write_private
from apistash_cli.system.state import short_id

_HEADING, _LAST_WORDS = 40, 600
# Such a file stays this long, since the session that was told to read it may still be running.
_KEPT_SECONDS = 7 * 86_400


def fitted(text: str, room: int, entries: int, content: Content) -> list[str]:
    """The text, in no more parts than there are entries, each within `room` characters."""
    if length(text) <= room:
        return [text]
    parts: list[str] = []
    size = room - _HEADING
    while text and len(parts) < entries:
        is_cut_short = len(parts) == entries - 1 and length(text) > size
        end = _end_of_part(text, size - _LAST_WORDS if is_cut_short else size)
        parts.append(text[:end])
        text = text[end:]
    if text:
        parts[-1] += (
            "\n\n[This text is longer than the client takes. Before any work, read the other "
            f"{len(text):,} characters in {_set_down(text, content).as_posix()}]"
        )
    if len(parts) == 1:
        return parts
    # Numbered, since on a busy machine the entries can still end out of order.
    return [
        f"{TITLE}, part {number} of {len(parts)}\n{part.removeprefix(TITLE)}"
        for number, part in enumerate(parts, 1)
    ]


def _end_of_part(text: str, size: int) -> int:
    """Finds where to cut: after a whole line or word, if one ends near the limit."""
    end = min(len(text), size)
    while (over := length(text[:end]) - size) > 0:
        end -= (over + 1) // 2
    if end == len(text):
        return end
    return text.rfind("\n", end - 350, end) + 1 or text.rfind(" ", end - 200, end) + 1 or end


def _set_down(rest: str, content: Content) -> Path:
    """Saves the text, inside the project if it can, since a model reads there without asking."""
    name, folder = f"{short_id(rest)}.md", content.place.folder / LIBRARY / "rest"
    is_hidden = content.ledger.login and not content.ledger.problems
    if is_hidden and not (folder.is_symlink() or (folder / name).is_symlink()):
        with suppress(OSError):
            return _kept(folder / name, rest)
    return _kept(content.copy.home / "rest" / name, rest)


def _kept(path: Path, text: str) -> Path:
    write_private(path, text.encode(errors="replace"), durable=False)
    for other in path.parent.iterdir():
        with suppress(OSError):
            if time.time() - other.lstat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    return path
