"""The events of the `webhooks` function: the audit table's stream, its schedule and its own calls.

The first two only queue, and then invoke the function again for each queue that has work.
"""

import re
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import to_json

from apistash import __version__
from apistash.models.errors import Refusal
from apistash.models.records.core import AuditEntry, now
from apistash.models.records.webhook import Due
from apistash.services.webhooks import intake
from apistash.services.webhooks.retries import Answer
from apistash.services.webhooks.sender import Sender
from apistash.store import layout
from apistash.transport.gateway import Event
from apistash.transport.outbound import send
from apistash.transport.runtime import Runtime
from apistash.transport.telemetry import Notes

REQUEST_SECONDS = 15
DOWN_AFTER = timedelta(hours=1)


def webhooks_door(runtime: Runtime, event: Event, context: Any) -> Event:
    """A failure is raised, so that Lambda delivers the stream's batch again."""
    call = partial(runtime.telemetry.call, context.aws_request_id)
    if "send" in event:
        with call(tool="send") as notes:
            _send(runtime, Due.model_validate(event["send"]), context, notes)
    elif event.get("retry"):
        with call(tool="retry") as notes:
            notes["queues"] = len(queues := intake.now_due(runtime.store))
            _start_senders(runtime, queues, context)
    else:
        with call(tool="queue") as notes:
            images = (record["dynamodb"]["NewImage"] for record in event["Records"])
            entries = [layout.decode(AuditEntry, image) for image in images]
            notes["queues"] = len(queues := list(intake.take(runtime.store, entries)))
        # The messages are safe now. If this fails it is logged, and the schedule starts them.
        if queues:
            with suppress(Refusal), call(tool="start"):
                _start_senders(runtime, queues, context)
    return {}


def _start_senders(runtime: Runtime, queues: Iterable[Due], context: Any) -> None:
    for due in queues:
        # Lambda drops idle connections, so each call has a new one.
        with closing(runtime.client("lambda", 5)) as client:
            payload = to_json({"send": due})
            client.invoke(
                FunctionName=context.function_name, InvocationType="Event", Payload=payload
            )


def _send(runtime: Runtime, due: Due, context: object, notes: Notes) -> None:
    notes.update(account=due.tenant.slug, webhook=due.name)
    sender = Sender(runtime.store, due, partial(_post, context))
    sender.run()
    notes["sent"] = sender.sent
    if since := sender.failing_since:
        notes["receiver"] = "down" if now() - since >= DOWN_AFTER else "failing"


def _post(context: object, url: str, headers: dict[str, str], body: bytes) -> Answer:
    """No problem quotes the address or the reply, since either can hold a secret."""
    parts = urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    usual = {"content-type": "application/json", "user-agent": f"apistash/{__version__}"}
    request = send.Request("POST", parts.netloc, target, usual | headers, body)
    try:
        if parts.scheme == "https":
            reply = send.send(request, REQUEST_SECONDS, getattr(context, "loopback_ca", None))
        elif getattr(context, "is_local", False):
            reply = send.send_locally(request, REQUEST_SECONDS)
        else:
            return Answer("The receiver needs HTTPS.")
    except Refusal as refusal:  # it starts with the host, and ends with advice for a tool's caller
        said = refusal.message.partition(". ")[0]
        return Answer(re.sub(r"^(?!The reply )\S+", "The receiver", said) + ".")
    if 200 <= reply.status < 300:
        return Answer("")
    asked = int(reply.retry_after) if re.fullmatch("[0-9]{1,9}", reply.retry_after) else 0
    redirect = " A redirect is not followed." if 300 <= reply.status < 400 else ""
    return Answer(f"The receiver answered HTTP {reply.status}.{redirect}", reply.status, asked)
