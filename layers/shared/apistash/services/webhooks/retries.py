"""What a receiver's answer means: for the messages that it was sent, and for the next try. Pure."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from apistash.models.records.webhook import MESSAGES_STAY, Attempt, Message, Outbox

FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(minutes=15)
LONGEST_ASKED_WAIT = timedelta(hours=1)
ATTEMPTS_KEPT = 10
# These statuses refuse one message. Any other failure holds up the whole queue.
_REFUSED = (400, 413, 422)
_GONE = 410


class Answer(NamedTuple):
    # Empty if it was accepted.
    problem: str
    status: int = 0
    # The seconds that its Retry-After header asked for.
    retry_after: int = 0


def after(
    outbox: Outbox, sent: Sequence[Message], answer: Answer, now: datetime
) -> tuple[Outbox, list[Message]]:
    """The outbox after one request, and those of its messages that stay in the queue."""
    first = sent[0]
    attempt = Attempt(message=first.id, type=first.entry.action, at=now, problem=answer.problem)
    if first.is_test:
        outbox = outbox.but(tests=[attempt, *outbox.tests][:ATTEMPTS_KEPT])
    if not answer.problem:
        return outbox.recovered().but(delivered_at=now), []
    outbox = outbox.but(
        failures=[attempt, *outbox.failures][:ATTEMPTS_KEPT],
        failing_since=outbox.failing_since or now,
    )
    if first.is_test:
        return outbox, []
    if answer.status in _REFUSED:
        later = now + _wait(first.refusals)
        return outbox, [
            each.but(refusals=each.refusals + 1, send_at=later + timedelta(microseconds=place))
            for place, each in enumerate(sent)
        ]
    asked = min(timedelta(seconds=answer.retry_after), LONGEST_ASKED_WAIT)
    wait = MESSAGES_STAY if answer.status == _GONE else max(asked, _wait(outbox.tries))
    return outbox.but(tries=outbox.tries + 1, retry_at=now + wait), list(sent)


def _wait(earlier_tries: int) -> timedelta:
    longest = min(FIRST_WAIT * (1 << min(earlier_tries, 10)), LONGEST_WAIT)
    return longest * random.uniform(0.8, 1)
