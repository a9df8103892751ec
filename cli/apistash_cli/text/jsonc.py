"""Changes one member of a JSON document that may hold comments and trailing commas."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|("(?:[^"\\\n]|\\.)*"|[\w.+-]+|\S)', re.DOTALL)


class Node(NamedTuple):
    """A value, and where it is in the text. `start` is that of its key, if it has one."""

    start: int
    value_start: int
    end: int
    data: Any
    children: dict[str | int, "Node"]
    comma: int | None = None


@lru_cache(maxsize=1)  # one edit looks at the same text several times
def parse(text: str) -> Node:
    """Parses the text, or raises a ValueError that names the line. Do not change the result."""
    tokens = (found for found in _TOKEN.finditer(text) if found[1])
    try:
        node = _value(next(tokens), tokens)
    except (StopIteration, RecursionError):
        raise ValueError("it ends too early, or is nested too deeply") from None
    if extra := next(tokens, None):
        raise _unexpected(extra)
    return node


def _unexpected(token: re.Match[str]) -> ValueError:
    line = token.string.count("\n", 0, token.start()) + 1
    return ValueError(f"line {line} is not valid JSON")


def _value(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> Node:
    if first[0] not in ("{", "["):
        try:
            return Node(first.start(), first.start(), first.end(), json.loads(first[0]), {})
        except ValueError:
            raise _unexpected(first) from None
    closing, children = "}" if first[0] == "{" else "]", dict[str | int, Node]()
    token = next(tokens)
    while token[0] != closing:
        child, name = _value(token, tokens), len(children)
        if closing == "}":
            if not isinstance(name := child.data, str) or next(tokens)[0] != ":":
                raise _unexpected(token)
            child = _value(next(tokens), tokens)
        start, comma = token.start(), None
        if (token := next(tokens))[0] == ",":
            comma, token = token.start(), next(tokens)
        elif token[0] != closing:
            raise _unexpected(token)
        children[name] = child._replace(start=start, comma=comma)
    data = {name: child.data for name, child in children.items()}
    whole = data if closing == "}" else list(data.values())
    return Node(first.start(), first.start(), token.end(), whole, children)


def node_at(text: str, *path: str | int) -> Node | None:
    node: Node | None = parse(text)
    for step in path:
        node = node and node.children.get(step)
    return node


def list_at(text: str, *path: str) -> list[Any]:
    node = node_at(text, *path) if text.strip() else None
    return node.data if node and isinstance(node.data, list) else []


def put(text: str, path: tuple[str | int, ...], value: Any) -> str:
    """Sets a value. An object is merged into the one that is there."""
    if old := node_at(text, *path):
        if isinstance(old.data, dict) and isinstance(value, dict):
            for name, inner in value.items():
                text = put(text, (*path, name), inner)
            return text
        shown = _shown(text, value, _indent_at(text, old.start))
        return text if old.data == value else text[: old.value_start] + shown + text[old.end :]
    parent = node_at(text, *path[:-1])
    assert parent is not None
    outer = _indent_at(text, parent.start)
    key = f"{json.dumps(path[-1])}: " if isinstance(path[-1], str) else ""
    indent = outer + _unit(text)
    member = f"\n{indent}{key}{_shown(text, value, indent)}"
    # After any comments, and before the white space that leads to the closing bracket.
    at = len(text[: parent.end - 1].rstrip())
    last = max(parent.children.values(), key=lambda child: child.end, default=None)
    if last is None:
        closing_line = "" if "\n" in text[at : parent.end] else f"\n{outer}"
        return text[:at] + member + closing_line + text[at:]
    if last.comma is None:
        return f"{text[: last.end]},{text[last.end : at]}{member}{text[at:]}"
    return f"{text[:at]}{member},{text[at:]}"


def remove(text: str, *path: str | int) -> str:
    node, parent = node_at(text, *path), node_at(text, *path[:-1])
    if node is None or parent is None:
        return text
    start = len(text[: node.start].rstrip())
    rest = text[node.end :]
    if node.comma is not None:
        rest = text[node.end : node.comma] + text[node.comma + 1 :]
    if "//" in text[text.rfind("\n", 0, start) + 1 : start] and not re.match(r"[ \t]*\r?\n", rest):
        start = node.start  # or what follows would join a comment
    commas = [child.comma for child in parent.children.values() if child.comma is not None]
    if node.comma is None and commas:
        return text[: max(commas)] + text[max(commas) + 1 : start] + rest
    return text[:start] + rest


def append(text: str, path: tuple[str, ...], value: Any) -> str:
    """Adds to a list, making the list and the objects around it if need be."""
    size = 0
    for depth in range(len(path) + 1):
        if (node := node_at(text, *path[:depth])) is None:
            new: Any = [value]
            for name in reversed(path[depth:]):
                new = {name: new}
            return put(text, path[:depth], new)
        if not isinstance(node.data, list if depth == len(path) else dict):
            kind = "a list" if depth == len(path) else "an object"
            raise ValueError(f"{'.'.join(path[:depth]) or 'it'} must be {kind}")
        size = len(node.data)
    return put(text, (*path, size), value)


def drop(text: str, path: tuple[str | int, ...], unwanted: Callable[[Any], bool]) -> str:
    """Takes entries out of a list, and then the list and its objects if that leaves them empty."""
    node = node_at(text, *path)
    entries = node.data if node and isinstance(node.data, list) else []
    found = [index for index, entry in enumerate(entries) if unwanted(entry)]
    for index in reversed(found):
        text = remove(text, *path, index)
    while found and path and (node := node_at(text, *path)):
        if text[node.value_start + 1 : node.end - 1].strip():
            break
        text, path = remove(text, *path), path[:-1]
    return text


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _unit(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _shown(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_unit(text)).replace("\n", f"\n{indent}")
