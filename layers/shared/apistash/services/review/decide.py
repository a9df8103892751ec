"""Comments on, approves, publishes or ends an open proposal. The caller has authorized that."""

from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from apistash.access import review
from apistash.analysis.credentials import require_none, texts_of
from apistash.models.definitions.by_type import model_of
from apistash.models.errors import Refusal
from apistash.models.records.core import Head, now
from apistash.models.records.proposal import Comment, Ending, Person, Proposal
from apistash.services.author import Author
from apistash.services.review.opened import Open, without_trial
from apistash.services.review.revise import Change, brought_upstream, revise, revise_to_deletion
from apistash.services.versions import edits, removal
from apistash.services.versions.commit import commit
from apistash.services.versions.load import definition_of, version_of
from apistash.services.versions.merge import Combined, combine
from apistash.store.store import Store
from apistash.store.transaction import Transaction

MAX_COMMENT_BYTES = 64_000
# Authors and those in a trial get less, so that the reviewers have room to answer.
MAX_FOR_NON_REVIEWERS = 48_000


def comment(author: Author, found: Open, by: Person, text: str, *, reviews: bool) -> Open:
    room = MAX_COMMENT_BYTES if reviews else MAX_FOR_NON_REVIEWERS
    return record(author, found, _with_comment(found.proposal, by, text, room), "comment")


def approve(author: Author, found: Open, by: Person, text: str | None) -> Open:
    """Approves this revision. It does not publish it."""
    proposal = _with_approval(_with_comment(found.proposal, by, text), by)
    return record(author, found, proposal, "approve")


def approve_and_publish(author: Author, found: Open, by: Person) -> Open:
    """Approves and publishes in one write. If more approvals are needed, it only approves."""
    proposal = _with_approval(found.proposal, by)
    if review.is_approved(author.account, proposal):
        return publish(author, Open(proposal, found.head))
    return record(author, found, proposal, "approve")


def end(author: Author, found: Open, ending: Ending, by: Person, text: str | None) -> Open:
    """Rejects or withdraws a proposal. A new item is erased when its last proposal ends."""
    transaction = author.begin()
    proposal, head = _close(
        transaction, Open(_with_comment(found.proposal, by, text), found.head), ending
    )
    if gone := head.is_draft and not head.proposals:
        transaction.erase(head)
    verb = "reject" if ending == "rejected" else "withdraw"
    commit(transaction, author, found.head, None if gone else head, verb, proposal=proposal.id)
    if gone:
        author.sweep()
    return Open(proposal, head)


def publish(author: Author, found: Open) -> Open:
    """Makes its version the active one, or deletes its item. It must not be outdated."""
    approvers = review.approvers(author.account, found.proposal)
    details: dict[str, JsonValue] = {"approved_by": [each.name for each in approvers]}
    details |= {"bypassed_review": author.bypass} if author.bypass else {}
    details |= {"proposal": found.proposal.id}
    if found.proposal.deletes:
        return _delete(author, found, details)
    transaction = author.begin()
    proposal, head = _close(transaction, found, "published")
    version = version_of(author.store, head, proposal.version).but(held=False, vetted=True)
    transaction.put(version)
    settings = proposal.settings | _exposure(author, found)
    head = edits.serving(transaction, author, head, version, head.name).but(**settings)
    details |= {"version": head.active, "was": found.head.active}
    commit(transaction, author, found.head, head, "publish", **details)
    return Open(proposal, head)


def _delete(author: Author, found: Open, details: dict[str, JsonValue]) -> Open:
    proposal = found.proposal.ended("published", found.head)
    removal.delete(author, found.head, details, purge=proposal.purges, proposal=proposal)
    if proposal.purges:
        author.sweep()
    return Open(proposal, found.head)


def merged(store: Store, found: Open) -> Combined:
    """An outdated proposal's changes, made to the version that is active now."""
    proposal, head = found
    base = definition_of(store, head, proposal.base) if proposal.base else None
    ours, theirs = (definition_of(store, head, n) for n in (proposal.version, head.active))
    return combine(base, ours, theirs, lambda file: store.files.read(head.id, [file])[0])


def is_live(found: Open, result: Combined) -> bool:
    """Whether the active version already has all that this merged proposal would change."""
    head = found.head
    if result.clashes or found.exposes != head.exposed or found.sharing:
        return False
    try:
        return model_of(head.type).parse(result.value).named(head.name).digest() == head.digest
    except Refusal:  # the two changes are valid only apart
        return False


def bring_up_to_date(author: Author, found: Open) -> Open:
    """Makes the merge a new revision, to be approved again. If it is live already, ends it."""
    if found.proposal.deletes:
        return revise_to_deletion(author, found, None, "", purge=found.proposal.purges)
    result, active = merged(author.store, found), found.head.active
    if result.clashes:
        places = ", ".join(" ".join(clash.place) for clash in result.clashes[:10])
        raise Refusal(
            "version_conflict",
            f"Version {active} is active now, and also changed: {places}. "
            "An author must save the change again, on that version.",
            current_version=active,
        )
    if is_live(found, result):
        assert author.principal is not None
        why = f"Version {active} has this change already, so nothing is left to publish."
        return end(author, found, "withdrawn", review.person_of(author.principal), why)
    definition = model_of(found.head.type).parse(result.value)
    # Merging is not reading, so it does not let a version's scripts run.
    vetted = version_of(author.store, found.head, found.proposal.version).vetted
    upstream = brought_upstream(author, found)
    change = Change(definition, found.proposal.note, result.contents, upstream=upstream)
    return revise(replace(author, in_person=vetted), found, change, None)


def _exposure(author: Author, found: Open) -> dict[str, Any]:
    """The exposure that publishing gives the item. A member cannot expose what an admin hid."""
    proposal, head = found
    by_member = author.principal is not None and author.principal.role == "member"
    wanted = proposal.settings.get("exposed", True if head.is_draft else None)
    hidden_by_admin = not (head.is_draft or head.exposed or head.open_to_expose)
    if wanted is None or (by_member and hidden_by_admin):
        return {"exposed": head.exposed}
    return {"exposed": wanted, "unreviewed_author": "", "open_to_expose": by_member and not wanted}


def _with_approval(proposal: Proposal, by: Person) -> Proposal:
    is_given = any(each.id == by.id for each in proposal.approvals)
    return proposal if is_given else proposal.but(approvals=[*proposal.approvals, by])


def _with_comment(
    proposal: Proposal, by: Person, text: str | None, room: int = MAX_COMMENT_BYTES
) -> Proposal:
    last = proposal.comments[-1] if proposal.comments else None
    repeated = last and (last.author, last.text, last.on_revision) == (
        by.name,
        text,
        proposal.revisions,
    )
    if text is None or repeated:
        return proposal
    require_none(texts_of(text, ("comment",)), ())
    new = Comment(author=by.name, at=now(), on_revision=proposal.revisions, text=text)
    comments = [*proposal.comments, new]
    if sum(len(each.as_bytes()) for each in comments) > room:
        raise Refusal("limit_exceeded", f"A proposal's comments can take {room // 1000} KB in all.")
    return proposal.but(comments=comments)


def record(author: Author, found: Open, proposal: Proposal, verb: str) -> Open:
    """Saves a change that touches only the proposal, with its audit entry."""
    if proposal != found.proposal:
        transaction = author.begin()
        transaction.put(proposal)
        commit(transaction, author, found.head, found.head, verb, proposal=proposal.id)
    return Open(proposal, found.head)


def _close(transaction: Transaction, found: Open, ending: Ending) -> tuple[Proposal, Head]:
    proposal, head = found
    transaction.delete(proposal)
    transaction.overwrite(closed := proposal.ended(ending, head))
    others = {thread: by for thread, by in head.proposals.items() if thread != proposal.thread}
    return closed, without_trial(head, proposal).but(proposals=others)
