"""The kinds of thing that an adapter can ask for in a client's settings, and reading those."""

import json
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from apistash import Json
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure
from apistash_cli.text import jsonc

SERVER = "apistash"
MAX_BYTES = 16 * 2**20


class Hooks(NamedTuple):
    """Entries under `hooks` in a JSON file, by event. The first event starts a session."""

    path: Path
    events: dict[str, list[Json]]
    # What a file must hold beside them.
    header: Mapping[str, Any] = {}


class Server(NamedTuple):
    """An entry in a JSON or TOML file's table of MCP servers."""

    path: Path
    table: str
    entry: Json
    name: str = SERVER
    # The dotted names of fields that would get in its way. Each goes if it holds the given text.
    replaces: Mapping[str, str] = {}
    # What a new file starts with.
    header: Mapping[str, Any] = {}


class Listed(NamedTuple):
    """Values in one list of a JSON file."""

    path: Path
    place: tuple[str, ...]
    values: list[Any]
    header: Mapping[str, Any] = {}


class Unlisted(NamedTuple):
    """What is taken out of one list of a JSON file, since other settings do its work."""

    path: Path
    place: tuple[str, ...]
    is_ours: Callable[[Any], bool]


class Opening(NamedTuple):
    """Lines at the start of a text file, unless it already holds the text of `unless`."""

    path: Path
    text: str
    unless: str = ""


class Tables(NamedTuple):
    """Tables at the end of a TOML file, between two comments that mark them."""

    path: Path
    text: str


class Whole(NamedTuple):
    """A file that is all ours."""

    path: Path
    text: str


Setting = Hooks | Server | Listed | Unlisted | Opening | Tables | Whole


def text_in(path: Path) -> str:
    """The text of a settings file. One that is missing or cannot be read is empty."""
    try:
        return read_text(path, MAX_BYTES) if path.is_file() else ""
    except (OSError, Failure):
        return ""


def value_in(path: Path, *place: str) -> Any:
    """One value of a JSON or TOML file, or None if it is not there or cannot be read."""
    try:
        text = text_in(path)
        value: Any = tomllib.loads(text) if path.suffix == ".toml" else _json_in(text)
        for step in place:
            value = value[step]
    except (ValueError, LookupError, TypeError):
        return None
    return value


def _json_in(text: str) -> Any:
    """Claude Code's own state can take megabytes, which only the quick parser reads in time."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return jsonc.parse(text).data


def deciding(files: Iterable[Path], *place: str) -> tuple[Path | None, Any]:
    """The first of the files that has this setting, and its value there."""
    found = ((file, value_in(file, *place)) for file in files)
    return next((pair for pair in found if pair[1] is not None), (None, None))


def table_in(path: Path, *place: str) -> Json:
    return value if isinstance(value := value_in(path, *place), dict) else {}


def list_in(path: Path, *place: str) -> list[Any]:
    return value if isinstance(value := value_in(path, *place), list) else []
