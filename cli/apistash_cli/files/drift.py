"""What was changed on the server since a file last gave an item, and how that fits the file."""

from dataclasses import dataclass

from apistash import Json
from apistash.analysis.merge import merge
from apistash.models.definitions.base import Definition
from apistash.operations import ops
from apistash_cli.files.desired import Desired, stored_key
from apistash_cli.files.folder_merge import has_all
from apistash_cli.files.state import State
from apistash_cli.remote.api import Api
from apistash_cli.system import output


@dataclass(frozen=True)
class Drift:
    """`content/drift`'s answer. With no `base`, no file is known to have given the item."""

    base: int
    definition: Json | None
    edits: list[Json]

    @classmethod
    def of(cls, api: Api, where: Json, in_file: Definition, *, pushed: bool = False) -> "Drift":
        return cls(**api.admin(ops.content.drift(digest=in_file.digest(), pushed=pushed, **where)))

    def is_in(self, in_file: Json, stored: Json) -> bool:
        """Whether the file holds every change that was made on the server."""
        if self.definition is None:
            return False
        both = merge(self.definition, in_file, stored)
        return not both.clashes and both.value == in_file


def undone_by(now: State, item: Desired, stored: Definition | None, *, pushed: bool) -> list[Json]:
    """The changes on the server that to store an item would undo, since its file lacks them.

    `stored` is the active version, if that differs.
    """
    if (old := item.old) is None:
        return []
    renames = (
        [{"renamed": old["name"]}] if item.is_renamed and old["source_name"] == item.name else []
    )
    if stored is None:
        return renames
    drift = Drift.of(now.api, where := now.where(stored_key(old)), item.definition, pushed=pushed)
    if not drift.edits or drift.is_in(item.definition.as_json(), stored.as_json()):
        return renames
    if item.source and item.blobs and drift.definition and not now.only_plans:
        # A folder's definition has only its files' digests, so their lines are compared here.
        sides = (drift.base, drift.definition), (old["version"], stored.as_json())
        if has_all(now.api, where, item.source, sides):
            return renames
    return renames + drift.edits


def told(edit: Json) -> str:
    """Who made one change, and when."""
    if "renamed" in edit:
        return f"somebody renamed it to {edit['renamed']}; give it that name in the file"
    who = edit["who"]
    what = "rolled it back to" if edit["rollback"] else "saved"
    note = f": {edit['note']}" if edit["note"] else ""
    return f"{who} {what} version {edit['version']} at {output.when(edit['at'])}{note}"
