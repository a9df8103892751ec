"""Compares the content that a workspace file lists with what the account holds."""

from dataclasses import dataclass, field
from pathlib import Path

from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import DEFINITIONS
from apistash.models.definitions.rule import Rule
from apistash.services.content.models.diff import differences
from apistash_cli.files.read.identify import origin_of
from apistash_cli.files.workspace.entries import Pointed
from apistash_cli.files.workspace.model import Placed
from apistash_cli.files.workspace.outcome import Outcome, key_of
from apistash_cli.files.workspace.reader import WorkspaceFile
from apistash_cli.files.workspace.state import State
from apistash_cli.remote.api import Api, Json


@dataclass
class ContentChange:
    """One entry beside its item. It needs a `content/put` if it is new, differs or is adopted."""

    # Its account, type, space and name.
    where: Json
    # Its place among the file's entries of that type.
    index: int
    spec: Placed
    pointed: Pointed | None
    definition: Definition
    old: Json | None
    # The active version, if that is not what the file gives.
    stored: Definition | None = None
    fields: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    # Whether it takes less of a limit than before.
    shrinks: bool = False

    @property
    def name(self) -> str:
        return f"{self.where['space']}/{self.where['name']}"

    @property
    def blobs(self) -> dict[str, Path]:
        return self.pointed.source.blobs if self.pointed else {}

    def request(self) -> Json:
        request = self.where | {"definition": self.definition.as_json(), "note": "apply"}
        if self.pointed and not self.pointed.source.native:
            # So that to push the same file later makes a version, and no second item.
            request["source"] = origin_of(self.pointed.source.path)
        return request | self.spec.given("exposed")


def content_changes(
    api: Api, file: WorkspaceFile, outcome: Outcome, now: State
) -> list[ContentChange]:
    """What shrinks comes first, since it makes room for the rest."""
    changes = []
    for type in DEFINITIONS:
        for index, spec in enumerate(file.workspace.content(type)):
            if (key := key_of(file.workspace, spec)) not in outcome.listed:
                continue
            where = {"account": file.workspace.account, "type": type, "space": key[1]}
            pointed, old = file.pointed.get((type, index)), now.items.get(key)
            where["name"] = spec.name
            changes.append(ContentChange(where, index, spec, pointed, spec.definition(), old))
            if old:
                _compare(api, changes[-1], old)
    return sorted(changes, key=lambda change: not change.shrinks)


def _compare(api: Api, change: ContentChange, old: Json) -> None:
    if old["digest"] != change.definition.digest():
        found = api.admin("content/get", **change.where)["definition"]
        stored = type(change.definition).parse(found)
        change.stored = stored
        _name_fields(change, stored, change.definition)
    if change.spec.exposed not in (None, old["exposed"]):
        change.fields.append("exposed")


def _name_fields(change: ContentChange, old: Definition, new: Definition) -> None:
    found = differences(old.as_json(), new.as_json())
    change.fields = list(dict.fromkeys(d.component or d.field for d in found)) or ["content"]
    # A component is known by its key, and a file by its path.
    change.removed = [d.old for d in found if d.change == "removed" and d.field in ("key", "path")]
    weights = new.weights()
    change.shrinks = (
        any(weights.get(what, 0) < weight for what, weight in old.weights().items())
        if isinstance(new, Rule)
        else len(new.description.encode()) < len(old.description.encode())
    )
