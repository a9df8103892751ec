"""Deletes an item, brings it back, or erases it. The caller has already authorized that."""

from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from apistash.models.kinds import KINDS
from apistash.models.records.core import DeletedItem, Head
from apistash.models.records.proposal import Proposal
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.versions.commit import commit, require_bypass
from apistash.store.transaction import Transaction


def delete(
    author: Author,
    head: Head,
    logged: Mapping[str, JsonValue] | None = None,
    *,
    purge: bool = False,
    proposal: Proposal | None = None,
) -> None:
    """Deletes an item, and closes its proposals. After a purge, the caller must sweep.

    `logged` goes in the audit entry. `proposal` is the published proposal that asked for this.
    """
    transaction, details = author.begin(), dict(logged or {})
    if purge:
        transaction.erase(head)
        details["purged"] = True
    else:
        transaction.keep_deleted(DeletedItem.of(head, author.deletion()))
    without_proposals(transaction, author, head)
    if proposal:
        transaction.overwrite(proposal)
    else:
        details |= require_bypass(author, head.space)
    commit(transaction, author, head, None, "delete", versions=head.latest, **details)


def without_proposals(transaction: Transaction, author: Author, head: Head) -> Head:
    """Closes the open proposals of an item that leaves its space.

    A suggestion whose author could not see the item is rejected instead, because "closed" would
    tell them that the item existed and has been deleted.
    """
    for each in author.store.lists.proposals_on(head):
        was_hidden = each.suggested and not (each.base and head.exposed)
        transaction.discard(each)
        transaction.overwrite(each.ended("rejected" if was_hidden else "closed", head))
    return head.but(proposals={}, trials=[])


def undelete(author: Author, item: DeletedItem, space: Space, **settings: Any) -> Head:
    """Brings a deleted item back under its name. It keeps its ID, so assignments work again."""
    transaction, head = author.begin(), item.head.but(space=space, **settings)
    transaction.forget_deleted(item)
    if not head.migrated:
        transaction.put(author.account.but(migrated=False))
        transaction.migrate_again()
    commit(transaction, author, None, head, "undelete", version=head.active, exposed=head.exposed)
    return head


def purge(author: Author, item: DeletedItem) -> None:
    """Erases a deleted item before its 30 days are up. The caller must sweep."""
    transaction, head = author.begin(), item.head
    transaction.forget_deleted(item)
    transaction.erase(head)
    target = f"{head.space.label}/{head.name}"
    author.commit(transaction, f"{KINDS[head.type].word}.purge", target, head, versions=head.latest)
