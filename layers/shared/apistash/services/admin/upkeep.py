"""The sweep that runs by itself: on a schedule, and when the local server starts."""

import time

from apistash.models.records.core import Account
from apistash.services.admin import lapsed
from apistash.services.migration.migrate import migrate
from apistash.store.store import Store


def tidy(store: Store, account: Account | None, seconds: float, *, scheduled: bool = False) -> bool:
    """Sweeps one account or all. In any time left, it migrates and removes what has lapsed.

    Returns whether all the remains of deletions are gone, and all is migrated.
    """
    deadline = time.monotonic() + seconds
    expired = account is not None or store.expire(seconds / 2)
    swept = store.sweep(account.tenant.id if account else None, deadline - time.monotonic())
    if not (expired and swept):
        return False
    store.sweep_uploads(account.tenant.id if account else None, deadline)
    if store.read(lambda snapshot: snapshot.restore()):
        return True  # a restore compares what it finds with what it wrote
    if not migrate(store, account, deadline):
        return False
    if scheduled:
        lapsed.remove_some(store, deadline)
    else:
        lapsed.remove_all(store, account, deadline)
    return True
