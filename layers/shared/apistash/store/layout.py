"""Where each record lives, and what it looks like as a DynamoDB item. See docs/storage.md."""

from __future__ import annotations  # so that naming a record does not load its module

import hashlib
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar

from apistash.models.formats import FORMAT
from apistash.models.kinds import ContentType
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.store.failures import StoreFailure

Table = Literal["access", "content", "versions", "audit"]
AnyTable = Table | Literal["usage"]
Item = dict[str, dict[str, Any]]
R = TypeVar("R", bound=r.Record)


class UsageTable(NamedTuple):
    """The fifth table. It is no `Table`, since a store works without it and no backup holds it."""

    name: str
    retention_days: int


class Address(NamedTuple):
    table: AnyTable
    pk: str
    sk: str

    @property
    def key(self) -> Item:
        return {"pk": {"S": self.pk}, "sk": {"S": self.sk}}


# Given less than a whole name, these give a prefix to list.


def operator() -> Address:
    return Address("access", "deployment", "operator")


def restore() -> Address:
    return Address("access", "deployment", "restore")


def migration() -> Address:
    return Address("access", "deployment", "migration")


def key(hash: str) -> Address:
    return Address("access", f"key#{hash}", "key")


def browser_pass(hash: str) -> Address:
    return Address("access", f"pass#{hash}", "pass")


def receipt(id: str) -> Address:
    return Address("access", f"receipt#{id}", "receipt")


def account(slug: str = "") -> Address:
    return Address("access", "accounts", slug)


def team(account: str, name: str = "") -> Address:
    return Address("access", f"{account}#teams", name)


def member(account: str, user: str = "") -> Address:
    return Address("access", f"{account}#members", user)


def removed(account: str, user: str = "") -> Address:
    return Address("access", f"{account}#removed", user)


def connection(account: str, name: str = "") -> Address:
    return Address("access", f"{account}#connections", name)


def secret(account: str, name: str = "") -> Address:
    return Address("access", f"{account}#secrets", name)


def header(space: Space) -> Address:
    return Address("content", f"space#{space.id}", "header")


def heads(account: str, type: ContentType) -> Address:
    return Address("content", f"{account}#{type}", "")


def heads_of_teams(account: str, type: ContentType) -> Address:
    return Address("content", f"{account}#{type}", "team:")


def head(space: Space, type: ContentType, name: str = "") -> Address:
    return Address("content", f"{space.account}#{type}", f"{space.label} {space.id} {name}")


def pointer(account: str, id: str = "") -> Address:
    return Address("content", f"{account}#pointers", id)


def proposal(account: str, thread: str = "", *, closed: bool = False) -> Address:
    return Address("content", f"{account}#proposals", f"{'closed' if closed else 'open'} {thread}")


def trash(account: str | None = None, id: str = "") -> Address:
    return Address("content", "trash", f"{account} {id}" if account else "")


def deleted(account: str, position: str = "") -> Address:
    return Address("content", f"{account}#deleted", position)


def expiry(position: str = "") -> Address:
    return Address("content", "expiring", position)


def in_time(at: datetime, id: str) -> str:
    """A sort key that orders records by time."""
    return f"{at:%Y-%m-%dT%H:%M:%S.%f}Z {id}"


def version(item_id: str, number: int | None = None) -> Address:
    return Address("versions", f"item#{item_id}", f"{number:09}" if number else "")


def chunks(item_id: str, text: r.TextRef) -> list[Address]:
    # A partition each, so that a large Agent does not spend one partition's write capacity.
    return [
        Address("versions", f"text#{item_id}#{text.digest}#{index}", "text")
        for index in range(text.chunks)
    ]


def file(item_id: str, sha256: str = "") -> Address:
    return Address("versions", f"files#{item_id}", sha256)


def file_chunks(file: r.File) -> list[Address]:
    # Apart from the item's texts, or sweeping a file could take a text of the same bytes.
    return chunks(f"{file.item_id}/files", r.TextRef(digest=file.sha256[:32], size=file.size))


def upload(account: str | None = None, target: str = "") -> Address:
    return Address("content", "uploads", f"{account} {target}" if account else "")


def audit(account: str, position: str = "") -> Address:
    return Address("audit", account, position)


def stop(connection_id: str) -> Address:
    return Address("usage", f"stop#{connection_id}", "stop")


def sign_in_settings(account: str) -> Address:
    return Address("access", f"{account}#settings", "sign-in")


def groups(account: str) -> Address:
    return Address("access", f"{account}#settings", "groups")


def trusting(account: str, connection_name: str) -> Address:
    return Address("access", f"{account}#trusts", connection_name)


def alias(account: str, name: str) -> Address:
    return Address("access", f"{account}#aliases", name)


def subject(account: str, identity: str) -> Address:
    digest = identity and hashlib.sha256(identity.encode()).hexdigest()
    return Address("access", f"{account}#subjects", digest)


def sign_ins(account: str, connection_name: str) -> Address:
    return Address("access", f"{account}#sign-ins", connection_name)


def provider_session(account: str, hash: str) -> Address:
    return Address("access", f"{account}#provider-sessions", hash)


def ticket(account: str, name: str) -> Address:
    return Address("access", f"{account}#tickets", name)


def webhook(account: str, name: str = "") -> Address:
    return Address("access", f"{account}#webhooks", name)


# The template lets the webhooks function write only what has a `pk` that starts with "outbox#".


def outbox(webhook_id: str) -> Address:
    return Address("access", f"outbox#{webhook_id}", "outbox")


def message(webhook_id: str, position: str = "") -> Address:
    return Address("access", f"outbox#{webhook_id}", f"message {position}")


def due(webhook_id: str = "") -> Address:
    return Address("access", "outbox#due", webhook_id)


def address_of(record: r.Record) -> Address:
    # Trying a case loads its record's module, so those that a task's start needs come first.
    match record:
        case r.Key():
            return key(record.hash)
        case r.Member():
            return member(record.space.account, record.space.name)
        case r.Connection():
            return connection(record.account, record.name)
        case r.Stop():
            return stop(record.connection_id)
        case r.Header():
            return header(record.space)
        case r.Head():
            return head(record.space, record.type, record.name)
        case r.Pointer():
            return pointer(record.space.account, record.id)
        case r.Operator():
            return operator()
        case r.Restore():
            return restore()
        case r.SweepPlace():
            return Address("access", "deployment", "sweep")
        case r.Migration():
            return migration()
        case r.Pass():
            return browser_pass(record.hash)
        case r.Receipt():
            return receipt(record.id)
        case r.Account():
            return account(record.tenant.slug)
        case r.Team():
            return team(record.space.account, record.space.name)
        case r.Removed():
            return removed(record.account, record.user)
        case r.Secret():
            return secret(record.account, record.name)
        case r.Trash():
            return trash(record.account, record.id)
        case r.DeletedItem():
            return deleted(record.head.space.account, in_time(record.at, record.id))
        case r.Expiry():
            return expiry(in_time(record.at, record.id))
        case r.Version():
            return version(record.item_id, record.number)
        case r.Proposal():
            return proposal(record.space.account, record.thread, closed=record.ending is not None)
        case r.File():
            return file(record.item_id, record.sha256)
        case r.Upload():
            return upload(record.account, record.target)
        case r.AuditEntry():
            return audit(record.account, in_time(record.at, record.id))
    return _address_in_sign_in(record)


def _address_in_sign_in(record: r.Record) -> Address:
    # Imported late, so that a call with a key never loads these models.
    from apistash.models.records import sign_in as s

    match record:
        case s.Settings():
            return sign_in_settings(record.account)
        case s.Subject():
            return subject(record.account, record.identity)
        case s.Alias():
            return alias(record.account, record.name)
        case s.Trusting():
            return trusting(record.account, record.connection_name)
        case s.Groups():
            return groups(record.account)
        case s.SignIns():
            return sign_ins(record.account, record.connection_name)
        case s.ProviderSession():
            return provider_session(record.account, record.hash)
        case s.Ticket():
            return ticket(record.account, f"{record.kind} {record.hash}")
    return _address_in_webhooks(record)


def _address_in_webhooks(record: r.Record) -> Address:
    from apistash.models.records import webhook as w  # late, for the same reason

    match record:
        case w.Webhook():
            return webhook(record.tenant.id, record.name)
        case w.Outbox():
            return outbox(record.webhook_id)
        case w.Message():
            return message(record.webhook_id, in_time(record.send_at, record.entry.id))
        case w.Due():
            return due(record.webhook_id)
    raise TypeError(f"{type(record).__name__} has no address")


def encode(record: r.Record) -> Item:
    """A record's attributes, under a new revision. Counters are not among them."""
    record = record.but(revision=r.new_id())
    item = {
        "format": {"N": str(FORMAT)},
        "revision": {"S": record.revision},
        "data": {"S": record.model_dump_json()},
    }
    if moment := record.discard_at():
        item["discard_at"] = {"N": str(int(moment.timestamp()))}
    return item


def decode(model: type[R], item: Item) -> R:
    require_known_format(item)
    record = model.model_validate_json(item["data"]["S"])
    if isinstance(record, r.Migrating) and int(item["format"]["N"]) < FORMAT:
        record = record.but(migrated=False)
    if isinstance(record, r.Counted):
        counts = {name[2:]: int(value["N"]) for name, value in item.items() if name[:2] == "n_"}
        return record.but(counts=counts)
    return record


def counter(name: str) -> str:
    return f"n_{name}"


def require_known_format(item: Item) -> None:
    if int(item["format"]["N"]) > FORMAT:
        raise StoreFailure("an item was written by a later release")
