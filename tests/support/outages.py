"""Makes the test's server answer wrongly, and the laptop's clock jump."""

import time
from types import SimpleNamespace

from apistash.transport.gateway import Request


def sends(event, operation):
    """Whether an HTTP request asks for this admin operation, by itself or in a batch."""
    if event["rawPath"] != "/v1/admin/batch":
        return event["rawPath"] == f"/v1/admin/{operation}"
    return any(step["operation"] == operation for step in Request.of(event).json()["steps"])


def answering(relay, answer):
    """From now on the server answers with `answer(the real answer, the request's path)`."""
    real = relay.stack
    relay.stack = SimpleNamespace(
        invoke=lambda *request: answer(real.invoke(*request), request[-1]["rawPath"])
    )
    return real


def failing(relay, status=503, **headers):
    return answering(relay, lambda real, _: real | {"statusCode": status, "headers": headers})


def hours_later(monkeypatch, hours):
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + hours * 3600 + 5)
