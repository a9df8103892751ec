"""Finds and writes a Markdown file's front matter, with no YAML library, which the hook lacks."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from apistash.models.front_matter import field_pattern, scalar
from apistash_cli.system.failure import Failure

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_FIRST_LINE = re.compile(r"^[^\S\n]*+([^\s#].*)", re.MULTILINE)
_AS_SAVED = re.compile(r"(?ms)(\ufeff?\s*---[ \t]*\r?\n)(.*?)^---[ \t]*\r?$")


def block_of(text: str) -> tuple[str, str]:
    """The front matter's text, and the body."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if opening and not closing and text.startswith(("name:", "description:"), opening.end()):
        raise Failure("the front matter has no closing ---")
    if not opening or not closing:
        return "", text
    block = text[opening.end() : closing.start()]
    if (first := _FIRST_LINE.search(block)) is None:
        # Between two rules, a heading looks just like a comment.
        return "", text if block.strip() else text[closing.end() :]
    return (
        (block, text[closing.end() :])
        if re.match(r"""["']?[\w-]+["']? ?:""", first[1])
        else ("", text)
    )


def is_yes(value: object) -> bool:
    """Whether a switch is on, in any way that YAML has had of saying so."""
    return str(value).strip().lower() in ("true", "yes", "y", "on", "1")


def markdown(fields: Mapping[str, Any], body: str) -> str:
    """A whole file. With no fields it has no front matter, unless its text could pass for some."""
    body = body.strip("\n")
    if not fields and not body.lstrip().startswith("---"):
        return f"{body}\n"
    return f"---\n{as_yaml(fields)}---\n\n{body}\n"


def as_yaml(fields: Mapping[str, Any]) -> str:
    return "".join(f"{line}\n" for line in _lines(fields))


def typed(text: str, key: str) -> str:
    """One field's value as it stands in a file that may have a BOM and CRLF, or else ""."""
    block = _AS_SAVED.match(text)
    found = block and field_pattern(key).search(block[2])
    return found[2].strip() if found else ""


def with_field(text: str, key: str, value: Any) -> str:
    """Sets one field of such a file, and keeps every other byte."""
    text = text if "\n" in text else text.replace("\r", "\n")  # no client reads those line ends
    newline = "\r\n" if "\r\n" in text else "\n"
    line = as_yaml({key: value}).replace("\n", newline)
    if (found := _AS_SAVED.match(text)) is None:
        return f"---{newline}{line}---{newline}" + text.removeprefix("\ufeff")
    block, count = field_pattern(key).subn(lambda _: line, found[2])
    return found[1] + (block if count else line + block) + text[found.end(2) :]


def _lines(value: Mapping[str, Any] | list[Any]) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            first, *rest = _lines(each) if _is_nested(each) else [scalar(each)]
            yield f"- {first}"
            yield from (f"  {line}" for line in rest)
        return
    for key, each in value.items():
        if _is_nested(each):
            yield f"{scalar(key)}:"
            yield from (f"  {line}" for line in _lines(each))
        else:
            yield f"{scalar(key)}: {scalar(each)}"


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)
