"""Removes records that no longer work: lapsed sign-ins and tickets, and old closed proposals.

Nothing depends on how soon they go. So a scheduled sweep looks at only a few, and the next one goes
on from there. An idle sweep then costs the same however large the accounts are.
"""

import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import chain
from typing import Any

from apistash.access import rules
from apistash.models.records.core import Account, Record, SweepPlace, now
from apistash.models.records.proposal import Proposal
from apistash.models.records.sign_in import Ticket
from apistash.services.people.sign_out import remove_lapsed
from apistash.store import sweep_place
from apistash.store.store import Store

RECORDS_PER_SWEEP = 25
CLOSED_PROPOSALS_STAY = timedelta(days=90)


def remove_all(store: Store, account: Account | None, deadline: float) -> None:
    """Goes through one account or all, until `time.monotonic` passes the deadline."""
    accounts = iter([account]) if account else store.lists.accounts()
    for _ in _walk(store, accounts, SweepPlace()):
        if time.monotonic() > deadline:
            return


def remove_some(store: Store, deadline: float) -> None:
    """Goes on from where the last call stopped. The records that it removes do not count."""
    start = store.read(sweep_place.read)
    first = start.account and store.read(lambda snapshot: snapshot.account(start.account))
    later = sweep_place.accounts_after(store.lists, start.account, RECORDS_PER_SWEEP)
    accounts = chain([first] if first else [], later)
    end, kept = SweepPlace(), 0
    for place, removed in _walk(store, accounts, start):
        kept += not removed
        if kept >= RECORDS_PER_SWEEP or time.monotonic() > deadline:
            end = place
            break
    if end != start.but(revision=""):
        transaction = store.transaction()
        transaction.overwrite(end)
        transaction.commit(None)


def _walk(
    store: Store, accounts: Iterator[Account], start: SweepPlace
) -> Iterator[tuple[SweepPlace, bool]]:
    """Yields the place of each step, and whether it removed anything."""
    for account in accounts:
        slug = account.tenant.slug
        for kind, remove in sorted(_REMOVERS.items()):
            if (slug, kind) < (start.account, start.kind):
                continue
            resumed = (slug, kind) == (start.account, start.kind)
            place = start if resumed else SweepPlace(account=slug, kind=kind)
            if not resumed:
                yield place, False  # a list costs a request even if it is empty
            for after, record in sweep_place.records(
                store.lists, account, place, RECORDS_PER_SWEEP
            ):
                yield place.but(after=after), remove(store, account, record)


def _remove_ticket(store: Store, _: Account, ticket: Ticket) -> bool:
    return rules.expired(ticket.expires, now()) and _discard(store, ticket)


def _remove_proposal(store: Store, _: Account, proposal: Proposal) -> bool:
    return now() - proposal.at > CLOSED_PROPOSALS_STAY and _discard(store, proposal)


def _discard(store: Store, record: Record) -> bool:
    transaction = store.transaction()
    transaction.discard(record)
    transaction.commit(None)
    return True


_REMOVERS: dict[str, Callable[[Store, Account, Any], bool]] = {
    "proposals": _remove_proposal,
    "sign-ins": remove_lapsed,
    "tickets": _remove_ticket,
}
