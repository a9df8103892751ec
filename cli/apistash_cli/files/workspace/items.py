"""Plans the requests for a file's content: what they overwrite, and which become proposals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from apistash_cli.commands.content.save_options import Saving
from apistash_cli.files.pull.skills import has_all
from apistash_cli.files.workspace.change import Change, put
from apistash_cli.files.workspace.content import ContentChange
from apistash_cli.files.workspace.differences import texts_of
from apistash_cli.files.workspace.drift import Drift
from apistash_cli.files.workspace.outcome import Outcome
from apistash_cli.files.workspace.state import State
from apistash_cli.remote.api import Api, Json, Refused


@dataclass
class Items:
    api: Api
    outcome: Outcome
    now: State
    saving: Saving
    with_texts: bool
    # Changes that an open proposal holds already, and so are not made again.
    waiting: list[Change] = field(default_factory=list)
    # Requests that only record that the file has caught up with the server, as after `pull`.
    records: list[Change] = field(default_factory=list)

    def changes(self, content: list[ContentChange]) -> Iterator[Change]:
        for each in content:
            kind, old = each.where["type"][:-1], each.old
            request = each.request() | self._marks()
            owned = old and {"managed": self.outcome.owns(old)}
            for change in put(kind, each.name, "content/put", request, owned, each.fields):
                yield from self._saved(each, change)
            is_settled = old and owned and owned["managed"] and not each.fields
            if old and is_settled and old.get("applied") not in (None, old["digest"]):
                request |= {"expected_version": old["version"]}
                self.records.append(Change("adopt", kind, each.name, "content/put", request))

    def _marks(self) -> Json:
        return {"managed": True} | ({"in_space_file": True} if self.outcome.workspace.space else {})

    def _saved(self, each: ContentChange, change: Change) -> Iterator[Change]:
        if each.old and each.stored is None:
            yield change
            return
        proposes = self._proposes(each.where["space"])
        change = replace(change, removed=each.removed, blobs=each.blobs, proposes=proposes)
        if self.with_texts:
            change = replace(change, differences=texts_of(self.api, each))
        if proposes and each.old and each.stored and not self.outcome.owns(each.old):
            # At once, or the other file could prune the item while its proposal waits.
            request = each.where | self._marks() | {"definition": each.stored.as_json()}
            request["expected_version"] = each.old["version"]
            yield Change("adopt", change.kind, change.name, "content/put", request)
        if proposes and (id := self._proposal_of(each)):
            self.waiting.append(replace(change, proposal=id))
        else:
            version = each.old["version"] if each.old else 0
            yield replace(change, overwrites=self._overwritten(each), compared_with=version)

    def _overwritten(self, each: ContentChange) -> list[Json]:
        """The changes that were made on the server, unless the file holds them too."""
        if not (each.old and each.stored):
            return []
        try:
            drift = Drift.of(self.api, each.where, each.definition)
        except Refused as refused:
            if refused.code != "method_not_found":  # a server from before this was recorded
                raise
            return []
        stored = each.stored.as_json()
        if drift.is_in(each.definition.as_json(), stored):
            return []
        if each.blobs and each.pointed and drift.definition and not self.now.caller["plans"]:
            # A Skill's definition has only its files' digests, so their lines are compared here.
            sides = (drift.base, drift.definition), (each.old["version"], stored)
            return [] if has_all(self.api, each.where, each.pointed.source, sides) else drift.edits
        return drift.edits

    def _proposes(self, space: str) -> bool:
        """Only an admin's key publishes where there is review. An agent could run a login."""
        caller = self.now.caller
        is_reviewed = caller["role"] == "member" or caller.get("login") == "command"
        needs_to = space in self.now.review and is_reviewed and not self.saving.bypass
        return needs_to or self.saving.propose

    @cached_property
    def _open(self) -> dict[tuple[str, ...], list[str]]:
        """The IDs of the proposals that could be published as they are, by item."""
        file, found = self.outcome.workspace, dict[tuple[str, ...], list[str]]()
        if not self.now.caller["plans"]:
            for each in self.api.pages("proposals/list", account=file.account, space=file.space):
                if not each["outdated"]:
                    found.setdefault(_key(each), []).append(each["id"])
        return found

    def _proposal_of(self, each: ContentChange) -> str | None:
        """An open proposal of exactly what the file gives, whoever made it."""
        for id in self._open.get(_key(each.where), ()):
            detail = self.api.admin("proposals/get", account=each.where["account"], proposal=id)
            if detail["definition"] == each.definition.as_json():
                return id
        return None


def _key(item: Json) -> tuple[str, ...]:
    return item["type"], item["space"], item["name"]
