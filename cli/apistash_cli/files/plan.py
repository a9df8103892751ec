"""The planner: compares desired items with the server's, and works out the requests.

Every command that stores files comes through here, so each check is made in one place.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from apistash import Json
from apistash.access.library import require_sharable
from apistash.analysis.credentials import require_none, texts_of
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.rule import Rule
from apistash.models.errors import Place, Refusal
from apistash.models.kinds import KINDS
from apistash.models.space import Space
from apistash.operations import MAX_BATCH, AdminRequest, ops
from apistash.services.content.models.drift import FROM_A_COPY
from apistash.services.versions.diff import differences
from apistash_cli.files import drift
from apistash_cli.files.change import Action, Change
from apistash_cli.files.desired import Desired, ItemKey, stored_key
from apistash_cli.files.differences import changed_files, stored_files, texts_that_change
from apistash_cli.files.read.source import MAX_FILE_BYTES
from apistash_cli.files.state import State
from apistash_cli.remote.folder_files import Unreadable
from apistash_cli.remote.review import Saving
from apistash_cli.system import output
from apistash_cli.system.disk import read_bytes


@dataclass
class Plan:
    now: State
    # All that the files give, whether it changes or not.
    items: list[Desired]
    changes: list[Change] = field(default_factory=list)
    # Changes that an open proposal holds already, and so are not made again.
    waiting: list[Change] = field(default_factory=list)
    # Requests that only note which file gives an item, or that it has caught up, as after `pull`.
    records: list[Change] = field(default_factory=list)
    # The items that cannot be stored, each with the cause.
    refused: dict[Desired, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def drifted(self) -> list[Change]:
        return [change for change in self.changes if change.overwrites]

    def remember(self, done: list[Change]) -> None:
        """Notes on this machine the text of each file that the server now has."""
        unsent = {change.item for change in set(self.changes) - set(done)} | set(self.refused)
        for item in self.items:
            if item not in unsent and not item.upstream:
                digest = item.definition.digest()
                self.now.seen.add(self.now.where(item.key), item.written_at, digest)
        self.now.seen.save()


@dataclass
class Planner:
    now: State
    # It goes in each version's note.
    command: Literal["apply", "push", "upload"]
    saving: Saving = field(default_factory=Saving)
    # For a workspace file: the flag of the items that it owns, `managed` or `in_space_file`.
    owner: str = ""
    with_texts: bool = False

    def plan(self, items: list[Desired], pruned: Iterable[Json] = ()) -> Plan:
        """Plans matched items. Changes that make room in the account's limits come first."""
        plan, growing = Plan(self.now, items), list[Change]()
        for old in pruned:
            self._delete(old, plan)
        for index, item in enumerate(output.progress(items, "Comparing")):
            if index % MAX_BATCH == 0:
                self.now.read_ahead(list(self._reads(items[index : index + MAX_BATCH])))
            try:
                stored = self.now.definition(item.old) if item.old and item.differs else None
                first = plan.changes if stored and _shrinks(stored, item.definition) else growing
                first += self._save(item, stored, plan)
            except (Refusal, Unreadable) as problem:
                plan.refused[item] = str(problem)
        plan.changes += growing
        return plan

    def _reads(self, items: list[Desired]) -> Iterator[AdminRequest[Any]]:
        """What comparing these items is sure to ask the server."""
        for item in items:
            if item.old and item.differs:
                yield self.now.active(item.old)
                where = self.now.where(stored_key(item.old))
                yield drift.question(self.now, where, item)

    def _delete(self, old: Json, plan: Plan) -> None:
        key = stored_key(old)
        request: Json = self.now.where(key) | {
            "id": old["id"],
            "managed": True,
            "note": self.command,
        }
        request |= self.saving.asked
        change = Change(
            "delete", KINDS[key[0]].word, "/".join(key[1:]), ops.content.delete(**request)
        )
        change.proposes = self._proposes(old["space"])
        if change.proposes:
            change.proposal = next((p["id"] for p in self._open(key) if p["deletes"]), None)
        (plan.waiting if change.proposal else plan.changes).append(change)

    def _save(self, item: Desired, stored: Definition | None, plan: Plan) -> list[Change]:
        """The changes that store one item. `stored` is its active version, if that differs."""
        is_news = bool(item.upstream and item.upstream.is_news_to(item.stored_upstream))
        if stored and self.owner and _is_only_changed_here(item) and not is_news:
            plan.warnings.append(
                f"{item.label} was changed since it came from upstream, and stays so."
            )
            return []
        old, is_new_text = item.old, item.old is None or stored is not None or is_news
        require_sharable(item.type, Space.labelled(item.space), item.sharing)
        change = self._put(item, "create" if old is None else "update", item.definition)
        if is_new_text:
            self._refuse_credentials(item, stored)
            change.blobs = _new_blobs(item, stored)
            change.proposes = self._proposes(item.space)
            if self.with_texts:
                change.differences = texts_that_change(self.now, item, stored)
        if old is None:
            return self._unless_proposed(change, plan)
        if stored:
            _describe(change, item, stored)
        elif is_news:
            change.fields.append("upstream")
        if item.exposed not in (None, old["exposed"]):
            change.fields.append("exposed")
        change.fields += (name for name, is_on in item.sharing.items() if is_on != old[name])
        is_adopted = bool(self.owner and not old[self.owner])
        if item.is_renamed:
            change.action, change.was = "rename", old["name"]
            change.rename = self._rename(item, old)
        elif not change.fields:
            change.action = "adopt"
            if not is_adopted:
                plan.records += [change] if self._is_behind(item, old) else []
                return []
        changes = self._unless_proposed(change, plan)
        if changes:
            change.overwrites = drift.undone_by(self.now, item, stored)
        if stored and change.proposes and is_adopted:
            # At once, or the other file could prune the item while its proposal waits.
            changes.insert(0, adoption := self._put(item, "adopt", stored))
            for setting in ("exposed", "upstream", *item.sharing):
                adoption.request.fields.pop(setting, None)
        return changes

    def _put(self, item: Desired, action: Action, definition: Definition) -> Change:
        """A change that the server refuses if the item has changed since it was compared."""
        request = self.now.where(item.key) | self._file_of(item) | self.saving.asked
        note = FROM_A_COPY if self.command == "push" and _is_copy(item) else self.command
        request |= {"definition": definition.as_json(), "note": note} | item.sharing
        request["expected_version"] = item.old["version"] if item.old else 0
        if item.exposed is not None:
            request["exposed"] = item.exposed
        if item.upstream:
            request["upstream"] = item.upstream.model_dump()
        if self.owner:
            request |= {"managed": True, self.owner: True}
        return Change(action, item.word, item.label, ops.content.put(**request), item=item)

    def _rename(self, item: Desired, old: Json) -> Json:
        known = {"id": old["id"], "expected_version": old["version"], "new_name": item.key[2]}
        return self.now.where(stored_key(old)) | known | self._file_of(item)

    def _file_of(self, item: Desired) -> Json:
        """The fields by which the item remembers its file. An exported copy is not that file."""
        is_original = item.origin and not _is_copy(item)
        return {"source_name": item.name} | ({"source": item.origin} if is_original else {})

    def _is_behind(self, item: Desired, old: Json) -> bool:
        """Whether an item that equals its file remembers another text, place or name of it."""
        if item.has_moved_from(old["source"]):
            return True
        if self.owner:
            return old["applied"] not in ("", old["digest"])
        return bool(old["source"] == item.origin and old["source_digest"] != old["digest"])

    def _refuse_credentials(self, item: Desired, stored: Definition | None) -> None:
        """Refuses a new credential before it is sent, and before the run's first write."""

        def new() -> Iterator[tuple[Place, str]]:
            yield from texts_of(changed_files(item, stored))
            yield from texts_of(item.definition.as_json())

        def known() -> Iterator[tuple[Place, str]]:
            if stored:
                yield from texts_of(stored.as_json())
                yield from texts_of(stored_files(self.now, item, stored))

        try:
            require_none(new(), known())
        except Refusal:
            if item.source and not item.blobs:  # its file's line says more than a field's
                require_none(texts_of(read_bytes(item.source.path, MAX_FILE_BYTES)), known())
            raise

    def _proposes(self, space: str) -> bool:
        """Whether a change to this space becomes a proposal.

        An admin key's `apply` skips review. A login's does not, since an agent could run it.
        """
        caller = self.now.caller
        is_trusted = self.owner and caller["role"] != "member" and caller["login"] != "command"
        return self.saving.propose or (
            not (is_trusted or self.saving.bypass) and space in self.now.review
        )

    def _unless_proposed(self, change: Change, plan: Plan) -> list[Change]:
        """The change, unless anybody's open proposal holds exactly what the file gives."""
        if change.proposes and change.item and not change.rename:
            for each in self._open(change.item.key):
                found = self.now.api.admin(
                    ops.proposals.get(account=self.now.slug, proposal=each["id"])
                )
                if (
                    not each["deletes"]
                    and found["definition"] == change.request.fields["definition"]
                ):
                    change.proposal = each["id"]
                    plan.waiting.append(change)
                    return []
        return [change]

    def _open(self, key: ItemKey) -> list[Json]:
        return [each for each in self._proposals if stored_key(each) == key]

    @cached_property
    def _proposals(self) -> list[Json]:
        """The open proposals that could be published as they are."""
        if self.now.only_plans or not self.now.exists:
            return []
        found = self.now.api.pages(ops.proposals.list(account=self.now.slug))
        return [each for each in found if not each["outdated"]]


def _new_blobs(item: Desired, stored: Definition | None) -> dict[str, Path | bytes]:
    """Those of a folder's files that its active version lacks."""
    held = (stored or item.definition).file_sizes() if item.old else {}
    return {sha: item.blobs[sha] for sha in item.definition.file_sizes() if sha not in held}


def _is_copy(item: Desired) -> bool:
    """Whether its file is an export of an item that another file gives."""
    if not (item.source and item.source.native and item.old and (origin := item.old["source"])):
        return False
    return not (item.came_from(origin) or item.has_moved_from(origin))


def _is_only_changed_here(item: Desired) -> bool:
    """Whether its entry gives just what upstream has, and its stored version has more than that.

    No file of the workspace could hold that change, so it is no drift.
    """
    if not (item.upstream and item.old) or item.is_renamed:
        return False
    settings = item.sharing | ({} if item.exposed is None else {"exposed": item.exposed})
    is_plain = item.definition.digest() == item.upstream.digest
    is_set = all(item.old[name] == value for name, value in settings.items())
    return is_plain and is_set and item.old["applied"] not in ("", item.old["digest"])


def _describe(change: Change, item: Desired, stored: Definition) -> None:
    found = differences(stored.as_json(), item.definition.as_json())
    change.fields = list(dict.fromkeys(d.component or d.field for d in found)) or ["content"]
    # A component is known by its key, and a file by its path.
    change.removed = [d.old for d in found if d.change == "removed" and d.field in ("key", "path")]
    # If the item remembers no name of its file, it was stored when files were read otherwise.
    if item.source and item.source.reread and item.old and not item.old["source_name"]:
        change.reason = item.source.reread
        change.request.fields["note"] = f"{change.request.fields['note']}: {change.reason}"[:500]
    is_plain = item.source and not (item.source.native or item.source.unsplit)
    if is_plain and _conditional(stored) > _conditional(item.definition):
        change.warnings.append("It loses conditional components. Was it made with --split?")


def _conditional(definition: Definition) -> int:
    parts = definition.components if isinstance(definition, Agent) else []
    return sum(part.load_when is not None for part in parts)


def _shrinks(old: Definition, new: Definition) -> bool:
    """Whether it takes less of a limit than before."""
    if isinstance(new, Rule):
        return any(new.weights().get(what, 0) < weight for what, weight in old.weights().items())
    return len(new.description.encode()) < len(old.description.encode())
