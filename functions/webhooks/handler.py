"""Sends webhooks, from the audit table's stream. It can read no content, and change no access."""

from apistash.transport.gateway import Event
from apistash.transport.runtime import Runtime
from apistash.transport.webhooks import webhooks_door

runtime = Runtime("webhooks", store_timeout=4)


def handler(event: Event, context: object) -> Event:
    return webhooks_door(runtime, event, context)
