"""Changes values in a YAML or JSON text. Comments, quoting and every other line stay as typed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from apistash.analysis.line_diff import Differ
from apistash_cli.system.failure import Failure
from apistash_cli.text import yaml_tree
from apistash_cli.text.yaml_nodes import Entry, Node, nodes_of
from apistash_cli.text.yaml_scalars import as_json, written


def edited(text: str, new: Any) -> str:
    """The text, changed so that it holds `new`. Refuses if that would change any other value."""
    old = yaml_tree.parse(text).data
    if old == new:
        return text
    root = nodes_of(text)
    source = _Editor(text).collection(root, old, new)
    result = text[: root.start] + source + text[root.end :] if source else written_anew(new)
    try:
        if yaml_tree.parse(result).data == new:
            return result
    except yaml_tree.BadYaml:
        pass
    raise Failure("the YAML cannot be changed in place, as when an &anchor shares the value")


def written_anew(fields: dict[str, Any]) -> str:
    return "".join(f"{_new_entry(key, value, 0)}\n" for key, value in fields.items())


@dataclass
class _Editor:
    text: str

    def collection(self, node: Node, old: Any, new: Any) -> str | None:
        """The new source of a list or mapping. None if none of the old one can be used."""
        if not (node.entries and new and type(old) is type(new)):
            return None
        pieces, end = list[str](), node.entries[-1].end
        for entry, key, value in _paired(node, old, new):
            source = self._entry(node, entry, old, value) if entry else self._new(node, key, value)
            gap = self._gap_before(node, entry)
            if not pieces:  # the first entry needs no gap, but keeps a comment that stood above it
                gap = gap.lstrip() if "#" in gap else ""
            pieces.append(gap + source)
        opening = self.text[node.start : node.entries[0].start]
        return opening + "".join(pieces) + self.text[end : node.end]

    def _gap_before(self, node: Node, entry: Entry | None) -> str:
        """What stood between an entry and the one before it, or else what usually does."""
        index = entry.index if entry else 0
        if index:
            return self.text[node.entries[index - 1].end : node.entries[index].start]
        first = node.entries[0]
        if node.style and "\n" not in self.text[node.start : first.start]:
            return ", "
        return (",\n" if node.style else "\n") + " " * self._column(first)

    def _column(self, entry: Entry) -> int:
        return entry.start - self.text.rfind("\n", 0, entry.start) - 1

    def _entry(self, parent: Node, entry: Entry, old: Any, new: Any) -> str:
        node, text = entry.value, self.text
        if entry.key == "<<" or old[entry.key] == new:
            return text[entry.start : entry.end]
        was, after = old[entry.key], text[node.end : entry.end]
        if node.kind == "scalar" and isinstance(was, str) and isinstance(new, str):
            column, in_flow = self._column(entry), bool(parent.style)
            source: str | None = written(
                new, column, in_flow=in_flow, was=text[node.start : node.end], old=was
            )
        elif node.kind == "scalar" and was is not None and not isinstance(new, list | dict):
            source = as_json(new)
        else:
            source = self.collection(node, was, new)
        if source is None:
            return self._new(parent, entry.key, new)
        if after and source[0] in "|>" and node.kind == "scalar":  # a comment stays on its line
            source, after = source.replace("\n", f"{after}\n", 1), ""
        return text[entry.start : node.start] + source + after

    def _new(self, parent: Node, key: str | int, value: Any) -> str:
        if not parent.style:
            return _new_entry(key, value, self._column(parent.entries[0]))
        first = parent.entries[0]
        if self.text[first.start] == '"' or self.text.lstrip().startswith("{"):
            return as_json(value) if isinstance(key, int) else f"{as_json(key)}: {as_json(value)}"
        return _in_flow(value) if isinstance(key, int) else _in_flow({key: value})[1:-1]


def _paired(node: Node, old: Any, new: Any) -> Iterator[tuple[Entry | None, str | int, Any]]:
    """Each new value, in order, with the entry that held it before, if any."""
    if node.kind == "mapping":
        own = {entry.key: entry for entry in node.entries}
        yield from ((e, key, new.get(key)) for key, e in own.items() if key in new or key == "<<")
        for key, value in new.items():
            if key not in own and (key not in old or old[key] != value):
                yield None, key, value
        return
    before = after = 0
    for run in Differ().runs(list(map(_identity, old)), list(map(_identity, new))):
        for step in range(len(run.new)):
            value = new[after + step]
            is_same = run.same or (step < len(run.old) and not isinstance(value, dict))
            yield node.entries[before + step] if is_same else None, after + step, value
        before, after = before + len(run.old), after + len(run.new)


def _identity(item: Any) -> str:
    """What tells a list's item from the others, even once it has changed."""
    names = ("key", "name", "path", "file", "folder", "user")
    found = [item[name] for name in names if name in item] if isinstance(item, dict) else []
    return repr(found[:1] or item)


def _new_entry(key: str | int, value: Any, column: int) -> str:
    """A key and its value or, for a number, a list's item. The first line is not indented."""
    lead = "-" if isinstance(key, int) else f"{written(key, 0, in_flow=True)}:"
    if isinstance(value, str):
        return f"{lead} {written(value, column, in_flow=False)}"
    is_short = isinstance(value, list) and not any(isinstance(v, dict | list) for v in value)
    if not value or is_short or not isinstance(value, dict | list):
        return f"{lead} {_in_flow(value)}"
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    line_break = "\n" + " " * (column + 2)
    inner = line_break.join(_new_entry(k, v, column + 2) for k, v in pairs)
    return f"- {inner}" if isinstance(key, int) else lead + line_break + inner


def _in_flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_flow(k)}: {_in_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_in_flow, value))}]"
    return written(value, 0, in_flow=True) if isinstance(value, str) else as_json(value)
