"""Reads a workspace file. Each fault is named by its file, place and cause."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from apistash.models.base import cause_of, place_of
from apistash.models.errors import Place, path_of
from apistash.models.kinds import KINDS
from apistash_cli.files.workspace.entries import Entries, Pointed
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.files.workspace.pointers import Reach
from apistash_cli.files.workspace.spaces import name_space, strays
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure
from apistash_cli.text import yaml_tree
from apistash_cli.text.yaml_tree import BadYaml, Position, Tree

Problem = tuple[Place, str]

MAX_PROBLEMS_SHOWN = 20

_ENTRIES_AT_ONCE = 100
_JSON_TEXT_OR_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[,\[{]')

# A key with nothing after it means none. Where none is not the default, it is refused instead.
_MAY_BE_EMPTY = {
    *(*KINDS, "teams", "members", "connections", "plan", "globs"),
    *("description", "components", "arguments", "grants", "assignment", "expires"),
}


@dataclass(frozen=True)
class WorkspaceFile:
    path: Path
    tree: Tree
    workspace: Workspace
    entries: Entries = field(default_factory=lambda: Entries(Reach(Path())))

    @property
    def pointed(self) -> dict[tuple[str, int], Pointed]:
        """The entries that point at a file or a folder, by type and index."""
        return self.entries.pointed

    def told(self, problem: Problem) -> str:
        return _told(self.path, self.tree, self.entries.as_typed(problem))

    def failure(self, problems: list[Problem]) -> Failure:
        return _failure(self.path, self.tree, list(map(self.entries.as_typed, problems)))

    def name_of(self, type: str, index: int) -> str:
        pointed = self.pointed.get((type, index))
        typed = f"{type}[{self.typed_index(type, index)}]"
        return str(pointed.source.path) if pointed and pointed.is_glob else typed

    def typed_index(self, type: str, index: int) -> int:
        return int(self.entries.as_typed(((type, index), ""))[0][1])


def read_workspace(path: Path, space: str | None = None) -> WorkspaceFile:
    """With `space`, or if the file names one, it is that space's own file."""
    if space is not None:
        try:
            Reach.confined(path).require_inside(path)
        except Failure as failure:
            raise Failure(f"{path}: {failure}") from None
    try:
        tree = _parse(path, read_text(path, yaml_tree.MAX_FILE_BYTES))
    except MemoryError:
        raise Failure(f"{path}: too large for this machine's memory") from None
    if not isinstance(tree.data, dict):
        raise Failure(
            f"{path}: a workspace file is a mapping that starts like 'account: my-company'"
        )
    _drop_empty(tree.data)
    if problems := list(name_space(tree.data, space)):
        raise _failure(path, tree, problems)
    entries = Entries(Reach.confined(path) if tree.data.get("space") else Reach(path.parent))
    if problems := list(islice(entries.fill_in(tree.data), MAX_PROBLEMS_SHOWN)):
        raise _failure(path, tree, problems)
    if not (problems := _first_problems_of_long_lists(tree.data)):
        try:
            workspace = Workspace.model_validate(tree.data)
            if not (problems := list(strays(workspace))):
                return WorkspaceFile(path, tree, workspace, entries)
        except ValidationError as error:
            problems = _problems_in(error)
    raise _failure(path, tree, list(map(entries.as_typed, problems)))


def _problems_in(error: ValidationError) -> list[Problem]:
    errors = (each for each in error.errors() if each["type"] != "default_factory_not_called")
    return [(place_of(each), _cause(each)) for each in errors]


def _first_problems_of_long_lists(data: dict[str, Any]) -> list[Problem]:
    """Validates each long list a part at a time, since a million faults take minutes to list.

    The entries that pass are replaced by their models, so that they are validated only once.
    """
    for name in (*KINDS, "teams", "members", "connections"):
        entries = data.get(name)
        if not isinstance(entries, list) or len(entries) <= _ENTRIES_AT_ONCE:
            continue
        data[name] = []
        for start in range(0, len(entries), _ENTRIES_AT_ONCE):
            part = {"account": "any", name: entries[start : start + _ENTRIES_AT_ONCE]}
            try:
                data[name] += getattr(Workspace.model_validate(part), name)
            except ValidationError as error:
                found = _problems_in(error)
                return [((name, start + int(at[1]), *at[2:]), cause) for at, cause in found]
    return []


def _parse(path: Path, text: str) -> Tree:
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


def _check_count_of_values(text: str) -> None:
    """JSON's smallest values take thirty times their length in memory, so they are counted."""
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


def _drop_empty(fields: dict[str, Any]) -> None:
    for name, value in list(fields.items()):
        if value is None and name in _MAY_BE_EMPTY:
            del fields[name]
        elif isinstance(value, list):
            for entry in value:
                if isinstance(entry, dict):
                    _drop_empty(entry)


def _cause(error: ErrorDetails) -> str:
    given = error["input"]
    if error["type"] == "string_type" and isinstance(given, bool | int | float):
        kind = "true or false" if isinstance(given, bool) else "a number"
        return f"must be text, but is read as {kind}; put it in quotes"
    if error["type"] == "string_type" and isinstance(given, dict):
        return "must be text, but is read as a mapping; put it in quotes"
    return cause_of(error)


def _failure(path: Path, tree: Tree, problems: list[Problem]) -> Failure:
    lines = [_told(path, tree, problem) for problem in problems[:MAX_PROBLEMS_SHOWN]]
    if more := len(problems) - len(lines):
        lines.append(f"... and {more:,} more")
    return Failure("\n".join([*lines, "Nothing was changed."]))


def _told(path: Path, tree: Tree, problem: Problem) -> str:
    place, cause = problem
    return f"{_where(path, tree.position_of(place))}: {path_of(place) or 'the file'}: {cause}"


def _where(path: Path, position: Position | None) -> str:
    return f"{path}:{position[0]}:{position[1]}" if position else str(path)
