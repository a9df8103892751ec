"""Stores a value in the vault together with the record that names it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from apistash.models.records.core import Trash, now
from apistash.services.author import Author
from apistash.store.failures import Stale, StoreFailure
from apistash.store.transaction import Transaction

# Far longer than a function may run.
SETTING_TAKES_AT_MOST = timedelta(minutes=5)


@contextmanager
def storing(author: Author, id: str, value: str, replaced: str) -> Iterator[Transaction]:
    """Yields the transaction that the caller must commit, or the value is swept away.

    `replaced` is the ID of the value that this one takes the place of, if any.
    """
    vault, account = author.store.vault, author.account_id
    # The value is recorded as trash before it exists, so no failure can leave it unaccounted for.
    pending = trash_of(account, id).but(not_before=now() + SETTING_TAKES_AT_MOST)
    transaction = author.store.transaction()
    transaction.overwrite(pending)
    transaction.commit(None)
    vault.put(account, id, value)
    transaction = author.begin()
    transaction.discard(pending)
    if replaced:
        transaction.put(trash_of(account, replaced))
    try:
        yield transaction
    except Stale:
        with suppress(StoreFailure):
            vault.delete(account, id)
        raise
    author.sweep()


def trash_of(account: str, id: str) -> Trash:
    return Trash(account=account, id=id, kind="secret")
