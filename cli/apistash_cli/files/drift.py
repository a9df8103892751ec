"""What was changed on the server that a file has not got."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from apistash import Json
from apistash.analysis.merge import merge
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.operations import AdminRequest, ops
from apistash_cli.files import seen
from apistash_cli.files.desired import Desired, stored_key
from apistash_cli.files.drafts import Drafts
from apistash_cli.files.folder_merge import Stored, pull_folder
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.system import output

# How a file stands to a change. It `clashes` if it has a third text where the change is.
Fit = Literal["has", "lacks", "clashes"]


@dataclass(frozen=True)
class Drift:
    """`content/drift`'s answer. With no `base`, no file is known to have given the item."""

    base: int
    definition: Json | None
    edits: list[Json]
    lineage: list[Json]


@dataclass
class Comparison:
    """A stored item, and what a file gives for it."""

    now: State
    where: Json
    in_file: Definition
    source: Source | None
    # False for a workspace file's item.
    pushed: bool
    _definitions: dict[int, Json] = field(default_factory=dict)

    def drift(self) -> Drift:
        """The version that the file started from, and the edits since.

        The server knows the last version that came from any file. This file may be older.
        """
        drift = Drift(**self.now.read(question(self.where, self.in_file, pushed=self.pushed)))
        if self.source and self.source.upstream:  # no person edits that file
            return drift
        for later, earlier in pairwise(drift.lineage):
            if later["digest"] == earlier["digest"]:
                continue
            if not self._has_missed(earlier, later):
                break
            base, definition = self._version(earlier)
            edits = [*drift.edits, later["edit"]]
            drift = replace(drift, base=base, definition=definition, edits=edits)
        return drift

    def fit(self, before: Stored, after: Stored) -> Fit:
        """How the file stands to what changed between two versions."""
        both = merge(before[1], in_file := self.in_file.as_json(), after[1])
        is_folder = isinstance(self.in_file, Folder) and not self.now.only_plans
        if both.clashes and is_folder and self.source and self.source.folder:
            # A folder's definition has only its files' digests, so their lines are compared here.
            api, drafts = self.now.api, Drafts()
            if pull_folder(api, self.where, self.source, (before, after), drafts, overwrite=False):
                return "clashes"
            return "lacks" if drafts.changed() else "has"
        return "lacks" if both.value != in_file else "clashes" if both.clashes else "has"

    def _has_missed(self, earlier: Json, later: Json) -> bool:
        """Whether the file was written without the later of two versions."""
        here = self.now.seen.of(self.where, self.source.path if self.source else None)
        had_it_here = _has_had(here, earlier, later)
        # With no record here, as in CI, one's own last version is taken to be from this file.
        if later["own"] and (had_it_here or not here):
            return False
        fit = self.fit(self._version(earlier), self._version(later))
        if fit == "has" or _has_had(self._in_git, earlier, later):
            return False
        if fit == "lacks":  # even if it was here once, since a switch of branch can take it away
            return True
        # A workspace file is often applied from a clone with no history, after git has merged it.
        return not had_it_here and (self.pushed or earlier["digest"] in self._in_git)

    @cached_property
    def _in_git(self) -> list[str]:
        return seen.in_git(self.source, self.in_file) if self.source else []

    def _version(self, step: Json) -> Stored:
        if (number := step["edit"]["version"]) not in self._definitions:
            found = self.now.read(ops.content.get(version=number, **self.where))
            self._definitions[number] = found["definition"]
        return number, self._definitions[number]


def question(where: Json, in_file: Definition, *, pushed: bool) -> AdminRequest[Any]:
    return ops.content.drift(digest=in_file.digest(), pushed=pushed, **where)


def _has_had(digests: list[str], earlier: Json, later: Json) -> bool:
    """`digests` are oldest first. The order counts, since a version can bring back an old text."""
    start = digests.index(earlier["digest"]) if earlier["digest"] in digests else 0
    return later["digest"] in digests[start:]


def undone_by(now: State, item: Desired, stored: Definition | None, *, pushed: bool) -> list[Json]:
    """The changes on the server that storing an item would undo, since its file lacks them.

    `stored` is the active version, if that differs.
    """
    if (old := item.old) is None:
        return []
    renames = (
        [{"renamed": old["name"]}] if item.is_renamed and old["source_name"] == item.name else []
    )
    if stored is None:
        return renames
    both = Comparison(now, now.where(stored_key(old)), item.definition, item.source, pushed)
    drift, active = both.drift(), (old["version"], stored.as_json())
    base = (drift.base, drift.definition) if drift.edits and drift.definition else None
    return renames if base and both.fit(base, active) == "has" else renames + drift.edits


def told(edit: Json) -> str:
    """Who made one change, and when."""
    if "renamed" in edit:
        return f"somebody renamed it to {edit['renamed']}; give it that name in the file"
    who = edit["who"]
    what = "rolled it back to" if edit["rollback"] else "saved"
    note = f": {edit['note']}" if edit["note"] else ""
    return f"{who} {what} version {edit['version']} at {output.when(edit['at'])}{note}"
