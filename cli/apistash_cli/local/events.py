"""Runs a sample event on a stack that holds the demo organization and lives only as long."""

import io
import json
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TextIO

from apistash.models.keys import new_key
from apistash.transport.gateway import Event
from apistash_cli.local import demo, gateway, template
from apistash_cli.local.stack import Stack
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure


def run_event(path: Path) -> Event:
    """In the event, `<key:NAME>` stands for a demo Connection's key, or the `operator`'s."""
    keys = {name: new_key() for name in ("operator", *demo.connection_names())}
    text = read_text(path, gateway.LAMBDA_PAYLOAD_BYTES)
    event = _routed(path, re.sub(r"<key:([\w.-]+)>", lambda m: keys.get(m[1], m[0]), text))
    stack = Stack()
    stack.install_operator_key(keys["operator"])
    with redirect_stdout(_Muted(sys.stdout)) as log:
        demo.load(stack, keys["operator"], keys)
        log.muted = False
        return stack.invoke(gateway.function_for(event), event)


def _routed(path: Path, text: str) -> Event:
    try:
        event = json.loads(text)
        method, target = event["requestContext"]["http"]["method"], event["rawPath"]
        route = next((r for r in template.routes() if r.match(method, target) is not None), None)
        texts = [event.get("body") or "", *(event.get("headers") or {}).values()]
    except json.JSONDecodeError as error:
        raise Failure(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}") from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise Failure(
            f"{path}: not an API Gateway 2.0 event, with rawPath and requestContext.http.method"
        ) from None
    if not all(isinstance(each, str) for each in texts):
        raise Failure(
            f"{path}: an event's body and headers are strings; JSON in the body is escaped"
        )
    if route is None:
        raise Failure(f"{path}: no function serves {method} {target}")
    return dict(event, routeKey=route.key)


class _Muted(io.TextIOBase):
    """Keeps the demo's own loading out of the log. A logger holds on to its first stream."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.muted = True

    def write(self, text: str) -> int:
        return len(text) if self.muted else self._stream.write(text)
