"""How fast a Connection may call, and when it is stopped for going faster. See docs/usage.md."""

import math
from collections.abc import Mapping
from datetime import datetime

from apistash.models.errors import Refusal
from apistash.models.records.core import Connection, Stop

SIGN_IN_CALLS_PER_MINUTE = 6_000


def limit_of(connection: Connection) -> int | None:
    """Its calls per minute. A key has no limit until one is set."""
    return connection.calls_per_minute or (SIGN_IN_CALLS_PER_MINUTE if connection.client else None)


def busiest_minute(calls: Mapping[int, int]) -> int:
    """The most calls in any 60 seconds, given the number in each second."""
    return max((sum(calls.get(end - ago, 0) for ago in range(60)) for end in calls), default=0)


def holds(stop: Stop, limit: int | None, now: datetime) -> bool:
    """Raising or removing the limit lifts a stop at once."""
    return limit is not None and limit <= stop.limit and now < stop.until


def require_not_stopped(stop: Stop | None, limit: int, now: datetime) -> None:
    if stop and holds(stop, limit, now):
        seconds = math.ceil((stop.until - now).total_seconds())
        raise Refusal(
            "rate_limited",
            f"This Connection made over {stop.limit:,} calls in a minute. "
            f"Try again in {seconds} s.",
            retry_after=seconds,
        )
