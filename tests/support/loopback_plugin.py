"""The fixtures that put every test behind the guards of loopback.py."""

import warnings
from contextlib import nullcontext

import pytest

from tests.support import loopback


def pytest_configure(config):
    config.addinivalue_line("markers", "installs: installs packages, so it may leave loopback")


@pytest.fixture(scope="session", autouse=True)
def loopback_guards():
    if not loopback.install():
        warnings.warn("Only as root on Linux are child processes kept to loopback.", stacklevel=1)


@pytest.fixture(autouse=True)
def loopback_only(request):
    """Fails the test even if the code under test swallowed the refusal."""
    installs = request.node.get_closest_marker("installs")
    with loopback.package_index() if installs else nullcontext():
        yield
    tried, loopback.refused[:] = sorted(set(loopback.refused)), []
    assert not tried, f"The test tried to leave loopback, for {', '.join(tried)}"
