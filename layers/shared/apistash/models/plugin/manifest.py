"""Reads a plugin's manifest, and the JSON files and paths that it names."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from apistash import Json

CLAUDE_MANIFEST = ".claude-plugin/plugin.json"
PORTABLE_MANIFEST = "plugin.json"
PORTABLE_SCHEMA = "https://agent-plugins.org/schemas/"
MANIFESTS = (CLAUDE_MANIFEST, PORTABLE_MANIFEST)
MAX_JSON_BYTES = 256 * 1024
MAX_JSON_FILES = 32
_MAX_DEPTH = 32


class BadPlugin(ValueError):
    """Its message names the file and the cause."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")


def manifest_in(paths: Collection[str]) -> str | None:
    return next((each for each in MANIFESTS if each in paths), None)


def json_in(path: str, content: bytes, most: int = MAX_JSON_BYTES) -> Any:
    if len(content) > most:
        raise BadPlugin(path, f"is over the limit of {most // 1024} KiB")
    try:
        value = json.loads(content.decode("utf-8-sig"))
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        _require_shallow(value, 0)
    except UnicodeError:
        raise BadPlugin(path, "is not UTF-8 text; save it with the encoding UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadPlugin(path, f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise BadPlugin(path, "is nested too deeply, or has a number that JSON cannot") from None
    return value


def _require_shallow(value: Any, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise RecursionError
    for inner in (
        value.values() if isinstance(value, dict) else value if type(value) is list else ()
    ):
        _require_shallow(inner, depth + 1)


class Files:
    """Finds a file whatever its case, as the disks of most laptops do."""

    def __init__(self, paths: Collection[str], read: Callable[[str], bytes], main: str) -> None:
        self.paths, self._read, self.main = sorted(paths), read, main
        self._folded = {path.casefold(): path for path in paths}
        self.parsed: dict[str, Any] = {}
        self.manifest = object_in(main, self.json(main))

    def json(self, path: str) -> Any:
        """None if there is no such file."""
        if (real := self._folded.get(path.casefold())) is None:
            return None
        if real not in self.parsed:
            if len(self.parsed) == MAX_JSON_FILES:
                raise BadPlugin(self.main, f"names over the limit of {MAX_JSON_FILES} JSON files")
            self.parsed[real] = json_in(real, self._read(real))
        return self.parsed[real]

    def entries(self, field: str) -> list[Any]:
        """The manifest of Agent Plugins has no such fields."""
        value = self.manifest.get(field) if self.main == CLAUDE_MANIFEST else None
        if isinstance(value, list) and len(value) > 512:
            raise BadPlugin(self.main, f"its {field} is over the limit of 512 entries")
        return value if isinstance(value, list) else [] if value is None else [value]

    def named(self, field: str) -> list[str]:
        """The paths that a field of the manifest gives. The plugin's own folder is '.'."""
        given = self.entries(field)
        if field == "commands":
            tables = (each.values() for each in given if isinstance(each, dict))
            given = given + [it.get("source") for t in tables for it in t if isinstance(it, dict)]
        return [self.inside(it, field) for it in given if isinstance(it, str) and "://" not in it]

    def inside(self, path: str, field: str) -> str:
        normal = posixpath.normpath(path.replace("\\", "/"))
        if re.match(r"/|~|[A-Za-z]:|\.\.(/|$)", normal):
            raise BadPlugin(self.main, f"its {field} names {path[:200]}, which leaves its folder")
        return normal

    def declared(self, field: str, usual: str) -> Iterator[tuple[str, Json]]:
        """What the usual file holds, and what the manifest names or holds, each with its file."""
        named = [path for path in self.named(field) if not path.endswith((".mcpb", ".dxt"))]
        for path in {path.casefold(): path for path in (usual, *named)}.values():
            if (value := self.json(path)) is not None:
                yield path, object_in(path, value)
            elif path in named:
                raise BadPlugin(self.main, f"its {field} names {path[:200]}, which is not there")
        for each in self.entries(field):
            if not isinstance(each, str):
                yield self.main, object_in(self.main, each, f"its {field}")


def object_in(path: str, value: Any, what: str = "") -> Json:
    if not isinstance(value, dict):
        raise BadPlugin(path, f"{what[:200]} must be a JSON object".lstrip())
    return value
