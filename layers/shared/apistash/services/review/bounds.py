"""How many proposals there can be. Suggestions are bounded apart, so they crowd out no other."""

from dataclasses import replace

from apistash.models.errors import Refusal
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.services.author import Author
from apistash.store.failures import Stale
from apistash.store.transaction import Transaction

MAX_PER_ITEM = 8
SUGGESTIONS_PER_ITEM = 12
SUGGESTIONS_PER_PERSON = 20
REVISIONS_OF_A_SUGGESTION = 50


def require_room(
    transaction: Transaction, author: Author, head: Head | None, *, suggested: bool
) -> None:
    """For a new proposal. `head` is None for a new item."""
    others = author.store.lists.proposals_on(head) if head else []
    most = SUGGESTIONS_PER_ITEM if suggested else MAX_PER_ITEM
    if sum(each.suggested == suggested for each in others) >= most:
        told = f"It has {most} open proposals. One must be published, rejected or withdrawn."
        raise Refusal("capacity_exceeded", told)
    if suggested:
        _require_room_for_person(transaction, author)


def _require_room_for_person(transaction: Transaction, author: Author) -> None:
    """Rewrites the header of their private space, so that two at once cannot both be the last."""
    own = author.person
    assert own is not None
    if (header := author.store.read(lambda snapshot: snapshot.header(own))) is None:
        raise Stale
    transaction.put(header)
    proposals = author.store.lists.proposals(author.account_id)
    if sum(p.suggested and p.authors[0].id == own.id for p in proposals) >= SUGGESTIONS_PER_PERSON:
        raise Refusal(
            "limit_exceeded",
            f"You have {SUGGESTIONS_PER_PERSON} open proposals. Withdraw one, or wait for an "
            "answer. `apistash proposals list` shows them.",
        )


def require_revisable(suggestion: Proposal) -> None:
    if suggestion.revisions >= REVISIONS_OF_A_SUGGESTION:
        told = f"It has {suggestion.revisions} revisions. Withdraw it, and propose the change anew."
        raise Refusal("limit_exceeded", told)


def as_suggester(author: Author) -> Author:
    """The author with part of the plan: half of a space's proposals, and 90% of all else.

    An agent can suggest, so nothing in what this author saves runs on a laptop unapproved.
    """
    limits = {what: most - most // 10 for what, most in author.account.limits.items()}
    limits["proposals"] = author.account.limits["proposals"] // 2
    return replace(author, account=author.account.but(limits=limits), in_person=False)
