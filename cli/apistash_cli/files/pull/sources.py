"""Finds the stored item that each entry of a workspace file, or each pushed file, stands for."""

from dataclasses import dataclass, field
from pathlib import Path

from apistash.models.definitions.base import Definition
from apistash_cli.commands.options import open_account
from apistash_cli.files.push.matches import matched
from apistash_cli.files.read.find import find
from apistash_cli.files.read.source import Source
from apistash_cli.files.workspace.content import ContentChange, content_changes
from apistash_cli.files.workspace.outcome import outcome_of
from apistash_cli.files.workspace.reader import WorkspaceFile, read_workspace
from apistash_cli.files.workspace.state import read_content
from apistash_cli.remote import logins
from apistash_cli.remote.api import Api, Json
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Entry:
    """Where an item stands in a workspace file, as typed."""

    file: Path
    type: str
    index: int
    # The fields that it gives beside a `file`. A glob's are those of many items.
    own: Json
    is_glob: bool
    exposed: bool | None


@dataclass(frozen=True)
class Tracked:
    """An item, and what the files give for it."""

    # Its account, type, space and name.
    where: Json
    item: Json
    definition: Definition
    source: Source | None
    entry: Entry | None

    @property
    def name(self) -> str:
        return f"{self.where['type'][:-1]} {self.where['space']}/{self.where['name']}"


@dataclass
class Tracking:
    api: Api
    items: list[Tracked]
    warnings: list[str] = field(default_factory=list)


def track(path: Path, space: str | None, account: str | None, split: bool) -> Tracking:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return _of_workspace(read_workspace(path, space))
    return _of_pushed(path, space, account, split)


def _of_workspace(file: WorkspaceFile) -> Tracking:
    api = logins.api()
    now = read_content(api, file.workspace)
    outcome = outcome_of(file.workspace, now, prune=False)
    changes = content_changes(api, file, outcome, now)
    warnings = [f"{c.name} is not on the server, so its entry stays." for c in changes if not c.old]
    if file.workspace.space and (others := [name for _, _, name in outcome.stays.items]):
        warnings.append(
            f"The file does not list {', '.join(others[:20])}{' and more' * bool(others[20:])}. "
            "`apistash export` writes them as files."
        )
    return Tracking(api, [_tracked(file, c, c.old) for c in changes if c.old], warnings)


def _tracked(file: WorkspaceFile, change: ContentChange, item: Json) -> Tracked:
    type, pointed = change.where["type"], change.pointed
    own, is_glob = (pointed.own, pointed.is_glob) if pointed else ({}, False)
    index = file.typed_index(type, change.index)
    entry = Entry(file.path, type, index, own, is_glob, change.spec.exposed)
    source = pointed.source if pointed else None
    return Tracked(change.where, item, change.definition, source, entry)


def _of_pushed(path: Path, space: str | None, account: str | None, split: bool) -> Tracking:
    at, found = open_account(account), find([path], split=split)
    if found.failed and not found.sources:
        raise Failure(f"{found.failed[0]['path']}: {found.failed[0]['reason']}")
    items = []
    for file in output.progress(matched(at, found, space, overwrite=False), "Comparing"):
        if file.old:
            where = {"account": at.slug} | {key: file.old[key] for key in ("type", "space", "name")}
            items.append(Tracked(where, file.old, file.source.definition, file.source, None))
    warnings = [f"{each['path']}: {each['reason']}" for each in found.failed]
    if not items:
        warnings.append(f"Nothing in {path} was pushed. Was it pushed with --space?")
    return Tracking(at.api, items, warnings)
