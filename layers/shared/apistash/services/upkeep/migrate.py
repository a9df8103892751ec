"""Migrates accounts in small steps, which a later sweep can take up anywhere.

Each step is a transaction that requires what it read to be unchanged, and marks what it has done.
A step that loses a race to somebody's write is left for the next run.
"""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from apistash.models.formats import FORMAT
from apistash.models.kinds import KINDS
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.review.format_2 import with_its_proposal
from apistash.services.versions.format_1 import AuditLog, based_on
from apistash.services.versions.load import definition_of
from apistash.services.versions.words import words_of
from apistash.store import library
from apistash.store.failures import Stale
from apistash.store.store import Store
from apistash.store.transaction import USAGE, WRITES, Transaction, counted

VERSIONS_PER_WRITE = 25

# Whether each step succeeded.
Steps = Iterator[bool]


def migrate(store: Store, account: r.Account | None, deadline: float) -> bool:
    """Migrates one account or all, until `time.monotonic` passes the deadline.

    Returns whether nothing is left. Once that is so, it makes at most one request.
    """
    if account:
        return _finishes(_account(store, account), deadline)
    marker = store.read(lambda snapshot: snapshot.migration())
    if marker.format >= FORMAT:
        return True
    steps = chain.from_iterable(_account(store, each) for each in store.lists.accounts())
    if not _finishes(steps, deadline):
        return False
    transaction = store.transaction()
    transaction.put(marker.but(format=FORMAT))
    return _commits(transaction)


def _finishes(steps: Steps, deadline: float) -> bool:
    whole = True
    for succeeded in steps:
        whole &= succeeded
        if time.monotonic() > deadline:
            return False
    return whole


def _account(store: Store, account: r.Account) -> Steps:
    """Migrates one account. Its own record comes last, and only if every other step succeeded."""
    if account.migrated:
        return
    whole = True
    for succeeded in chain(_items(store, account), _spaces(store, account)):
        whole &= succeeded
        yield succeeded
    yield whole and _usage(store, account)


def _items(store: Store, account: r.Account) -> Steps:
    lists, id = store.lists, account.tenant.id
    log = AuditLog(store, id)
    for type in KINDS:
        heads = [head for head in lists.heads(id, type, drafts=True) if not head.migrated]
        spaces = {head.space for head in heads}
        existing = lists.existing(spaces)
        for space in spaces:
            if space.id not in existing:
                _leave_to_the_sweep(store, space)
        for head in heads:
            if head.space.id in existing:
                yield from _item(store, account, head, log)


def _item(store: Store, account: r.Account, head: r.Head, log: AuditLog) -> Steps:
    """Fills in `vetted` and `based_on` of its versions, and then what the head lacks."""
    versions = [each for each in store.lists.versions(head.id) if each.number <= head.latest]
    filled = [
        each.but(
            vetted=each.vetted or each.is_operators_in_format_1,
            based_on=based_on(head, each, log),
            words=each.words or (_words(store, head) if each.number == head.active else ""),
        )
        for each in versions
    ]
    changed = (new for old, new in zip(versions, filled, strict=True) if new != old)
    while some := list(islice(changed, VERSIONS_PER_WRITE)):
        transaction = store.transaction()
        transaction.put(*some)
        yield (succeeded := _commits(transaction))
        if not succeeded:
            return
    texts = {text for each in versions for text in (each.outline, each.body)}
    new = head.but(
        migrated=True,
        vetted=head.vetted
        or any(e.is_operators_in_format_1 for e in versions if e.number == head.active),
        stored=head.stored or len(versions) * r.VERSION_BYTES + sum(text.size for text in texts),
    )
    transaction = store.transaction()
    transaction.check(account)
    new = with_its_proposal(transaction, store, new)
    transaction.use(account, transaction.change_head(head, new), capped=False)
    yield _commits(transaction)


def _words(store: Store, head: r.Head) -> str:
    if not KINDS[head.type].findable:
        return ""
    return words_of(store, head.id, definition_of(store, head))


def _leave_to_the_sweep(store: Store, space: Space) -> None:
    """Has the sweep erase what is left of a deleted space.

    A server of format 1 erased only the types of content that it knew.
    """
    transaction = store.transaction()
    transaction.put(r.Trash(account=space.account, id=space.id, kind="space", space=space))
    _commits(transaction)  # if it fails, the space is trash already


def _spaces(store: Store, account: r.Account) -> Steps:
    for header in _headers(store, account):
        if not header.migrated:
            yield _sums(store, header.space)


def _sums(store: Store, space: Space) -> bool:
    """Counts a space's heads afresh, which gives its indexes their sums."""
    if (header := store.read(lambda snapshot: snapshot.header(space))) is None:
        return True
    true = Counter({what: 0 for what in header.counts if what not in library.COUNTERS})
    for type in KINDS:
        for head in (
            store.lists.heads_in(space, type, drafts=True) if header.counts.get(type) else ()
        ):
            true.update(counted(head))
    true[WRITES] = header.counts.get(WRITES, 0)
    transaction = store.transaction()
    transaction.finish_migration(header, true)
    return _commits(transaction)


def _usage(store: Store, read_earlier: r.Account) -> bool:
    """Marks the account as migrated. Corrects any of its counters that its spaces contradict."""
    account = store.read(lambda snapshot: snapshot.account(read_earlier.tenant.slug))
    if account is None or account.revision != read_earlier.revision:
        return False  # an item that is not migrated may have been undeleted since
    headers = _headers(store, account)
    true = {what: sum(header.counts.get(what, 0) for header in headers) for what in USAGE}
    wrong = {what: amount for what, amount in true.items() if account.counts.get(what, 0) != amount}
    transaction = store.transaction()
    transaction.finish_migration(account, wrong)
    return _commits(transaction)


def _headers(store: Store, account: r.Account) -> list[r.Header]:
    lists, id = store.lists, account.tenant.id
    owners: Iterator[r.Team | r.Member] = chain(lists.teams(id), lists.members(id))
    return list(lists.headers([account.tenant.space, *(each.space for each in owners)]).values())


def _commits(transaction: Transaction) -> bool:
    try:
        transaction.commit(None)
    except Stale:
        return False
    return True
