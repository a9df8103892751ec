"""Gives a webhook its address, and waits for a test's result."""

import secrets
import time
from collections.abc import Callable
from typing import Any

from apistash import Json
from apistash.models.keys import signing_secret_of
from apistash.operations import AdminRequest, ops


def receiver(url: str, server_url: str, format: str | None = None) -> Json:
    """With a new signing secret. It is made here, so that no answer of the server holds it."""
    secret = signing_secret_of(secrets.token_bytes(32))
    given = {"url": url, "server_url": server_url, "signing_secret": secret}
    return given | ({"format": format} if format else {})


def tested(admin: Callable[[AdminRequest[Any]], Json], name: str, seconds: float) -> Json | None:
    """Sends a test, and returns the attempt. None if the server has made none in time."""
    message = admin(ops.webhooks.test(name=name))["message"]
    deadline = time.monotonic() + seconds
    while True:
        tests: list[Json] = admin(ops.webhooks.get(name=name))["tests"]
        attempt = next((each for each in tests if each["message"] == message), None)
        if attempt or time.monotonic() >= deadline:
            return attempt
        time.sleep(0.5)
