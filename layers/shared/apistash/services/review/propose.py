"""Makes proposals and their revisions. Each revision is a version that is saved and not served."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from apistash.access import review
from apistash.access.principals import Principal
from apistash.models.definitions.base import Definition
from apistash.models.kinds import SHARING, ContentType
from apistash.models.records.core import Head, now
from apistash.models.records.proposal import Person, Proposal
from apistash.models.space import Space
from apistash.models.upstream import Upstream
from apistash.services.author import Author
from apistash.services.review import bounds
from apistash.services.versions import edits
from apistash.services.versions.load import version_of
from apistash.services.versions.save import save
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot


class Open(NamedTuple):
    """A proposal and its item's head, as they were at one moment."""

    proposal: Proposal
    head: Head

    @property
    def outdated(self) -> bool:
        return self.proposal.base != self.head.active

    @property
    def sharing(self) -> dict[str, bool]:
        """Those of `optional` and `library` that publishing it would change."""
        asked = {name: bool(on) for name, on in self.proposal.settings.items() if name in SHARING}
        return {name: on for name, on in asked.items() if on != getattr(self.head, name)}


@dataclass(frozen=True)
class Change:
    definition: Definition
    note: str = ""
    # A folder's files that were not staged.
    contents: Sequence[bytes] = ()
    # Fields of the head, to set when it is published.
    settings: dict[str, Any] = field(default_factory=dict)
    # Its writer has no right to write there.
    suggested: bool = False
    # Its writer takes the item for a new one, so it is based on no version even if one is active.
    as_new: bool = False
    # Left out, it is that of the active version.
    upstream: Upstream | None = None

    def base_in(self, head: Head) -> int:
        return 0 if self.as_new else head.active

    def upstream_in(self, head: Head | None) -> Upstream | None:
        """One that is based on no version takes nothing from the head, which may be hidden."""
        return self.upstream or (head.upstream if head and not self.as_new else None)


def own_proposal(snapshot: Snapshot, principal: Principal, head: Head | None) -> Open | None:
    """The open proposal that this person began on an item. Their next save revises it."""
    for thread, began_by in head.proposals.items() if head else ():
        if head and began_by == principal.person:
            found = snapshot.proposal(head.space.account, thread)
            return Open(found, head) if found else None
    return None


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
        proposal = earlier.proposal
        same = (
            version_of(author.store, earlier.head, proposal.version).digest == definition.digest()
        )
        if same and proposal.base == change.base_in(earlier.head) and not proposal.deletes:
            return earlier, False
        if revising and not change.upstream:
            change = replace(change, upstream=brought_upstream(author, revising))
        return revise(author, earlier, change, person), True
    transaction = author.begin()
    bounds.require_room(transaction, author, head, suggested=change.suggested)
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
    proposal = first_revision(new, person, change.note, change.settings)
    proposal = proposal.but(
        base=change.base_in(new),
        by_model=not (author.in_person or change.suggested),
        suggested=change.suggested,
    )
    new = new.but(proposals=new.proposals | {proposal.thread: person.id})
    transaction.put(proposal)
    edits.commit(
        transaction, author, head, new, "propose", proposal=proposal.id, version=new.latest
    )
    return Open(proposal, new), True


def revise(author: Author, earlier: Open, change: Change, writer: Person | None) -> Open:
    """Makes the next revision, which has no approvals and no trial. A merge has no `writer`."""
    proposal, head = earlier
    transaction, definition = author.begin(), change.definition.named(head.name)
    marks = {"note": change.note, "held": True, "upstream": change.upstream_in(head)}
    saved = save(transaction, author, head, definition, change.contents, **marks)
    proposal = _next_revision(earlier, writer, change.note).but(
        version=saved.version.number,
        base=change.base_in(head),
        settings=proposal.settings | change.settings,
        deletes=False,
        purges=False,
    )
    new = without_trial(saved.onto(head), proposal)
    transaction.put(proposal)
    edits.commit(transaction, author, head, new, "revise", proposal=proposal.id, version=new.latest)
    return Open(proposal, new)


def brought_upstream(author: Author, found: Open) -> Upstream | None:
    """The commit that a proposal brings, if that is not simply the one that it was based on."""
    proposal, head = found
    own = version_of(author.store, head, proposal.version).upstream
    was = own and proposal.base and version_of(author.store, head, proposal.base).upstream
    return None if own == was else own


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
    edits.commit(transaction, author, head, new, "propose", proposal=proposal.id, deletes=True)
    return Open(proposal, new), True


def revise_to_deletion(
    author: Author, earlier: Open, writer: Person | None, note: str, *, purge: bool
) -> Open:
    """Makes the next revision, which deletes the item as it is now."""
    head = earlier.head
    proposal = _next_revision(earlier, writer, note).but(
        version=head.active, settings={}, deletes=True, purges=purge
    )
    transaction, new = author.begin(), without_trial(head, proposal)
    transaction.put(proposal)
    edits.commit(transaction, author, head, new, "revise", proposal=proposal.id, deletes=True)
    return Open(proposal, new)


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
    new = edits.without_proposals(transaction, author, saved.onto(head)).but(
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
    edits.commit(transaction, author, head, new, "move", was=was, proposal=proposal.id)
    return Open(proposal, new)


def without_trial(head: Head, proposal: Proposal) -> Head:
    return head.but(trials=[trial for trial in head.trials if trial.thread != proposal.thread])


def _next_revision(earlier: Open, writer: Person | None, note: str) -> Proposal:
    proposal = earlier.proposal
    is_new_author = writer and all(each.id != writer.id for each in proposal.authors)
    return proposal.but(
        revisions=proposal.revisions + 1,
        base=earlier.head.active,
        note=note or proposal.note,
        authors=[*proposal.authors, writer] if is_new_author else proposal.authors,
        approvals=[],
        at=now(),
    )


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
