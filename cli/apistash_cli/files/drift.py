"""What was changed on the server that a file has not got."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal

from apistash import Json
from apistash.analysis.lineage import last_had
from apistash.analysis.merge import merge
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.operations import AdminRequest, ops
from apistash_cli.files.desired import Desired, stored_key
from apistash_cli.files.drafts import Drafts
from apistash_cli.files.folder_merge import Stored, pull_folder
from apistash_cli.files.state import State
from apistash_cli.system import git, output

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
    item: Desired
    _definitions: dict[int, Json] = field(default_factory=dict)

    def drift(self) -> Drift:
        """The version that the file started from, and the edits since that it lacks.

        The server knows the last version that came from any file. This file may be older.
        """
        drift = Drift(**self.now.read(question(self.now, self.where, self.item)))
        if self.item.upstream:  # no person edits that file
            return drift
        for earlier, later in self._missed(drift.lineage):
            base, definition = self._version(earlier)
            edits = [*drift.edits, later["edit"]]
            drift = replace(drift, base=base, definition=definition, edits=edits)
        return drift

    def fit(self, before: Stored, after: Stored) -> Fit:
        """How the file stands to what changed between two versions."""
        both = merge(before[1], in_file := self.item.definition.as_json(), after[1])
        is_folder = isinstance(self.item.definition, Folder) and not self.now.only_plans
        if both.clashes and is_folder and (source := self.item.source) and source.folder:
            # A folder's definition has only its files' digests, so their lines are compared here.
            api, drafts = self.now.api, Drafts()
            if pull_folder(api, self.where, source, (before, after), drafts, overwrite=False):
                return "clashes"
            return "lacks" if drafts.changed() else "has"
        return "lacks" if both.value != in_file else "clashes" if both.clashes else "has"

    def _missed(self, lineage: list[Json]) -> Iterator[tuple[Json, Json]]:
        """Each change that the file was written without, as two versions. Newest first.

        It looks back to a version that the file is known to come from. That the file has one
        change says nothing of earlier ones: every old copy "has" a change that undoes another.
        """
        item, versions = self.item, [each["digest"] for each in reversed(lineage)]
        here = self.now.seen.of(self.where, item.written_at)
        was_here = False
        for later, earlier in pairwise(lineage):
            if later["digest"] == earlier["digest"]:
                continue
            was_here = was_here or later["digest"] == last_had(versions, here)
            if later["own"] and (was_here or not here or self._is_fresh_clone(versions)):
                return
            if later["digest"] == (committed := last_had(versions, item.in_git)):
                return
            # A workspace file is often applied from a clone with no history, after git merged it.
            may_rewrite = was_here or (item.workspace and not committed)
            # Not "lacks", even if it was here once, since a switch of branch can take it away.
            fine = ("has", "clashes") if may_rewrite else ("has",)
            # Later versions may have undone the change, so the newest is compared too.
            fits = (self.fit(self._version(earlier), self._version(v)) for v in (later, lineage[0]))
            if not any(each in fine for each in fits):
                yield earlier, later

    def _is_fresh_clone(self, versions: list[str]) -> bool:
        """Whether the file is as committed, and no earlier commit shows it to be behind.

        So is a job's. Its machine's record may be of another run, with other runners' in between.
        """
        history = self.item.in_git
        return history[-1:] == [self.item.definition.digest()] and not last_had(
            versions, history[:-1]
        )

    def _version(self, step: Json) -> Stored:
        if (number := step["edit"]["version"]) not in self._definitions:
            found = self.now.read(ops.content.get(version=number, **self.where))
            self._definitions[number] = found["definition"]
        return number, self._definitions[number]


def question(now: State, where: Json, item: Desired) -> AdminRequest[Any]:
    """A plan-only key cannot read old versions, so it has the server compare the file's commits.

    A shallow clone's are left out, since a commit that undoes a change would look like an old one.
    """
    file, history = item.workspace, list[str]()
    if now.only_plans and file and not item.upstream:
        history = [] if git.is_shallow(file.parent.absolute()) else item.in_git
    digest = item.definition.digest()
    return ops.content.drift(digest=digest, pushed=not file, lineage=True, history=history, **where)


def undone_by(now: State, item: Desired, stored: Definition | None) -> list[Json]:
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
    both = Comparison(now, now.where(stored_key(old)), item)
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
