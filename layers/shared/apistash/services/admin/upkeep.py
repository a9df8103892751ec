"""The sweep that runs by itself: on a schedule, and when the local server starts."""

import random
import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain

from apistash.models.records.core import Account, now
from apistash.services.people.sign_out import remove_lapsed
from apistash.store.mending import mend
from apistash.store.store import Store

CLOSED_PROPOSALS_STAY = timedelta(days=90)


def tidy(store: Store, account: Account | None, seconds: float) -> bool:
    """Sweeps one account or all. In any time left, it mends sums and removes what has lapsed.

    Returns whether all the remains of deletions are gone.
    """
    deadline = time.monotonic() + seconds
    expired = account is not None or store.expire(seconds / 2)
    if not (
        store.sweep(account.tenant.id if account else None, deadline - time.monotonic()) and expired
    ):
        return False
    store.files.sweep(account.tenant.id if account else None, deadline)
    if store.read(lambda snapshot: snapshot.restore()):
        return True  # a restore compares what it finds with what it wrote
    accounts = [account] if account else list(store.lists.accounts())
    random.shuffle(accounts)  # so that none is always the one for which the time runs out
    for each in accounts:
        closed = _forget_closed_proposals(store, each.tenant.id)
        for _ in chain(remove_lapsed(store, each), mend(store, each.tenant.slug), closed):
            if time.monotonic() > deadline:
                return True
    return True


def _forget_closed_proposals(store: Store, account: str) -> Iterator[None]:
    for proposal in store.lists.proposals(account, closed=True):
        if now() - proposal.at > CLOSED_PROPOSALS_STAY:
            transaction = store.transaction()
            transaction.discard(proposal)
            transaction.commit(None)
        yield
