"""The admin operations that add, change, test and delete a webhook."""

from typing import Any

from pydantic import JsonValue

from apistash.access import webhooks as rules
from apistash.access.room import require_room
from apistash.models.errors import Refusal
from apistash.models.keys import fingerprint_of
from apistash.models.records.core import Trash, new_id, now
from apistash.models.records.webhook import TEST, Message, Webhook
from apistash.models.space import Space
from apistash.services.admin import models
from apistash.services.admin.secret_values import storing, trash_of
from apistash.services.admin.session import AdminSession, require_unchanged
from apistash.services.webhooks import models as m
from apistash.services.webhooks.owners import standing_of
from apistash.services.webhooks.views import opened
from apistash.store import webhooks
from apistash.store.transaction import Transaction

# The template lets the webhooks function read only the parameters whose names start with this.
SECRET_ID_PREFIX = "webhook-"
# So that one maintainer cannot use up the account's plan.
MAX_OF_A_MAINTAINER = 10


def create_webhook(session: AdminSession, request: m.CreateWebhook) -> models.Changed:
    author, spaces = session.author, _spaces(session, request.spaces)
    if session.store.read(lambda s: webhooks.webhook(s, author.account_id, request.name)):
        raise Refusal("already_exists", f"A webhook called '{request.name}' exists already.")
    webhook = Webhook(
        tenant=author.account.tenant,
        id=new_id(),
        name=request.name,
        topics=request.events,
        spaces=spaces,
        since=now(),
        **_addressed(session, request.receiver),
    )
    if session.member and _count_owned(session, webhook.owner.member) >= MAX_OF_A_MAINTAINER:
        raise Refusal("capacity_exceeded", f"A maintainer can own {MAX_OF_A_MAINTAINER} webhooks.")
    require_room(author.account, {"webhooks": 1})  # before anything is put in the vault
    with storing(author, webhook.secret_id, _value_of(request.receiver), "") as transaction:
        author.use(transaction, {"webhooks": 1})
        _commit(session, transaction, "create", webhook)
    return models.Changed(changed=True)


def update_webhook(session: AdminSession, request: m.UpdateWebhook) -> models.Changed:
    old = opened(session, request)
    require_unchanged(request.revision, old, "webhook")
    spaces = old.spaces if request.spaces is None else _spaces(session, request.spaces)
    new = old.but(topics=request.events or old.topics, spaces=spaces)
    if request.receiver:
        since = old.since if old.secret_id else now()
        new = new.but(since=since, **_addressed(session, request.receiver))
        if new.host == old.host and not request.receiver.format:
            new = new.but(format=old.format)
    if new == old:
        return models.Changed(changed=False)
    if request.receiver or spaces != old.spaces:
        _require_owners_rights(session, new)
    if request.receiver:
        value = _value_of(request.receiver)
        with storing(session.author, new.secret_id, value, old.secret_id) as transaction:
            _commit(session, transaction, "update", new, new_address=True)
    else:
        _commit(session, session.author.begin(), "update", new)
    return models.Changed(changed=True)


def send_test(session: AdminSession, request: m.OneWebhook) -> m.Testing:
    """Writes an audit entry, which is then delivered like any other event."""
    webhook, author = opened(session, request), session.author
    if paused := session.store.read(lambda snapshot: standing_of(snapshot, webhook).paused):
        raise Refusal("invalid_params", f"The webhook '{webhook.name}' is paused. {paused}")
    transaction, entry = author.begin(), author.entry(TEST, webhook.name, webhook)
    transaction.commit(entry)
    return m.Testing(message=Message.id_of(entry))


def delete_webhook(session: AdminSession, request: m.OneWebhook) -> models.Deleted:
    webhook, author = opened(session, request), session.author
    transaction = author.begin()
    transaction.delete(webhook)
    transaction.put(Trash(account=author.account_id, id=webhook.id, kind="queue"))
    if webhook.secret_id:
        transaction.put(trash_of(author.account_id, webhook.secret_id))
    author.use(transaction, {"webhooks": -1})
    author.commit(transaction, "webhook.delete", webhook.name, webhook)
    return models.Deleted(swept=author.sweep())


def _count_owned(session: AdminSession, member: Space | None) -> int:
    """Counts the webhooks that a member added, whichever keys they used."""
    every = webhooks.all_webhooks(session.store.lists, session.account_id)
    return sum(each.owner.member == member for each in every)


def _spaces(session: AdminSession, labels: list[str]) -> list[Space]:
    named = session.store.read(lambda snapshot: [session.space(snapshot, at) for at in labels])
    if len(spaces := rules.chosen_spaces(session.principal, named)) > m.MAX_SPACES:
        raise Refusal("limit_exceeded", f"A webhook can have {m.MAX_SPACES} spaces. Name them.")
    return sorted(spaces, key=lambda space: space.label)


def _addressed(session: AdminSession, receiver: m.Receiver) -> dict[str, Any]:
    """The fields of a webhook that go with its address."""
    return {
        "owner": rules.owner_for(session.principal),
        "by_admin": session.member is None,
        "format": receiver.chosen_format,
        "host": receiver.shown_host,
        "server_url": receiver.server_url.rstrip("/"),
        "secret_id": SECRET_ID_PREFIX + new_id(),
        "fingerprint": fingerprint_of(receiver.signing_secret),
    }


def _value_of(receiver: m.Receiver) -> str:
    return f"{receiver.signing_secret} {receiver.url}"


def _require_owners_rights(session: AdminSession, webhook: Webhook) -> None:
    """Refuses spaces that the owner does not manage, since the owner chose the receiver."""
    owner = session.store.read(lambda snapshot: standing_of(snapshot, webhook).owner)
    if owner and not rules.covers(owner, webhook.spaces):
        raise Refusal(
            "permission_denied",
            f"Its owner would be {webhook.owner.label}, who does not manage all of its spaces. "
            "Choose fewer, or have somebody who does give it its address.",
        )


def _commit(
    session: AdminSession, transaction: Transaction, verb: str, webhook: Webhook, **more: JsonValue
) -> None:
    transaction.put(webhook)
    details: dict[str, JsonValue] = {
        "events": list(webhook.topics),
        "spaces": [space.label for space in webhook.spaces],
        "host": webhook.host,
    }
    session.author.commit(transaction, f"webhook.{verb}", webhook.name, webhook, **details | more)
