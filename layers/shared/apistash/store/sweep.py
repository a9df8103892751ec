"""Removes what deletions leave behind, in an order that a later sweep can take up anywhere.

A deletion takes effect in one small transaction, which also records it as trash. The remains, which
can be far more than a transaction holds, are by then out of every caller's reach.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile

from apistash.models.fields import CONTENT_TYPES
from apistash.models.kinds import KINDS
from apistash.models.records import core as r
from apistash.store import layout, webhooks
from apistash.store.dynamo import Dynamo
from apistash.store.failures import Stale
from apistash.store.layout import Address
from apistash.store.lists import Listing
from apistash.store.transaction import Transaction
from apistash.store.vault import Vault

Steps = Iterator[list[Address]]


def sweep(dynamo: Dynamo, vault: Vault, account: str | None, seconds: float) -> bool:
    """Sweeps one account's trash, or all. Returns whether it finished in time."""
    deadline = time.monotonic() + seconds
    lists = Listing(dynamo)
    everything = list(lists.trash(account))
    deleted_accounts = {trash.id for trash in everything if trash.kind == "account"}
    for trash in sorted(everything, key=lambda trash: trash.not_before is None):
        if trash.not_before and r.now() < trash.not_before:
            # Its write may still commit, unless the account has gone.
            if trash.account in deleted_accounts:
                vault.delete(trash.account, trash.id)
            continue
        for addresses in _remains(dynamo, lists, vault, trash):
            dynamo.delete_many(addresses)
            if time.monotonic() > deadline:
                return False
        dynamo.delete_many([layout.address_of(trash)])
    return True


def expire(dynamo: Dynamo, seconds: float) -> bool:
    """Turns the deleted items whose time is up into trash. Returns whether it finished in time."""
    deadline, lists = time.monotonic() + seconds, Listing(dynamo)
    for expiry in takewhile(lambda e: e.at + r.DELETED_ITEMS_STAY <= r.now(), lists.expiries()):
        transaction = Transaction(dynamo)
        transaction.discard(expiry)
        if item := lists.deleted_at(expiry):
            transaction.forget_deleted(item)
            transaction.erase(item.head)
        with suppress(Stale):  # it has just been brought back, or purged
            transaction.commit(None)
        if time.monotonic() > deadline:
            return False
    return True


def _remains(dynamo: Dynamo, lists: Listing, vault: Vault, trash: r.Trash) -> Steps:
    if trash.kind == "item":
        yield from _files(lists, trash.id)
        yield from _uploads(lists, trash.account, trash.id)
        yield from _versions(lists, trash.id)
    elif trash.kind == "secret":
        vault.delete(trash.account, trash.id)
    elif trash.kind == "queue":
        yield from webhooks.remains(lists, trash.id)
    elif trash.space:
        for type in CONTENT_TYPES:
            if trash.kept:
                yield from _keep(dynamo, lists.heads_in(trash.space, type), trash.kept)
            yield from _items(lists, lists.heads_in(trash.space, type, drafts=True))
        if not trash.kept:
            own = (each for each in lists.deleted(trash.account) if each.head.space.id == trash.id)
            yield from _deleted(lists, own)
        yield from _uploads(lists, trash.account, trash.id)
    else:
        for secret in lists.secrets(trash.account):
            vault.delete(secret.account, secret.id)
            yield [layout.address_of(secret)]
        for webhook in webhooks.all_webhooks(lists, trash.account):
            if webhook.secret_id:
                vault.delete(trash.account, webhook.secret_id)
            yield from webhooks.remains(lists, webhook.id)
            yield [layout.address_of(webhook)]
        yield from _account(lists, trash.account)
        yield from _uploads(lists, trash.account)


def _keep(dynamo: Dynamo, heads: Iterable[r.Head], deletion: r.Deletion) -> Steps:
    """Turns a deleted team's items into deleted items. Each step is a transaction of its own."""
    for head in heads:
        transaction = Transaction(dynamo)
        transaction.delete_orphan(head)
        transaction.keep_deleted(r.DeletedItem.of(head, deletion))
        with suppress(Stale):  # another sweep has done it
            transaction.commit(None)
        yield []


def _deleted(lists: Listing, items: Iterable[r.DeletedItem]) -> Steps:
    for item in items:
        yield from _history(lists, item.head)
        yield [layout.address_of(item.expiry)]
        yield [layout.address_of(item)]


def _history(lists: Listing, head: r.Head) -> Steps:
    if KINDS[head.type].has_files:
        yield from _files(lists, head.id)
        yield from _uploads(lists, head.space.account, head.id)
    yield from _versions(lists, head.id)


def _versions(lists: Listing, item_id: str) -> Steps:
    versions = lists.versions(item_id)
    while some := list(islice(versions, 25)):
        yield [
            at for v in some for text in (v.outline, v.body) for at in layout.chunks(item_id, text)
        ]
        yield list(map(layout.address_of, some))


def _files(lists: Listing, item_id: str) -> Steps:
    files = lists.files(item_id)
    while some := list(islice(files, 25)):
        yield [at for file in some for at in layout.file_chunks(file)]
        yield list(map(layout.address_of, some))


def _uploads(lists: Listing, account: str, of: str = "") -> Steps:
    """The staged files of an item, a space or an account that has gone, whole or not."""
    for upload in lists.uploads(account):
        if upload.target.startswith(of):
            for sha256, size in upload.staged.items():
                file = r.File(item_id=upload.item_id, sha256=sha256, size=size)
                yield [layout.address_of(file), *layout.file_chunks(file)]
            yield [layout.address_of(upload)]


def _items(lists: Listing, heads: Iterable[r.Head]) -> Steps:
    for head in heads:
        yield from _history(lists, head)
        yield [layout.proposal(head.space.account, thread) for thread in head.proposals]
        yield [layout.pointer(head.space.account, head.id)]
        yield [layout.address_of(head)]


def _account(lists: Listing, account: str) -> Steps:
    from apistash.store import sign_ins  # late, so that a call with a key never imports it

    yield from sign_ins.remains(lists, account)
    for connection in lists.connections(account):
        yield [layout.key(hash) for hash in connection.key_hashes]
        yield [layout.address_of(connection)]
    for type in CONTENT_TYPES:
        yield from _items(lists, lists.heads(account, type, drafts=True))
    yield from _deleted(lists, lists.deleted(account))
    yield [layout.address_of(each) for each in lists.removed(account)]
    yield [layout.address_of(each) for each in lists.proposals(account, closed=True)]
    owners: tuple[Iterable[r.Team | r.Member], ...] = (lists.teams(account), lists.members(account))
    for group in owners:
        for owner in group:
            yield [layout.header(owner.space)]
            yield [layout.address_of(owner)]
