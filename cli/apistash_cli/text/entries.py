"""Adds a value to a settings file in JSON or TOML, or takes it out. Every other byte stays.

Each function raises ValueError for a text that cannot be read, or cannot take the change.
"""

import re
import tomllib
from typing import Any

from apistash_cli.text import jsonc
from apistash_cli.text.toml import as_toml

Place = tuple[str, ...]


class JsonFile:
    def data(self, text: str) -> dict[str, Any]:
        if not isinstance(data := jsonc.parse(text).data if text.strip() else {}, dict):
            raise ValueError("it must be an object")
        return data

    def value(self, text: str, place: Place) -> Any:
        found: Any = self.data(text)
        for step in place:
            found = found.get(step) if isinstance(found, dict) else None
        return found

    def put(self, text: str, place: Place, value: Any) -> str:
        text = text if text.strip() else "{}\n"
        while len(place) > 1 and jsonc.node_at(text, *place[:-1]) is None:
            place, value = place[:-1], {place[-1]: value}
        if not isinstance(self.value(text, place[:-1]), dict):
            raise ValueError(f"{'.'.join(place[:-1])} must be an object")
        return jsonc.put(text, place, value)

    def remove(self, text: str, place: Place) -> str:
        """Removes a value, and any object that this leaves empty."""
        text = jsonc.remove(text, *place)
        parent = jsonc.node_at(text, *place[:-1]) if place[1:] else None
        is_empty = parent and not text[parent.value_start + 1 : parent.end - 1].strip()
        return self.remove(text, place[:-1]) if is_empty else text

    def append(self, text: str, place: Place, member: Any) -> str:
        return jsonc.append(text if text.strip() else "{}\n", place, member)

    def drop(self, text: str, place: Place, member: Any) -> str:
        return jsonc.drop(text, place, lambda each: bool(each == member))


class TomlFile(JsonFile):
    """Adds and removes whole tables only. Their names must need no quotes."""

    def data(self, text: str) -> dict[str, Any]:
        return tomllib.loads(text)

    def put(self, text: str, place: Place, value: Any) -> str:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        new = f"{text}{gap}[{'.'.join(place)}]\n{as_toml(value)}"
        self.data(new)
        return new

    def remove(self, text: str, place: Place) -> str:
        """Removes a table, and any below it that the client has added. Comments stay."""
        header = rf"^\[{re.escape('.'.join(place))}(?:\.[^\n]*)?\][^\n]*(?:\n|\Z)"
        lines = r"(?:(?:[ \t]*(?:#[^\n]*)?\n)*[ \t]*[^\[#\s][^\n]*(?:\n|\Z))*"
        new = re.sub(
            rf"(?m)(?:^\n)?{header}{lines}",
            lambda table: "".join(re.findall(r"(?m)^[ \t]*#.*\n", table[0])),
            text,
        )
        if self.value(new, place) is not None:
            raise ValueError(f"{'.'.join(place)} must be written as a table of its own")
        return new


def editor_for(suffix: str) -> JsonFile:
    return TomlFile() if suffix == ".toml" else JsonFile()
