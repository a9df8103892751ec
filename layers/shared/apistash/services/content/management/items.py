"""Writing one item through a management tool, with the checks in docs/access.md."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from apistash.access import review, rules
from apistash.access.rules import Caller
from apistash.models.errors import Refusal, restore_unfinished, unauthenticated
from apistash.models.fields import NOUNS
from apistash.models.kinds import ContentType
from apistash.models.records.core import Action, Head
from apistash.models.records.proposal import Proposal
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.call import Call
from apistash.services.content.management.arguments import Compose, by_field
from apistash.services.content.management.source import in_any_team, space_of
from apistash.services.content.models import management as m
from apistash.services.review import decide
from apistash.services.review.opened import own_proposal
from apistash.services.review.propose import propose, propose_deletion
from apistash.services.review.revise import Change
from apistash.services.versions import edits, removal
from apistash.services.versions.load import not_found, version_of
from apistash.store.snapshot import Snapshot
from apistash.store.store import Store


@dataclass(frozen=True)
class Target:
    """The place of a write that the caller is granted, and what is there now."""

    caller: Caller
    author: Author
    space: Space
    head: Head | None
    other: Head | None

    def exposure(self, exposed: bool) -> dict[str, object]:
        """The head's settings after a save. If it is left unexposed, it waits for review."""
        hidden_by_admin = self.head and not (self.head.exposed or self.head.open_to_expose)
        return {
            "exposed": exposed,
            "unreviewed_author": "" if exposed else self.author.actor,
            "open_to_expose": not (exposed or hidden_by_admin),
        }


class Wrote(NamedTuple):
    caller: Caller
    head: Head
    # Set if the change is only proposed.
    proposal: Proposal | None = None
    # Whether its space has review.
    reviewed: bool = False


def write(
    call: Call,
    type: ContentType,
    where: m.Addressed,
    expected: int | None,
    note: str,
    compose: Compose = by_field,
) -> Wrote:
    """Creates an item or, given its `expected` version, updates it.

    `where` is the tool's arguments, so it holds the definition's fields too.
    """
    target = _target(call, "create" if expected is None else "update", type, where)
    caller, author, head = target.caller, target.author, target.head
    if expected is None:
        edits.require_free(head)
    else:
        edits.require_version(_existing(target, type), expected)
    if author.account.approvals_in(target.space) or (head and rules.must_propose(head)):
        return _propose(target, type, where, note, compose)
    definition, contents = compose(call.store, type, where, head)
    if head and definition.digest() == head.digest:
        return Wrote(caller, head)
    exposed = (
        rules.stays_exposed(caller, head) if head else rules.starts_exposed(type, target.space)
    )
    saving: dict[str, Any] = target.exposure(exposed) | {"contents": contents}
    if head:
        return Wrote(caller, edits.revise(author, head, definition, note, **saving))
    place = (target.space, type, where.where()[1])
    return Wrote(caller, edits.create(author, *place, definition, note, **saving))


def _propose(
    target: Target, type: ContentType, where: m.Addressed, note: str, compose: Compose
) -> Wrote:
    """Proposes the change. It builds on the caller's open proposal, so that one is not lost."""
    caller, author, head, store = target.caller, target.author, target.head, target.author.store
    review.require_proposer(caller, author.account, target.space)
    own, start = store.read(lambda snapshot: own_proposal(snapshot, caller, head)), head
    if own and own.outdated and not decide.merged(store, own).clashes:
        own = decide.bring_up_to_date(author, own)
        head = start = own.head
        own = None if own.proposal.ending else own
    if head and own and not own.outdated:
        version = version_of(store, head, own.proposal.version)
        start = head.but(**version.content(), active=version.number)
    definition, contents = compose(store, type, where, start)
    if head and definition.digest() == head.digest:
        if own and not (own.outdated or own.proposal.deletes):  # it has undone its own change
            decide.end(author, own, "withdrawn", review.person_of(caller), None)
        return Wrote(caller, head)
    place = (target.space, type, where.where()[1])
    found, _ = propose(author, caller, place, Change(definition, note, contents), head)
    return Wrote(
        caller, found.head, found.proposal, bool(author.account.approvals_in(target.space))
    )


def activate(call: Call, type: ContentType, arguments: m.Activate) -> Head:
    target = _target(call, "update", type, arguments)
    head = _existing(target, type)
    exposure = target.exposure(rules.stays_exposed(target.caller, head))
    return edits.activate(target.author, head, arguments.version, **exposure)


def rename(call: Call, type: ContentType, arguments: m.Rename) -> Head:
    name = arguments.new_name.rpartition("/")[2]
    target = _target(call, "update", type, arguments, also=name)
    if target.author.account.approvals_in(target.space):
        told = "Changes there are reviewed. Ask a maintainer to rename it."
        raise Refusal("permission_denied", told)
    return edits.rename(target.author, _removable(target, type), name, target.other)


def delete(call: Call, type: ContentType, where: m.Addressed) -> Wrote:
    target = _target(call, "delete", type, where)
    caller, author, head = target.caller, target.author, _removable(target, type)
    if author.account.approvals_in(target.space):
        return Wrote(caller, head, propose_deletion(author, caller, head)[0].proposal, True)
    removal.delete(author, head)
    return Wrote(caller, head)


def _target(
    call: Call, action: Action, type: ContentType, where: m.Addressed, also: str | None = None
) -> Target:
    def view(snapshot: Snapshot, caller: Caller) -> Target:
        account = snapshot.account(caller.tenant.slug)
        space = space_of(snapshot, caller, action, type, where)
        if space is None and in_any_team(caller, action, type, where):
            raise Refusal("not_found", "There is no such team.")
        if space is None or not rules.granted(caller, action, type, space):
            raise Refusal(
                "permission_denied", f"This Connection may not {action} {NOUNS[type]}s there."
            )
        head = snapshot.head(space, type, where.where()[1])
        other = snapshot.head(space, type, also, drafts=True) if also else None
        if account is None:
            raise unauthenticated()
        if snapshot.restore():
            raise restore_unfinished()
        return Target(
            caller,
            Author.of(Store.over(call.store), account, caller, in_person=False),
            space,
            head,
            other,
        )

    return call.read(view)


def _existing(target: Target, type: ContentType) -> Head:
    if target.head is None:
        raise not_found(type)
    return target.head


def _removable(target: Target, type: ContentType) -> Head:
    if not rules.may_rename_or_delete(target.caller, head := _existing(target, type)):
        raise Refusal(
            "permission_denied", f"Only an admin renames or deletes an unexposed {NOUNS[type]}."
        )
    return head
