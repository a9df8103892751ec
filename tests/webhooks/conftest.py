from datetime import timedelta

import pytest
import time_machine

from apistash.models.records.core import now
from tests.support.reviewing import reviewed
from tests.support.webhooks import deliver, receiving


@pytest.fixture
def world():
    """`ann` and `bob` maintain the team engineering, whose changes are reviewed. `cy` is in it."""
    return reviewed()


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def other():
    with receiving() as receiver:
        yield receiver


@pytest.fixture
def later(world):
    """Moves the clock on, and then runs the function's schedule."""
    with time_machine.travel(now()) as clock:

        def later(**span):
            clock.shift(timedelta(**span))
            deliver(world, retry=True)

        yield later
