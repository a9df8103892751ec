"""Finds a proposal by its ID, for those who have a part in it. To others it does not exist."""

from apistash.access import review
from apistash.access.review import Part
from apistash.models.errors import Refusal
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.services.admin.session import AdminSession, no_such
from apistash.services.review.opened import Open
from apistash.store.snapshot import Snapshot


def find(session: AdminSession, id: str) -> tuple[Proposal, Head | None]:
    """The latest revision of a proposal, open or closed, and its item unless that has gone."""
    account, thread = session.account_id, id.partition("-")[0]

    def view(snapshot: Snapshot) -> tuple[Proposal, Head | None]:
        found = snapshot.proposal(account, thread) or snapshot.proposal(
            account, thread, closed=True
        )
        if found and snapshot.header(found.space):
            head = snapshot.head_by_id(account, found.item_id, drafts=True)
            if review.part_of(session.principal, found, head):
                return found, head
        raise no_such("proposal", id)

    return session.store.read(view)


def seen_open(session: AdminSession, id: str) -> tuple[Open, Part | None]:
    """Refuses unless exactly this revision is open. Also returns the caller's part in it."""
    proposal, head = find(session, id)
    if proposal.ending or head is None:
        raise Refusal("version_conflict", f"It has been {proposal.ending or 'closed'}.")
    if proposal.id != id:
        raise Refusal("version_conflict", f"It has been revised. Read {proposal.id} first.")
    return Open(proposal, head), review.part_of(session.principal, proposal, head)


def open_proposal(session: AdminSession, id: str) -> Open:
    """Like `seen_open`, for a step that only its reviewers and authors take."""
    found, part = seen_open(session, id)
    if part not in ("reviewer", "author"):
        raise left_to_reviewers()
    return found


def shows_text(proposal: Proposal, part: Part | None) -> bool:
    """Whether this person may read the proposed text.

    A revision that is based on a version holds that version's text, which an offerer may not see.
    """
    return part != "offerer" or not (proposal.base or proposal.ending)


def left_to_reviewers() -> Refusal:
    return Refusal("permission_denied", "Only its reviewers can do that. You can comment on it.")
