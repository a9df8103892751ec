"""Fits a hook's text to what a client takes. The rest goes in a file that the text names."""

from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.disk import short_id, write_private
from apistash_cli.laptop.sync.layouts import PART_LENGTH, PARTS
from apistash_cli.laptop.sync.links import crosses_link, scratch_of
from apistash_cli.laptop.sync.target import Target
from apistash_cli.laptop.sync.wording import LIBRARY, TITLE


def fitted(text: str, target: Target) -> list[str]:
    """The text, in as many parts as the client has hooks."""
    count, size = (
        (PARTS, PART_LENGTH) if target.client == "claude-code" else (1, target.layout.room)
    )
    parts: list[str] = []
    while text and len(parts) < count:
        last = len(parts) == count - 1 and _length(text) > size
        end = _end_of_part(text, size - 600 if last else size)
        parts.append(text[:end])
        text = text[end:]
    if text:
        parts[-1] += (
            "\n\n[This text is longer than the client takes. Before any work, read the other "
            f"{len(text):,} characters in {_set_down(text, target)}]"
        )
    if len(parts) == 1:
        return parts
    # Numbered, since on a busy machine the hooks can still end out of order.
    return [
        f"{TITLE}, part {number} of {len(parts)}\n{part.removeprefix(TITLE)}"
        for number, part in enumerate(parts, 1)
    ]


def _length(text: str) -> int:
    """As JavaScript counts, in which an emoji is two."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _end_of_part(text: str, size: int) -> int:
    """After a whole line, or else a whole word, if one ends near the limit."""
    end = min(len(text), size)
    while (over := _length(text[:end]) - size) > 0:
        end -= (over + 1) // 2
    if end == len(text):
        return end
    return text.rfind("\n", end - 1500, end) + 1 or text.rfind(" ", end - 200, end) + 1 or end


def _set_down(rest: str, target: Target) -> str:
    """Inside the project if it can be, where a model may read without asking."""
    copy = Copy.of(target)
    folder = scratch_of(target.folder, copy)
    if not copy.record.get("placed") or crosses_link(target.folder, f"{LIBRARY}/{folder.name}"):
        folder = copy.home / "downloads"
    write_private(path := folder / f"rest-{short_id(rest)}.md", rest.encode())
    return path.as_posix()


def room_of(target: Target) -> int:
    """About how many characters of context reach the client."""
    return PARTS * PART_LENGTH if target.client == "claude-code" else target.layout.room
