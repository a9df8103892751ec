"""Reads the front matter of a plugin's Markdown with no YAML library, which the hook lacks.

It reads key by key, as the clients do where a file is no YAML: texts, numbers, switches and lists
of texts. A nested value is kept as its text, which is enough to see that it is there.
"""

import json
import re
from contextlib import suppress
from textwrap import dedent
from typing import Any

from apistash import Json

_BLOCK = re.compile(r"(?ms)\A\s*+---[ \t]*\n(.*?)^---[ \t]*$\n?")
_KEY = re.compile(r"""(["']?)([\w-]{1,64})\1[ \t]*+:(?=\s|$)""")
# YAML's other ways to write a key: after a question mark, an anchor or a tag, by an alias or a
# merge, and in quotes with escapes.
_OTHER_KEY = re.compile(r"""\?(\s|$)|([&!]|\*[^*\s]|<<).*:|("[^"]*+"|'[^']*+')[ \t]*+:""")
_LINE_END = re.compile("[\n\r\x85\u2028\u2029]")
_ENTRY = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'|(?:\([^()]*+\)|[^,\s])(?:\([^()]*+\)|[^,])*+""")
# A description's examples hold lines that look like keys.
_DIALOGUE = ("user", "assistant", "context", "example", "examples", "commentary", "note")


def read(text: str) -> tuple[Json, str]:
    """The fields and the body. What only a client might take for a field comes as `unread`."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if (block := _BLOCK.match(text)) is None:
        # Clients are less strict about the lines that open and close it.
        may_have_some = text.lstrip().startswith("---") and text.count("---") > 1
        return {"unread": None} if may_have_some else {}, text
    chunks: dict[str, list[str]] = {}
    key = "unread"
    for line in _LINE_END.split(block[1]):
        found = _KEY.match(line)
        if found and not (key == "description" and _is_prose(found[2], line)):
            key, line = found[2], line[found.end() :]
            chunks[key] = []
        elif not found and _OTHER_KEY.match(line):
            key = "unread"
        if found or (not line.startswith("#") and (line.strip() or key in chunks)):
            chunks.setdefault(key, []).append(line)
    return {key: _value(key, lines) for key, lines in chunks.items()}, text[block.end() :]


def _is_prose(key: str, line: str) -> bool:
    return key.lower() in _DIALOGUE and line.split() != ["context:", "fork"]


def _value(key: str, lines: list[str]) -> Any:
    first, rest = lines[0].strip(), dedent("\n".join(lines[1:])).strip("\n")
    if re.fullmatch(r"[|>][+-]?", first):
        return rest if first[0] == "|" else _folded(rest)
    if not first and rest.startswith("- "):
        return [_text(_folded(each)) for each in re.split(r"(?m)^- ", rest)[1:]]
    text = _folded(f"{first}\n{rest}")
    if key in ("name", "description", "argument-hint"):
        return _text(text)
    text = text if text[:1] in "'\"" else text.partition(" #")[0].rstrip()
    if text.startswith("[") and text.endswith("]"):
        return [_text(each.strip()) for each in _ENTRY.findall(text[1:-1])]
    if re.fullmatch(r"(?i:true|false)|0|[1-9]\d{0,8}", text):
        return json.loads(text.lower())
    return _text(text) if text else None


def _folded(text: str) -> str:
    return "\n".join(" ".join(each.split()) for each in text.strip().split("\n\n"))


def _text(text: str) -> str:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
        return text
    if text[0] == "'":
        return text[1:-1].replace("''", "'")
    with suppress(ValueError):
        return str(json.loads(text, strict=False))
    return text[1:-1]
