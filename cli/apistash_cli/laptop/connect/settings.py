"""Puts one of an adapter's settings into the text of a file, or takes it out. Pure.

Everything else in the file stays as it is. An empty result means that nothing is left in it.
"""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from apistash_cli.clients.hook_command import is_ours
from apistash_cli.clients.settings import (
    Hooks,
    Listed,
    Opening,
    Server,
    Setting,
    Tables,
    Unlisted,
    Whole,
)
from apistash_cli.laptop.connect import server_entry
from apistash_cli.text import jsonc

_START, _END = "# apistash:start\n", "# apistash:end\n"
_TABLES = re.compile(f"(?ms)^\n?{_START}.*?^{_END.strip()}$\n?")


def changed(text: str, setting: Setting, wanted: bool) -> str:
    """Raises ValueError if the text cannot take the setting."""
    match setting:
        case Whole():
            return setting.text if wanted else ""
        case Opening():
            return _with_opening(text, setting, wanted)
        case Tables():
            return _with_tables(text, setting, wanted)
        case Server() if setting.path.suffix == ".toml":
            return server_entry.in_toml(text, setting, wanted)
    start = text if text.strip() else "{}\n"
    if not isinstance(jsonc.parse(start).data, dict):
        raise ValueError("it must be an object")
    header: Mapping[str, Any] = getattr(setting, "header", {})
    new = start
    needs_header = wanted and (isinstance(setting, Hooks) or not text.strip())
    for name, value in header.items() if needs_header else ():
        new = new if jsonc.node_at(new, name) else jsonc.put(new, (name,), value)
    new = _in_json(new, setting, wanted)
    if new == start:
        return text
    has_comments = "/" in re.sub(r'"(?:[^"\\]|\\.)*"', "", new)
    return "" if jsonc.parse(new).data in ({}, header) and not has_comments else new


def is_present(text: str, setting: Setting) -> bool:
    """Whether the file has this setting, even if it is spelled in another way."""
    try:
        match setting:
            case Hooks():
                entries = jsonc.list_at(text, "hooks", next(iter(setting.events)))
                return any(_has_ours(entry) for entry in entries)
            case Server():
                return bool(server_entry.entry_in(text, setting))
            case Tables() | Whole():
                return "apistash hook" in text
            case _:
                return changed(text, setting, True) == text
    except ValueError:
        return False


def _in_json(text: str, setting: Hooks | Server | Listed | Unlisted, wanted: bool) -> str:
    match setting:
        case Hooks():
            return _with_hooks(text, setting, wanted)
        case Server():
            return server_entry.in_json(text, setting, wanted)
        case Unlisted():
            return jsonc.drop(text, setting.place, setting.is_ours)
        case Listed() if not wanted:
            return jsonc.drop(text, setting.place, setting.values.__contains__)
        case Listed():
            for value in setting.values:
                if value not in jsonc.list_at(text, *setting.place):
                    text = jsonc.append(text, setting.place, value)
            return text


def _with_hooks(text: str, setting: Hooks, wanted: bool) -> str:
    table = jsonc.node_at(text, "hooks")
    events = list(table.data) if table and isinstance(table.data, dict) else []
    found = {
        event: list(filter(_has_ours, jsonc.list_at(text, "hooks", event))) for event in events
    }
    if wanted and {event: ours for event, ours in found.items() if ours} == setting.events:
        return text
    for event in events:
        for index, group in reversed(list(enumerate(jsonc.list_at(text, "hooks", event)))):
            if not _is_all_ours(group):  # a person may have put theirs in the same group
                text = jsonc.drop(text, ("hooks", event, index, "hooks"), _is_all_ours)
        text = jsonc.drop(text, ("hooks", event), _is_all_ours)
    for event, entries in setting.events.items() if wanted else ():
        for entry in entries:
            text = jsonc.append(text, ("hooks", event), entry)
    return text


def _handlers(entry: object) -> list[object]:
    """An entry is a group of handlers, or is one itself."""
    group = entry.get("hooks") if isinstance(entry, dict) else None
    return group if isinstance(group, list) and group else [entry]


def _runs_ours(handler: object) -> bool:
    return isinstance(handler, dict) and is_ours(handler.get("command") or handler.get("bash"))


def _has_ours(entry: object) -> bool:
    return any(map(_runs_ours, _handlers(entry)))


def _is_all_ours(entry: object) -> bool:
    return all(map(_runs_ours, _handlers(entry)))


def _with_opening(text: str, setting: Opening, wanted: bool) -> str:
    """The lines go first, so that the person's own still win."""
    if wanted:
        return text if (setting.unless or setting.text) in text else setting.text + text
    if setting.text not in text:
        return text
    rest = text.replace(setting.text, "", 1)
    return rest if rest.strip() else ""


def _with_tables(text: str, setting: Tables, wanted: bool) -> str:
    block = _START + setting.text + _END
    if wanted and block in text:
        return text
    new = _TABLES.sub("", text)
    if wanted:
        tomllib.loads(new)  # so that the file's own fault is the one that is named
        if new:
            new += "\n" if new.endswith("\n") else "\n\n"
        new += block
        try:
            tomllib.loads(new)
        except ValueError:
            raise ValueError("its hooks must be written as [[hooks.EVENT]] tables") from None
    return new
