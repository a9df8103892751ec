"""The sweep. It runs on a schedule, when the local server starts, and as an admin operation."""

import time

from apistash.models.records.core import Account
from apistash.services.admin import models as m
from apistash.services.admin.session import AdminSession
from apistash.services.author import SWEEP_SECONDS
from apistash.services.upkeep import lapsed
from apistash.services.upkeep.migrate import migrate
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


def sweep(session: AdminSession, _: m.Nothing) -> m.Deleted:
    if session.member:  # only to finish a deletion: the rest of upkeep reads the whole account
        return m.Deleted(swept=session.store.sweep(session.account_id, SWEEP_SECONDS))
    return m.Deleted(swept=tidy(session.store, session.account, SWEEP_SECONDS))
