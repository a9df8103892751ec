"""The sweep that runs by itself: on a schedule, and when the local server starts."""

import random
import time

from apistash.models.records.core import Account
from apistash.services.admin import lapsed
from apistash.store.mending import mend
from apistash.store.store import Store


def tidy(store: Store, account: Account | None, seconds: float, *, scheduled: bool = False) -> bool:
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
    if scheduled:
        lapsed.remove_some(store, deadline)
    else:
        lapsed.remove_all(store, account, deadline)
    accounts = [account] if account else list(store.lists.accounts())
    random.shuffle(accounts)  # so that none is always the one for which the time runs out
    for each in accounts:
        for _ in mend(store, each.tenant.slug):
            if time.monotonic() > deadline:
                return True
    return True
