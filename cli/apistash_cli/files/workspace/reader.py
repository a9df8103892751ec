"""Reads a workspace file. Each fault is named by its file, place and cause."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from apistash.models.kinds import KINDS
from apistash_cli.files.upstream.lock import Lock
from apistash_cli.files.workspace.entries import Entries, Pointed
from apistash_cli.files.workspace.model import Workspace
from apistash_cli.files.workspace.pointers import Reach
from apistash_cli.files.workspace.spaces import name_space, strays
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure
from apistash_cli.text import data_file, yaml_tree
from apistash_cli.text.data_file import Problem
from apistash_cli.text.yaml_tree import Tree

MAX_PROBLEMS_SHOWN = 20

_ENTRIES_AT_ONCE = 100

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
    entries: Entries = field(default_factory=lambda: Entries(Reach(Path()), Lock(Path())))

    @property
    def pointed(self) -> dict[tuple[str, int], Pointed]:
        """The entries that point at a file or a folder, by type and index."""
        return self.entries.pointed

    def told(self, problem: Problem) -> str:
        return data_file.told(self.path, self.tree, self.entries.as_typed(problem))

    def require_account(self, account: str | None) -> None:
        """Refuses the file if `--account` names another account than the file's."""
        if account not in (None, slug := self.workspace.account):
            raise self.failure([(("account",), f"is '{slug}', but --account is '{account}'")])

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
        tree = data_file.parse(path, read_text(path, yaml_tree.MAX_FILE_BYTES))
    except MemoryError:
        raise Failure(f"{path}: too large for this machine's memory") from None
    if not isinstance(tree.data, dict):
        raise Failure(
            f"{path}: a workspace file is a mapping that starts like 'account: my-company'"
        )
    drop_empty(tree.data)
    if problems := list(name_space(tree.data, space)):
        raise _failure(path, tree, problems)
    reach = Reach.confined(path) if tree.data.get("space") else Reach(path.parent)
    entries = Entries(reach, Lock.beside(path))
    if problems := list(islice(entries.fill_in(tree.data), MAX_PROBLEMS_SHOWN)):
        raise _failure(path, tree, problems)
    if not (problems := _first_problems_of_long_lists(tree.data)):
        try:
            workspace = Workspace.model_validate(tree.data)
            if not (problems := list(strays(workspace))):
                return WorkspaceFile(path, tree, workspace, entries)
        except ValidationError as error:
            problems = data_file.problems_in(error)
    raise _failure(path, tree, list(map(entries.as_typed, problems)))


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
                found = data_file.problems_in(error)
                return [((name, start + int(at[1]), *at[2:]), cause) for at, cause in found]
    return []


def drop_empty(fields: dict[str, Any]) -> None:
    for name, value in list(fields.items()):
        if value is None and name in _MAY_BE_EMPTY:
            del fields[name]
        elif isinstance(value, list):
            for entry in value:
                if isinstance(entry, dict):
                    drop_empty(entry)


def _failure(path: Path, tree: Tree, problems: list[Problem]) -> Failure:
    lines = [data_file.told(path, tree, problem) for problem in problems[:MAX_PROBLEMS_SHOWN]]
    if more := len(problems) - len(lines):
        lines.append(f"... and {more:,} more")
    return Failure("\n".join([*lines, "Nothing was changed."]))
