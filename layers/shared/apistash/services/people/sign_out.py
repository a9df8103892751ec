"""Ends sign-ins: on request, and when they lapse. A Connection goes with its last one."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from apistash.access import rules
from apistash.models.records import core as r
from apistash.models.records.sign_in import Family, SignIns
from apistash.models.space import Space
from apistash.services.people.sign_in_names import prefix_for
from apistash.store import sign_ins
from apistash.store.failures import Stale, until_settled
from apistash.store.snapshot import Snapshot
from apistash.store.store import Store
from apistash.store.transaction import Transaction


def connection_of(snapshot: Snapshot, held: SignIns) -> r.Connection | None:
    """The Connection of these sign-ins. None if an admin has revoked it, which ends them all."""
    connection = snapshot.connection(held.account, held.connection_name)
    return connection if connection and connection.id == held.connection_id else None


def end(
    store: Store, transaction: Transaction, account: r.Account, held: SignIns, family: Family
) -> None:
    """Adds the end of one family to a transaction."""
    transaction.delete_keys(key.hash for key in family.keys)
    if others := [each for each in held.families if each.hash != family.hash]:
        transaction.put(held.but(families=others))
        return
    transaction.delete(held)
    if connection := store.read(lambda snapshot: connection_of(snapshot, held)):
        transaction.delete(connection)
        transaction.check(account)
        transaction.use(account, {"connections": -1})


def end_all(
    store: Store, slug: str, member: Space, wanted: Callable[[Family], bool] = lambda _: True
) -> None:
    """Ends those of a member's sign-ins that are wanted, one in each write."""

    def end_one(name: str) -> bool:
        account, held = store.read(
            lambda s: (s.account(slug), sign_ins.sign_ins(s, member.account, name))
        )
        if not (account and held and (family := next(filter(wanted, held.families), None))):
            return False
        transaction = store.transaction()
        end(store, transaction, account, held, family)
        transaction.commit(None)
        return True

    for held in list(sign_ins.all_sign_ins(store.lists, member.account, prefix_for(member))):
        while held.member == member and until_settled(partial(end_one, held.connection_name)):
            pass


def remove_lapsed(store: Store, account: r.Account, listed: SignIns) -> bool:
    """Removes those of a Connection's sign-ins that no longer work. Returns whether any went."""

    def view(snapshot: Snapshot) -> tuple[SignIns, Family] | None:
        """Finds one that has lapsed. It reads them again, since the list may be out of date."""
        held = sign_ins.sign_ins(snapshot, listed.account, listed.connection_name)
        connection = snapshot.connection(listed.account, listed.connection_name)
        member = snapshot.header(listed.member)
        if held is None or held.member != listed.member:
            return None
        owned = connection and connection.id == held.connection_id and member
        lapsed = (f for f in held.families if not owned or rules.expired(f.ends, snapshot.now))
        return (held, family) if (family := next(lapsed, None)) else None

    removed = False
    with suppress(Stale):  # the next round sees it again
        while found := store.read(view):
            transaction = store.transaction()
            end(store, transaction, account, *found)
            transaction.commit(None)
            removed = True
    return removed
