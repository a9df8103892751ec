"""Where each value of a YAML text starts and ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from apistash_cli.text.yaml_tree import events_in

_REST_OF_LINE = re.compile(r"[ \t]*(#[^\n]*)?(?=\n|\Z)")
_DASH = re.compile(r"(?m)^ *(-)\s")


@dataclass
class Node:
    kind: Literal["scalar", "alias", "list", "mapping"]
    start: int
    end: int
    # A scalar's: "", "'", '"', "|" or ">". A collection's: "flow" in brackets, or else "".
    style: str = ""
    anchor: str | None = None
    entries: list["Entry"] = field(default_factory=list)


@dataclass
class Entry:
    """A key and its value, or a list's item with its dash. It ends after its line's comment."""

    index: int
    key: str | int
    start: int
    end: int
    value: Node


def nodes_of(text: str) -> Node:
    """Returns the root. Call `yaml_tree.parse` first, since only that bounds depth and size."""
    events = events_in(text)
    return _node(text, next(e for e in events if isinstance(e, yaml.NodeEvent)), events)


def _node(text: str, event: Any, events: Iterator[Any]) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, yaml.AliasEvent):
        return Node("alias", start, end)
    if isinstance(event, yaml.ScalarEvent):
        if event.style in ("|", ">"):  # the parser counts the blank lines after it
            last = start + len(text[start:end].rstrip(" \n"))
            end = text.index("\n", last) if "\n" in text[last:end] else end
        return Node("scalar", start, end, event.style or "", event.anchor)
    is_list = isinstance(event, yaml.SequenceStartEvent)
    style = "flow" if event.flow_style else ""
    node = Node("list" if is_list else "mapping", start, end, style, event.anchor)
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        node.entries.append(_entry(text, node, inner, events))
    closing: Any = inner.end_mark
    node.end = closing.index if style else node.entries[-1].end
    return node


def _entry(text: str, parent: Node, event: Any, events: Iterator[Any]) -> Entry:
    start = event.start_mark.index
    if parent.kind == "mapping":
        key, value = event.value, _node(text, next(events), events)
    else:
        key, value = len(parent.entries), _node(text, event, events)
        if not parent.style:
            after = parent.entries[-1].end if parent.entries else parent.start
            dash = _DASH.search(text, after) if parent.entries or parent.anchor else None
            start = dash.start(1) if dash else text.rindex("-", 0, after + 1)
    rest = None if parent.style else _REST_OF_LINE.match(text, value.end)
    return Entry(len(parent.entries), key, start, rest.end() if rest else value.end, value)
