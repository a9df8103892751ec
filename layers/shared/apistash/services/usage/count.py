"""The usage function's work: counts calls, stops a Connection that runs away, and folds."""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from apistash.access import pace
from apistash.models.records.core import Stop, now
from apistash.models.records.usage_log import Logged, Use
from apistash.store.failures import until_settled
from apistash.store.store import Store

STOPPED_FOR = timedelta(seconds=60)
# Calls that are reported later than this are counted, but no longer stop anybody.
RECENT_SECONDS = 300


def count(store: Store, lines: Sequence[Logged]) -> dict[str, object]:
    """Returns what to log."""
    counted = store.intake.take(lines)
    recent: dict[str, list[Use]] = defaultdict(list)
    for line in lines:
        if line.paced and line.use.caller.limit and _age(line.use) < RECENT_SECONDS:
            recent[line.use.caller.connection].append(line.use)
    stopped = [id for id, uses in recent.items() if _stop_if_too_fast(store, id, uses)]
    return {"lines": len(lines), "counted": counted, "stopped": stopped}


def _stop_if_too_fast(store: Store, connection_id: str, uses: list[Use]) -> bool:
    """Batches come in any order, so this looks a minute to either side of these calls."""
    first, last = min(uses, key=lambda use: use.at), max(uses, key=lambda use: use.at)
    calls = store.intake.calls(connection_id, first.at - 59, last.at + 59)
    near = {at: n for at, n in calls.items() if int(first.at) - 59 <= at <= int(last.at) + 59}
    if not (limit := last.caller.limit) or pace.busiest_minute(near) <= limit:
        return False
    until = now() + STOPPED_FOR
    stop = Stop(connection_id=connection_id, limit=limit, until=until, through=last.at)
    return until_settled(lambda: store.intake.stop(stop))


def _age(use: Use) -> float:
    return now().timestamp() - use.at


def fold(store: Store, seconds: float) -> bool:
    """Folds every account's inbox into its sheets. Returns whether it finished in time."""
    deadline = time.monotonic() + seconds
    accounts = list(store.ledger.waiting())
    random.shuffle(accounts)  # so that none is always the one for which the time runs out
    while accounts and time.monotonic() < deadline:
        account = accounts.pop(0)
        if until_settled(partial(store.ledger.fold, account)):
            accounts.append(account)
    return not accounts
