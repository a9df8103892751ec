"""Sends one webhook's queue, in order. Each queue has its own invocation, and so delays no other.

Every step reads the webhook and its owner afresh, and ends in one conditional write. A message
leaves the queue only once it has been accepted, so a sender can be cut off anywhere.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import NamedTuple

from apistash.access.webhooks import may_carry
from apistash.models.records.core import new_id, now
from apistash.models.records.webhook import Due, Message, Outbox, Webhook
from apistash.services.webhooks import bodies, retries
from apistash.services.webhooks.events import Event
from apistash.services.webhooks.owners import Standing, standing_of
from apistash.services.webhooks.retries import Answer
from apistash.store import webhooks
from apistash.store.failures import until_settled
from apistash.store.snapshot import Snapshot
from apistash.store.store import Store

# Takes an address, headers and a body.
Post = Callable[[str, dict[str, str], bytes], Answer]

SENDING_SECONDS = 50
# Longer than the function may run, so two senders never have one queue.
HOLD = timedelta(seconds=100)
# Slack takes one message a second.
CHAT_PAUSE = timedelta(seconds=1)


class _Found(NamedTuple):
    webhook: Webhook
    standing: Standing
    outbox: Outbox
    due: Due | None


@dataclass
class Sender:
    store: Store
    due: Due
    post: Post
    sent: int = 0
    # If it leaves messages waiting: since when the receiver has been failing.
    failing_since: datetime | None = None
    _id: str = field(default_factory=new_id)

    def run(self) -> None:
        """Sends until nothing is ready or time is up. The schedule starts whatever is left."""
        deadline = time.monotonic() + SENDING_SECONDS
        while until_settled(lambda: self._step(has_time=time.monotonic() < deadline)):
            continue

    def _find(self, snapshot: Snapshot) -> _Found | None:
        id = self.due.webhook_id
        outbox, due = webhooks.outbox(snapshot, id), webhooks.due(snapshot, id)
        webhook = webhooks.webhook(snapshot, self.due.tenant.id, self.due.name)
        if webhook is None or webhook.id != id:
            return None
        return _Found(webhook, standing_of(snapshot, webhook), outbox.of(webhook), due)

    def _step(self, *, has_time: bool) -> bool:
        """Takes one step, and returns whether there is more to do."""
        if (found := self.store.read(self._find)) is None:
            self.store.erase_queue(self.due.webhook_id)  # the webhook has been deleted
            return False
        webhook, outbox = found.webhook, found.outbox
        holds = outbox.holder == self._id
        if not holds and outbox.held_until and now() < outbox.held_until:
            return False  # the holder cannot finish without seeing what was queued
        queue = list(islice(webhooks.queue(self.store.lists, webhook.id), webhooks.QUEUE_PAGE))
        dropped = [each for each in queue if each.expires <= now() or not _is_wanted(found, each)]
        if has_time and dropped:
            expired = sum(each.expires <= now() for each in dropped)
            self._save(outbox.but(given_up=outbox.given_up + expired), dropped)
        elif not (has_time and queue and _ready_at(outbox, queue[0]) <= now()):
            self._finish(found, queue)
            return False
        elif not holds:
            self._save(outbox.but(holder=self._id, held_until=now() + HOLD))
        elif pause := _pause(webhook, outbox):
            time.sleep(pause)
        else:
            self._send(found, _batch(webhook, queue))
        return True

    def _send(self, found: _Found, messages: list[Message]) -> None:
        webhook = found.webhook
        if found.standing.paused:
            answer = Answer(found.standing.paused)
        elif value := self.store.vault.get(webhook.tenant.id, webhook.secret_id):
            signing_secret, _, url = value.partition(" ")
            body = bodies.body_of(webhook, messages)
            answer = self.post(
                url, bodies.signed(messages[0].id, now(), body, signing_secret), body
            )
        else:
            answer = Answer("Its address is missing from Parameter Store. Give it again.")
        outbox, kept = retries.after(found.outbox, messages, answer, now())
        if kept == messages:
            self._save(outbox)
        else:
            self._save(outbox, messages, kept)
        self.sent += 0 if answer.problem else len(messages)

    def _save(
        self, outbox: Outbox, removed: Sequence[Message] = (), added: Sequence[Message] = ()
    ) -> None:
        transaction = self.store.transaction()
        transaction.put(outbox)
        for message in removed:
            transaction.discard(message)
        for message in added:
            transaction.overwrite(message)
        transaction.commit(None)

    def _finish(self, found: _Found, queue: list[Message]) -> None:
        """Lets go of the queue, and says when it next needs a look."""
        transaction = self.store.transaction()
        if found.outbox.holder == self._id:
            transaction.put(found.outbox.but(holder="", held_until=None))
        due = found.due or self.due.but(revision="")  # a message queued meanwhile fails this write
        if queue:
            # However long it must wait, it is looked at this often, for the alarm's sake.
            soon = now() + retries.LONGEST_WAIT
            transaction.put(due.but(at=min(_ready_at(found.outbox, queue[0]), soon)))
            self.failing_since = found.outbox.failing_since
        else:
            transaction.delete(due)
        transaction.commit(None)


def _is_wanted(found: _Found, message: Message) -> bool:
    """Whether a message stays in the queue.

    A paused webhook keeps its messages, since its owner may return or somebody may take it over.
    """
    owner, paused = found.standing
    if not Event.of(message.entry).is_for(found.webhook):
        return False
    return bool(paused) or message.is_test or bool(owner and may_carry(owner, message.entry))


def _ready_at(outbox: Outbox, message: Message) -> datetime:
    """When a message can be sent. A test does not wait for the back-off."""
    own = message.send_at if message.refusals else min(message.send_at, now())
    return own if message.is_test else max(own, outbox.retry_at or own)


def _pause(webhook: Webhook, outbox: Outbox) -> float:
    if webhook.format == "standard" or outbox.delivered_at is None:
        return 0
    left = outbox.delivered_at + CHAT_PAUSE - now()
    return left.total_seconds() if timedelta() < left <= CHAT_PAUSE else 0


def _batch(webhook: Webhook, queue: list[Message]) -> list[Message]:
    """The messages for the next request.

    A chat gets several at once. A test, or a message that was refused before, is sent alone.
    """
    most = 1 if webhook.format == "standard" else bodies.EVENTS_IN_A_CHAT_MESSAGE
    plain = takewhile(lambda each: not (each.is_test or each.refusals), queue[:most])
    return list(plain) or queue[:1]
