"""The limits on proposals. Suggestions have their own, so that they cannot crowd out the others."""

from collections.abc import Sequence
from dataclasses import replace

from apistash.models.definitions.base import Definition
from apistash.models.errors import Refusal
from apistash.models.plan import private_share
from apistash.models.records.core import VERSION_BYTES, Head, Header, now
from apistash.models.records.proposal import Proposal
from apistash.services.author import Author
from apistash.store.transaction import Transaction

MAX_PER_ITEM = 8
SUGGESTIONS_PER_ITEM = 12
SUGGESTIONS_PER_PERSON = 20
REVISIONS_OF_A_SUGGESTION = 50


def require_room(
    transaction: Transaction, author: Author, head: Head | None, *, suggested: bool
) -> None:
    """Refuses a proposal if its item or its author has too many. A new item has no `head`."""
    others = author.store.lists.proposals_on(head) if head else []
    most = SUGGESTIONS_PER_ITEM if suggested else MAX_PER_ITEM
    if sum(each.suggested == suggested for each in others) >= most:
        told = f"It has {most} open proposals. One must be published, rejected or withdrawn."
        raise Refusal("capacity_exceeded", told)
    if suggested:
        _require_room_for_person(transaction, author)


def _require_room_for_person(transaction: Transaction, author: Author) -> None:
    """Refuses a person who has too many open suggestions.

    It rewrites the header of their private space, so that of two requests at once only one commits.
    """
    transaction.put(header := _own_header(author))
    suggestions = (p for p in author.store.lists.proposals(author.account_id) if p.suggested)
    if sum(each.authors[0].id == header.space.id for each in suggestions) >= SUGGESTIONS_PER_PERSON:
        raise Refusal(
            "limit_exceeded",
            f"You have {SUGGESTIONS_PER_PERSON} open proposals. Withdraw one, or wait for an "
            "answer. `apistash proposals list` shows them.",
        )


def count_suggested(
    transaction: Transaction, author: Author, definition: Definition, contents: Sequence[bytes]
) -> None:
    """Counts one revision against the bytes that its author may suggest in a year.

    An item's history keeps rejected and withdrawn versions too, so a limit on open suggestions
    does not bound storage. This counts what was sent, because what it adds to a hidden item would
    tell what that item holds.
    """
    size = VERSION_BYTES + sum(map(len, (*definition.texts(), *contents)))
    most = private_share("stored_bytes", author.account.limits["stored_bytes"])
    header, counter = _own_header(author), f"suggested_in_{now().year}"
    if (used := header.counts.get(counter, 0)) + size > most:
        raise Refusal(
            "limit_exceeded",
            f"Your proposals can take {most:,} bytes in a year, and have taken {used:,}. This one "
            f"takes {size:,}. Ask a maintainer to make the change.",
        )
    transaction.count_in(header.space, counter, size, most)


def _own_header(author: Author) -> Header:
    assert author.person is not None
    return author.header_of(author.person)


def require_revisable(suggestion: Proposal) -> None:
    if suggestion.revisions >= REVISIONS_OF_A_SUGGESTION:
        told = f"It has {suggestion.revisions} revisions. Withdraw it, and propose the change anew."
        raise Refusal("limit_exceeded", told)


def as_suggester(author: Author) -> Author:
    """Limits an author to half of a space's proposals, and to 90% of what the account may hold.

    An agent can suggest, so nothing in what this author saves runs on a laptop unapproved.
    """
    limits = {what: most - most // 10 for what, most in author.account.limits.items()}
    limits["proposals"] = author.account.limits["proposals"] // 2
    return replace(author, account=author.account.but(limits=limits), in_person=False)
