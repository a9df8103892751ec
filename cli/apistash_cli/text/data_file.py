"""Parses a YAML or JSON file within limits, and names each fault by its file, place and cause."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from apistash.models.base import cause_of, place_of
from apistash.models.errors import Place, path_of
from apistash_cli.system.failure import Failure
from apistash_cli.text import yaml_tree
from apistash_cli.text.yaml_tree import BadYaml, Position, Tree

Problem = tuple[Place, str]

_JSON_TEXT_OR_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[,\[{]')


def parse(path: Path, text: str) -> Tree:
    try:
        if path.suffix.lower() == ".json":
            _check_count_of_values(text)
            data = json.loads(text, object_pairs_hook=_without_duplicates)
            _count_values(data if isinstance(data, dict) else {}, 0)
            return Tree(data)
        return yaml_tree.parse(text)
    except BadYaml as error:
        raise Failure(f"{_where(path, error.position)}: {error.cause}") from None
    except json.JSONDecodeError as error:
        raise Failure(
            f"{_where(path, (error.lineno, error.colno))}: not valid JSON: {error.msg}"
        ) from None
    except (RecursionError, ValueError):
        raise Failure(f"{path}: nested too deeply, or a number is too long") from None


def problems_in(error: ValidationError) -> list[Problem]:
    errors = (each for each in error.errors() if each["type"] != "default_factory_not_called")
    return [(place_of(each), _cause(each)) for each in errors]


def told(path: Path, tree: Tree, problem: Problem) -> str:
    place, cause = problem
    return f"{_where(path, tree.position_of(place))}: {path_of(place) or 'the file'}: {cause}"


def _check_count_of_values(text: str) -> None:
    """Refuses too many values before parsing: each can take thirty times its length in memory."""
    most = yaml_tree.MAX_VALUES
    if sum(map(text.count, ",[{")) > most:
        # An object's entry is up to three matches: its key, its text and a comma.
        pieces = (each[0] for each in islice(_JSON_TEXT_OR_VALUE.finditer(text), 3 * most + 3))
        kinds = Counter(piece[0] == '"' for piece in pieces)
        if kinds[False] > most or kinds.total() > 3 * most:
            raise BadYaml(None, f"over the limit of {most:,} values")


def _count_values(value: Any, depth: int) -> int:
    """Holds JSON to the limits that YAML is held to as it is read."""
    if depth > yaml_tree.MAX_DEPTH:
        raise BadYaml(None, yaml_tree.TOO_DEEP)
    count = 1
    for inner in value.values() if isinstance(value, dict) else value:
        count += _count_values(inner, depth + 1) if isinstance(inner, dict | list) else 1
        if depth >= yaml_tree.ENTRY_DEPTH and count > yaml_tree.MAX_ENTRY_VALUES:
            raise BadYaml(None, yaml_tree.ENTRY_TOO_LARGE)
    return count


def _without_duplicates(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            near = found.get("name") or found.get("key") or found.get("user")
            raise BadYaml(
                None, f"duplicate key '{key[:64]}'" + (f" in '{str(near)[:128]}'" if near else "")
            )
        found[key] = value
    return found


def _cause(error: ErrorDetails) -> str:
    given = error["input"]
    if error["type"] == "string_type" and isinstance(given, bool | int | float):
        kind = "true or false" if isinstance(given, bool) else "a number"
        return f"must be text, but is read as {kind}; put it in quotes"
    if error["type"] == "string_type" and isinstance(given, dict):
        return "must be text, but is read as a mapping; put it in quotes"
    return cause_of(error)


def _where(path: Path, position: Position | None) -> str:
    return f"{path}:{position[0]}:{position[1]}" if position else str(path)
