"""Finds webhooks and their queues."""

from collections.abc import Iterator
from itertools import islice

from apistash.models.records.webhook import Due, Message, Outbox, Webhook
from apistash.store import layout
from apistash.store.layout import Address
from apistash.store.lists import Listing
from apistash.store.snapshot import Snapshot

QUEUE_PAGE = 25


def webhook(snapshot: Snapshot, account: str, name: str) -> Webhook | None:
    return snapshot.get(layout.webhook(account, name), Webhook)


def outbox(snapshot: Snapshot, webhook_id: str) -> Outbox:
    return snapshot.get(layout.outbox(webhook_id), Outbox) or Outbox(webhook_id=webhook_id)


def due(snapshot: Snapshot, webhook_id: str) -> Due | None:
    return snapshot.get(layout.due(webhook_id), Due)


def all_webhooks(lists: Listing, account: str, after: str = "") -> Iterator[Webhook]:
    return lists.under(Webhook, layout.webhook(account), after)


def all_due(lists: Listing) -> Iterator[Due]:
    return lists.under(Due, layout.due())


def queue(lists: Listing, webhook_id: str) -> Iterator[Message]:
    """In the order in which they are to be sent."""
    return lists.under(Message, layout.message(webhook_id), page=QUEUE_PAGE)


def remains(lists: Listing, webhook_id: str) -> Iterator[list[Address]]:
    """All that a deleted webhook leaves, in the steps that a sweep takes."""
    messages = queue(lists, webhook_id)
    while some := list(islice(messages, QUEUE_PAGE)):
        yield list(map(layout.address_of, some))
    yield [layout.outbox(webhook_id)]
    yield [layout.due(webhook_id)]
