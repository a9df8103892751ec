"""One planned request, and the ways to make one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from apistash_cli.remote.api import Json

Action = Literal["create", "update", "adopt", "delete"]


@dataclass(frozen=True)
class Change:
    """One request. `adopt` changes nothing but that `--prune` may later remove the thing."""

    action: Action
    kind: str
    name: str
    operation: str
    request: Json
    fields: list[str] = field(default_factory=list)
    # Those of `fields` that are components or files, and go.
    removed: list[str] = field(default_factory=list)
    # A Skill's files by SHA-256, which are sent before the request.
    blobs: dict[str, Path] = field(default_factory=dict)
    # The text that changes, if that was asked for.
    differences: list[Json] = field(default_factory=list)
    # The edits on the server that it undoes, and the version that it was compared with.
    overwrites: list[Json] = field(default_factory=list)
    compared_with: int | None = None
    # Whether it is expected to become a proposal.
    proposes: bool = False
    # Set once it has become a proposal, and so has changed nothing that is served.
    proposal: str | None = None

    def as_json(self) -> Json:
        told = {"action": self.action, "kind": self.kind, "name": self.name, "fields": self.fields}
        more = ("removed", "overwrites", "differences", "proposes", "proposal")
        return told | {name: value for name in more if (value := getattr(self, name))}

    def guarded(self) -> "Change":
        """The same, but refused if its item has changed since it was compared."""
        if self.compared_with is None:
            return self
        return replace(self, request=self.request | {"expected_version": self.compared_with})


def put(
    kind: str, name: str, operation: str, request: Json, old: Json | None, fields: list[str]
) -> Iterator[Change]:
    """The change, if any, that makes a thing as the file says and marks it as the file's."""
    if old is None or fields or not old["managed"]:
        action: Action = "create" if old is None else "update" if fields else "adopt"
        yield Change(action, kind, name, operation, request | {"managed": True}, fields)
