from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.support.platform import platform_on_loopback
from tests.support.provider import scripted_provider
from tests.support.signing_in import Browser, Client


@pytest.fixture
def browser(world):
    """Signed in as dev@example.com, by invitation."""
    return Browser.invited(world)


@pytest.fixture
def client(browser):
    return Client(browser)


@pytest.fixture
def provider():
    with scripted_provider() as provider:
        yield provider


@pytest.fixture
def later():
    """A function that moves the clock on, by timedelta's arguments."""
    with time_machine.travel(datetime.now(UTC)) as traveller:
        yield lambda **time: traveller.shift(timedelta(**time))


@pytest.fixture
def platform():
    with platform_on_loopback() as platform:
        yield platform
