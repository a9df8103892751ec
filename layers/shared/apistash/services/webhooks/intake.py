"""Puts new audit entries in the queue of each webhook that they are for. It sends nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from pydantic_core import to_json

from apistash.models.records.core import AuditEntry, now
from apistash.models.records.webhook import Due, Message, Webhook
from apistash.services.webhooks.events import Event
from apistash.store import webhooks
from apistash.store.store import Store

MESSAGES_PER_WRITE = 50
# Standard Webhooks advises a body under 20 KB.
MAX_DETAIL_BYTES = 16_000
_FIRST = datetime.fromtimestamp(0, UTC)


def take(store: Store, entries: Iterable[AuditEntry]) -> Iterator[Due]:
    """Yields each queue that needs a sender. An entry that is taken twice is queued once."""
    by_account = defaultdict(list)
    for entry in entries:
        by_account[entry.account].append(Event.of(entry))
    for account, events in by_account.items():
        for webhook in webhooks.all_webhooks(store.lists, account):
            messages = [_message(webhook, each.entry) for each in events if each.is_for(webhook)]
            # A change to the webhook itself may be what its waiting messages need.
            if messages or any(
                each.verb == "update" and each.entry.subject == webhook.id for each in events
            ):
                yield _queue(store, webhook, messages)


def _message(webhook: Webhook, entry: AuditEntry) -> Message:
    message = Message(webhook_id=webhook.id, entry=entry, send_at=entry.at)
    if len(to_json([entry.details, entry.erased])) > MAX_DETAIL_BYTES:
        return message.but(entry=entry.but(details={}, erased={}), truncated=True)
    return message.but(send_at=_FIRST) if message.is_test else message


def _queue(store: Store, webhook: Webhook, messages: list[Message]) -> Due:
    due = Due(tenant=webhook.tenant, webhook_id=webhook.id, name=webhook.name, at=now())
    for start in range(0, len(messages) or 1, MESSAGES_PER_WRITE):
        transaction = store.transaction()
        for record in (due, *messages[start : start + MESSAGES_PER_WRITE]):
            transaction.overwrite(record)
        transaction.commit(None)
    return due


def now_due(store: Store) -> list[Due]:
    """The queues whose wait is over, and any whose sender was cut off."""
    return [each for each in webhooks.all_due(store.lists) if each.at <= now()]
