"""The last step of every change to an item: its head, its usage and its audit entry."""

from pydantic import JsonValue

from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.store.transaction import Transaction


def commit(
    transaction: Transaction,
    author: Author,
    old: Head | None,
    new: Head | None,
    verb: str,
    **details: JsonValue,
) -> None:
    """Commits a change of an item's head, with its usage and its audit entry."""
    head = new or old
    assert head is not None
    usage = transaction.change_head(old, new)
    moved = old and old.space != head.space
    author.use(transaction, usage)
    author.use_in(transaction, head.space, head.usage() if moved else usage)
    target = f"{head.space.label}/{head.name}"
    author.commit(transaction, f"{KINDS[head.type].word}.{verb}", target, head, **details)


def require_bypass(author: Author, space: Space) -> dict[str, JsonValue]:
    """Refuses a direct change in a space with review, unless an admin bypasses that review.

    Returns what the audit entry says of the bypass.
    """
    if not author.account.approvals_in(space):
        return {}
    if not author.bypass:
        raise Refusal("permission_denied", "Changes there are reviewed. Make a proposal.")
    return {"bypassed_review": author.bypass}
