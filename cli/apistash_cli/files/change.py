"""One planned request, with what is known of it before and after it is made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from apistash import Json
from apistash.operations import AdminRequest
from apistash_cli.files.desired import Desired
from apistash_cli.remote.api import Api

Action = Literal["create", "update", "rename", "adopt", "delete"]

_SHOWN_IF_SET = (
    *("was", "reason", "removed", "overwrites", "breaks", "differences"),
    *("proposes", "proposal"),
)


@dataclass(eq=False)
class Change:
    """The action `adopt` only marks a thing as the file's, so that `--prune` may remove it."""

    action: Action
    kind: str
    name: str
    request: AdminRequest[Any]
    fields: list[str] = field(default_factory=list)
    # Those of `fields` that are components or files, and go.
    removed: list[str] = field(default_factory=list)
    # For content that is saved.
    item: Desired | None = None
    # The files of a folder that are yet to be sent, by SHA-256.
    blobs: Mapping[str, Path | bytes] = field(default_factory=dict)
    # The request that renames its item first, while that is yet to be sent, and the old name.
    rename: Json | None = None
    was: str = ""
    # Why a file that has not changed gives a new version.
    reason: str = ""
    # The text that changes, if that was asked for.
    differences: list[Json] = field(default_factory=list)
    # The edits on the server that it undoes.
    overwrites: list[Json] = field(default_factory=list)
    # Its consequences, as the `impact` operation gives them.
    breaks: list[Json] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # Whether it is expected to become a proposal.
    proposes: bool = False
    # What must follow it.
    then: Callable[[Api], object] | None = None
    # Known once it is made. With a proposal, nothing that is served has changed.
    proposal: str | None = None
    version: int = 0
    files_sent: int = 0

    def as_json(self) -> Json:
        told = {"action": self.action, "kind": self.kind, "name": self.name, "fields": self.fields}
        return told | {name: value for name in _SHOWN_IF_SET if (value := getattr(self, name))}
