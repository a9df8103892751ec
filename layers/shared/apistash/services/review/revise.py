"""Makes a proposal's next revision. Each revision is a version that is saved and not served."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from apistash.models.definitions.base import Definition
from apistash.models.kinds import SHARING
from apistash.models.records.core import Head, now
from apistash.models.records.proposal import Person, Proposal
from apistash.models.upstream import Upstream
from apistash.services.author import Author
from apistash.services.review import bounds
from apistash.services.review.opened import Open, without_trial
from apistash.services.versions.commit import commit
from apistash.services.versions.load import version_of
from apistash.services.versions.save import save


@dataclass(frozen=True)
class Change:
    """What somebody proposes for one item."""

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
    # The commit that it comes from. Left out, it is the active version's.
    upstream: Upstream | None = None

    def base_in(self, head: Head) -> int:
        return 0 if self.as_new else head.active

    def settings_in(self, head: Head, earlier: Proposal | None = None) -> dict[str, Any]:
        """Adds its settings to an earlier revision's.

        It leaves out `optional` and `library` where the item has that value already, so that
        publishing cannot undo a change that somebody makes to them meanwhile.
        """
        asked = (earlier.settings if earlier else {}) | self.settings
        return {n: it for n, it in asked.items() if n not in SHARING or it != getattr(head, n)}

    def is_proposed_in(self, author: Author, found: Open) -> bool:
        """Whether publishing this revision would have the same effect as the change."""
        proposal, head = found
        wanted = Open(proposal.but(settings=self.settings_in(head, proposal)), head)
        digest = version_of(author.store, head, proposal.version).digest
        return (
            not proposal.deletes
            and proposal.base == self.base_in(head)
            and digest == self.definition.named(head.name).digest()
            and (wanted.exposes, wanted.sharing) == (found.exposes, found.sharing)
        )

    def upstream_in(self, head: Head | None) -> Upstream | None:
        """The commit to record. A change that is based on no version inherits none."""
        return self.upstream or (head.upstream if head and not self.as_new else None)


def revise(author: Author, earlier: Open, change: Change, writer: Person | None) -> Open:
    """Makes the next revision, which has no approvals and no trial. A merge has no `writer`."""
    proposal, head = earlier
    transaction, definition = author.begin(), change.definition.named(head.name)
    if change.suggested:
        bounds.count_suggested(transaction, author, definition, change.contents)
    marks = {"note": change.note, "held": True, "upstream": change.upstream_in(head)}
    saved = save(transaction, author, head, definition, change.contents, **marks)
    proposal = _next_revision(earlier, writer, change.note).but(
        version=saved.version.number,
        base=change.base_in(head),
        settings=change.settings_in(head, proposal),
        deletes=False,
        purges=False,
    )
    new = without_trial(saved.onto(head), proposal)
    transaction.put(proposal)
    commit(transaction, author, head, new, "revise", proposal=proposal.id, version=new.latest)
    return Open(proposal, new)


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
    commit(transaction, author, head, new, "revise", proposal=proposal.id, deletes=True)
    return Open(proposal, new)


def brought_upstream(author: Author, found: Open) -> Upstream | None:
    """The commit that a proposal brings, if that is not simply the one that it was based on."""
    proposal, head = found
    own = version_of(author.store, head, proposal.version).upstream
    was = own and proposal.base and version_of(author.store, head, proposal.base).upstream
    return None if own == was else own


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
