"""Writes one YAML text value, as nearly as it can in the way that the old one was written."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from operator import eq

from apistash_cli.text import yaml_tree

_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def as_json(value: object) -> str:
    """On one line, as both YAML and JSON read it."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def written(new: str, column: int, *, in_flow: bool, was: str = "", old: str = "") -> str:
    """Spells `new` as YAML. `was` is how the `old` value is spelt, if there is one.

    `column` is where its key or dash starts.
    """
    for each in _ways(new, column, was, old):
        if _reads_as(each, new, column, in_flow):
            return each
    return as_json(new)


def _ways(new: str, column: int, was: str, old: str) -> Iterator[str]:
    indented = re.search(r"\n( +)\S", was) if was[:1] in ("|", ">") else None
    indent = indented[1] if indented else " " * (column + 2)
    if was[:1] == "|" and old.endswith("\n") == new.endswith("\n"):
        yield _block(was.partition("\n")[0], new, indent)
    if was:
        yield _with_words_replaced(was, old, new)
    if was[:1] == '"':
        yield as_json(new)
    if "\n" in new or was[:1] == "|":
        chomping = "" if new.endswith("\n") else "-"
        yield _block(f"|{chomping}", new, indent)
        yield _block(f"|2{chomping}", new, " " * (column + 2))
    elif was[:1] == "'":
        yield "'" + new.replace("'", "''") + "'"
    elif new.lower() not in ("yes", "no", "on", "off", "y", "n"):  # to other readers, not text
        yield new


def _block(header: str, text: str, indent: str) -> str:
    lines = text.removesuffix("\n").split("\n")
    return "\n".join([header, *(indent + line if line else "" for line in lines)])


def _with_words_replaced(was: str, old: str, new: str) -> str:
    """Changes only the words that differ, so that a wrapped paragraph keeps its other lines."""
    before, after = old.split(), new.split()
    head = sum(takewhile(bool, map(eq, before, after)))
    tail = sum(takewhile(bool, map(eq, before[head:][::-1], after[head:][::-1])))
    start = was.find("\n") + 1 if was[0] in "|>" else int(was[0] in "'\"")
    spans = [
        m.span() for m in re.compile(r"\S+").finditer(was, start, len(was) - (was[0] in "'\""))
    ]
    if len(spans) != len(before) or not spans:
        return was
    words = after[head : len(after) - tail]
    if head + tail < len(before) and words:
        return was[: spans[head][0]] + " ".join(words) + was[spans[-tail - 1][1] :]
    if head:
        return was[: spans[head - 1][1]] + " ".join(["", *words]) + was[spans[-tail - 1][1] :]
    return was[: spans[0][0]] + " ".join([*words, was[spans[-tail][0] :]]) if tail else was


def _reads_as(source: str, value: str, column: int, in_flow: bool) -> bool:
    text = f"{{k: {source}}}" if in_flow else f"{' ' * column}k: {source}\n"
    try:
        return bool(yaml_tree.parse(text).data == {"k": value})
    except yaml_tree.BadYaml:
        return False
