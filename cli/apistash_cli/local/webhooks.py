"""Invokes the webhooks function as the template does: from the audit stream, and on a schedule."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from botocore.exceptions import BotoCoreError, ClientError

from apistash.models.errors import Refusal
from apistash_cli.local.folder import DiskFull
from apistash_cli.local.stack import Stack

FUNCTION = "WebhooksFunction"
STREAM_SECONDS, RETRY_SECONDS = 0.25, 60


def feed(stack: Stack) -> None:
    """What fails is tried again next time."""
    with suppress(Refusal, DiskFull, BotoCoreError, ClientError):
        stack.audit_stream.deliver(stack.dynamodb, partial(stack.invoke, FUNCTION))


def retry(stack: Stack) -> None:
    with suppress(Refusal):  # the function has logged it
        stack.invoke(FUNCTION, {"retry": True})


@contextmanager
def running(stack: Stack) -> Iterator[None]:
    ended = threading.Event()

    def run() -> None:
        retry_at = 0.0
        while not ended.wait(STREAM_SECONDS):
            feed(stack)
            if time.monotonic() >= retry_at:
                retry_at = time.monotonic() + RETRY_SECONDS
                retry(stack)

    threading.Thread(target=run, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
