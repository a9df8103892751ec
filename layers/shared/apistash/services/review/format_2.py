"""Turns the versions that format 2 left waiting for a person into proposals.

The migration does that for every item. Whatever needs one of those proposals sooner makes it then.
"""

import hashlib

from apistash.models.kinds import KINDS
from apistash.models.records.core import Account, Head
from apistash.models.records.proposal import Person
from apistash.services.review.propose import first_revision
from apistash.services.versions.load import version_of
from apistash.store.store import Store
from apistash.store.transaction import Transaction


def with_its_proposal(transaction: Transaction, store: Store, head: Head) -> Head:
    """Adds the proposal to a transaction, and returns the head that must be written with it."""
    if not head.left_waiting:
        return head
    version = version_of(store, head, head.left_waiting)
    members = (each.space for each in store.lists.members(head.space.account))
    name = next((each.name for each in members if each.id == version.by), version.author)
    proposal = first_revision(head, Person(id=version.by, name=name), version.note, {}).but(
        # So that every copy of the data gives it the same ID.
        thread=hashlib.sha256(f"{head.id} {version.number}".encode()).hexdigest()[:8],
        version=version.number,
        base=version.based_on,
        by_model=True,
        at=version.at,
    )
    transaction.put(proposal)
    return head.but(left_waiting=0, proposals=head.proposals | {proposal.thread: version.by})


def convert(store: Store, head: Head) -> Head:
    """Makes one item's proposal, and returns its head as that is stored afterwards."""
    if not head.left_waiting:
        return head
    transaction = store.transaction()
    transaction.change_head(head, with_its_proposal(transaction, store, head))
    transaction.commit(None)
    return store.read(lambda snapshot: snapshot.in_place_of(head)) or head


def convert_all(store: Store, account: Account) -> None:
    """Converts an account's items, but not during a restore, which checks what it has written."""
    if account.migrated or store.read(lambda snapshot: snapshot.restore()):
        return
    types = [type for type, kind in KINDS.items() if kind.unreviewed_change == "is proposed"]
    heads = [h for t in types for h in store.lists.heads(account.tenant.id, t) if h.left_waiting]
    existing = store.lists.existing(head.space for head in heads)
    for head in heads:
        if head.space.id in existing:
            convert(store, head)
