"""Makes a proposal. If the person has an open one for the item, it revises that instead."""

import secrets
from dataclasses import replace
from typing import Any

from apistash.access import review
from apistash.access.principals import Principal
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head, now
from apistash.models.records.proposal import Person, Proposal
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.review import bounds
from apistash.services.review.opened import Open, own_proposal
from apistash.services.review.revise import Change, brought_upstream, revise, revise_to_deletion
from apistash.services.versions import edits, removal
from apistash.services.versions.commit import commit
from apistash.services.versions.save import save
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot


def propose(
    author: Author,
    principal: Principal,
    place: tuple[Space, ContentType, str],
    change: Change,
    seen: Head | None,
    revising: Open | None = None,
) -> tuple[Open, bool]:
    """Proposes an item or a change to one, as a revision of the person's own proposal if any.

    `seen` is the head on which the change was based, or None for a new item. Also returns whether
    anything was saved: the same change twice is one revision.
    """
    space, type, name = place
    review.require_proposer(principal, author.account, space)
    change.definition.check_name(name)

    def view(snapshot: Snapshot) -> tuple[Head | None, Open | None]:
        head = snapshot.head(space, type, name, drafts=True)
        return head, own_proposal(snapshot, principal, head)

    head, own = author.store.read(view)
    # A revision saved since `seen` would be overwritten by a change that was made without it.
    if (head.active if head else 0) != (seen.active if seen else 0) or (
        head and seen and head.latest != seen.latest
    ):
        raise Stale
    person, definition = review.person_of(principal), change.definition.named(name)
    if earlier := revising or own:
        if change.is_proposed_in(author, earlier):
            return earlier, False
        if revising and not change.upstream:
            change = replace(change, upstream=brought_upstream(author, revising))
        return revise(author, earlier, change, person), True
    transaction = author.begin()
    bounds.require_room(transaction, author, head, suggested=change.suggested)
    if change.suggested:
        bounds.count_suggested(transaction, author, definition, change.contents)
    saved = save(
        transaction,
        author,
        head or (space, name),
        definition,
        change.contents,
        note=change.note,
        held=True,
        upstream=change.upstream_in(head),
    )
    new = saved.onto(head) if head else saved.as_draft(space, type, name)
    proposal = first_revision(new, person, change.note, change.settings_in(new))
    proposal = proposal.but(
        base=change.base_in(new),
        by_model=not (author.in_person or change.suggested),
        suggested=change.suggested,
    )
    new = new.but(proposals=new.proposals | {proposal.thread: person.id})
    transaction.put(proposal)
    commit(transaction, author, head, new, "propose", proposal=proposal.id, version=new.latest)
    return Open(proposal, new), True


def propose_deletion(
    author: Author, principal: Principal, head: Head, note: str = "", *, purge: bool = False
) -> tuple[Open, bool]:
    """Proposes to delete an item, as a revision of the person's own proposal if any.

    Also returns whether anything was saved: the same deletion twice is one revision.
    """
    review.require_proposer(principal, author.account, head.space)
    person = review.person_of(principal)
    if own := author.store.read(lambda snapshot: own_proposal(snapshot, principal, head)):
        if own.proposal.deletes and own.proposal.purges == purge and not own.outdated:
            return own, False
        return revise_to_deletion(author, own, person, note, purge=purge), True
    bounds.require_room(transaction := author.begin(), author, head, suggested=False)
    proposal = first_revision(head, person, note, {})
    proposal = proposal.but(version=head.active, deletes=True, purges=purge)
    new = head.but(proposals=head.proposals | {proposal.thread: person.id})
    transaction.put(proposal)
    commit(transaction, author, head, new, "propose", proposal=proposal.id, deletes=True)
    return Open(proposal, new), True


def hand_to_review(author: Author, head: Head, space: Space, name: str, owner: Person) -> Open:
    """Moves a private item to a space that has review. It arrives as its owner's proposal."""
    transaction = author.begin()
    definition, contents = edits.under_name(author, head, head.active, name)
    saved = save(
        transaction,
        author,
        head.but(name=name),
        definition,
        contents,
        note=f"From {owner.name}",
        held=True,
    )
    new = removal.without_proposals(transaction, author, saved.onto(head)).but(
        space=space,
        name=name,
        active=0,
        first_live=saved.version.number,
        exposed=False,
        unreviewed_author="",
        managed=False,
        in_space_file=False,
        weights={},
    )
    proposal = first_revision(new, owner, saved.version.note, {"exposed": head.exposed})
    transaction.put(proposal)
    new = new.but(proposals={proposal.thread: owner.id})
    was = f"{head.space.label}/{head.name}"
    commit(transaction, author, head, new, "move", was=was, proposal=proposal.id)
    return Open(proposal, new)


def first_revision(head: Head, person: Person, note: str, settings: dict[str, Any]) -> Proposal:
    return Proposal(
        thread=secrets.token_hex(4),
        revisions=1,
        item_id=head.id,
        type=head.type,
        space=head.space,
        name=head.name,
        version=head.latest,
        base=head.active,
        note=note,
        settings=settings,
        authors=[person],
        at=now(),
    )
