"""Corrects the sums and counters that old data lacks, or that an older release left behind."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from apistash.models.kinds import KINDS
from apistash.models.records import core as r
from apistash.store.failures import Stale
from apistash.store.indexes import served_share, sum_counters
from apistash.store.store import Store

# The first release keeps none of these.
_COUNTED = ("stored_bytes", *KINDS)
_SUMS = tuple(half for type in KINDS for half in sum_counters(type))


def mend(store: Store, slug: str) -> Iterator[None]:
    """Mends one account, and yields after each small step so that its caller can stop.

    Each correction is conditional on what was read. One that loses a race waits for the next run.
    """
    if (account := store.read(lambda snapshot: snapshot.account(slug))) is None:
        return
    lists, id = store.lists, account.tenant.id
    owners: Iterator[r.Team | r.Member] = chain(lists.teams(id), lists.members(id))
    headers = lists.headers([account.tenant.space, *(owner.space for owner in owners)])
    true = defaultdict[str, Counter[str]](Counter)
    spaces, uncounted = {}, []
    for head in chain.from_iterable(lists.heads(id, type, drafts=True) for type in KINDS):
        spaces[head.space.id] = head.space
        true[head.space.id].update(head.usage() | served_share(head))
        if not head.stored:
            uncounted.append(head)
        yield
    for header in headers.values():
        _correct(store, header, {what: true[header.space.id][what] for what in (*_COUNTED, *_SUMS)})
        yield
    _correct(store, account, {what: sum(true[s][what] for s in headers) for what in _COUNTED})
    for head in uncounted:
        _count_bytes(store, account, head)
        yield
    # An older release that deletes a space leaves the types of content that it does not know.
    absent = [space for space in spaces.values() if space.id not in headers]
    there = lists.existing(absent)
    for space in (space for space in absent if space.id not in there):
        transaction = store.transaction()
        transaction.overwrite(r.Trash(account=id, id=space.id, kind="space", space=space))
        transaction.commit(None)


def _correct(store: Store, record: r.Header | r.Account, true: dict[str, int]) -> None:
    if any(record.counts.get(what, 0) != amount for what, amount in true.items()):
        transaction = store.transaction()
        transaction.correct(record, true)
        with suppress(Stale):
            transaction.commit(None)


def _count_bytes(store: Store, account: r.Account, head: r.Head) -> None:
    versions = list(store.lists.versions(head.id))
    texts = {text for version in versions for text in (version.outline, version.body)}
    stored = len(versions) * r.VERSION_BYTES + sum(text.size for text in texts)
    transaction = store.transaction()
    transaction.check(account)
    transaction.use(account, transaction.change_head(head, head.but(stored=stored)), capped=False)
    with suppress(Stale):
        transaction.commit(None)
