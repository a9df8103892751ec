"""Adds an entry to a client's table of MCP servers, or takes it out. Pure.

An entry keeps the person's own fields. One of the other kind, with a URL where ours has a
command or the reverse, is not ours to take out.
"""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from apistash import Json
from apistash_cli.clients.settings import Server
from apistash_cli.text import jsonc


def entry_in(text: str, server: Server) -> Json:
    """The entry of this name and kind that a file has now, or an empty one."""
    try:
        root = tomllib.loads(text) if server.path.suffix == ".toml" else jsonc.parse(text).data
        entry = dict(root[server.table][server.name])
    except (ValueError, LookupError, TypeError):
        return {}
    return entry if ("command" in entry) == ("command" in server.entry) else {}


def in_json(text: str, server: Server, wanted: bool) -> str:
    if not isinstance(jsonc.parse(text).data.get(server.table, {}), dict):
        raise ValueError(f"its {server.table} must be an object")
    old = entry_in(text, server)
    if wanted:
        text = jsonc.put(text, (server.table,), {server.name: server.entry})
        for place in _in_the_way(old, server):
            text = jsonc.remove(text, server.table, server.name, *place)
    elif old:
        text = jsonc.remove(text, server.table, server.name)
        left = jsonc.node_at(text, server.table)
        if left and not text[left.value_start + 1 : left.end - 1].strip():
            text = jsonc.remove(text, server.table)
    return text


def in_toml(text: str, server: Server, wanted: bool) -> str:
    """Where it can, this edits the text: tomlkit moves comments away from what they describe."""
    import tomlkit  # late, as the MCP relay loads this module and edits nothing

    whole = tomllib.loads(text)
    table = whole.get(server.table, {})
    if not isinstance(table, dict) or not isinstance(table.get(server.name, {}), dict):
        raise ValueError(f"its {server.table} must be tables")
    old, heading = entry_in(text, server), f"[{server.table}.{server.name}]\n"
    document: Any = tomlkit.parse(text)
    if not wanted:
        if not old:
            return text
        del document[server.table][server.name], table[server.name]
        left = re.sub(rf"(?m)^\n?{re.escape(heading)}(?:\w+ *=.*\n)*", "", text)
        same = _plain(left) in (whole, {name: v for name, v in whole.items() if v != {}})
        return left if same else tomlkit.dumps(document)
    fields = {name: _inline(value) for name, value in server.entry.items()}
    if server.name not in table:
        section = heading + tomlkit.dumps(fields)
        if _plain(longer := f"{text}\n{section}" if text else section):
            return longer
        document[server.table][server.name] = {}
    entry = document[server.table][server.name]
    for (name,) in _in_the_way(old, server):
        del entry[name]
    for name, value in server.entry.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            entry[name].update({k: v for k, v in value.items() if old[name].get(k) != v})
        elif old.get(name) != value:
            entry[name] = fields[name]
    return tomlkit.dumps(document)


def _in_the_way(old: Json, server: Server) -> Iterator[list[str]]:
    for dotted, mark in server.replaces.items():
        value: Any = old
        for step in (place := dotted.split(".")):
            value = value.get(step) if isinstance(value, dict) else None
        if isinstance(value, str) and mark in value and dotted not in server.entry:
            yield place


def _inline(value: object) -> object:
    import tomlkit

    if not isinstance(value, dict):
        return value
    (table := tomlkit.inline_table()).update(value)
    return table


def _plain(toml: str) -> Json | None:
    try:
        return tomllib.loads(toml)
    except ValueError:
        return None
