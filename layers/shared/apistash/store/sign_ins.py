"""Finds sign-in's records. Imported on first use."""

from collections.abc import Iterator

from apistash.models.records import sign_in as s
from apistash.models.records.core import Member, Record, Tenant
from apistash.store import layout
from apistash.store.layout import Address
from apistash.store.lists import Listing
from apistash.store.snapshot import Snapshot


def settings(snapshot: Snapshot, tenant: Tenant) -> s.Settings:
    """The account's settings, or the defaults. They are read only if the header says they changed.

    So a warm call's read does not grow with them, and is still never stale.
    """
    header = snapshot.header(tenant.space)
    found = None
    if header and header.sign_in:
        found = snapshot.recall(layout.sign_in_settings(tenant.id), s.Settings)
        if found is None or found.id != header.sign_in:
            found = snapshot.get(layout.sign_in_settings(tenant.id), s.Settings)
    return found or s.Settings(account=tenant.id)


def subject(snapshot: Snapshot, account: str, identity: str) -> s.Subject | None:
    return snapshot.get(layout.subject(account, identity), s.Subject)


def alias(snapshot: Snapshot, account: str, name: str) -> s.Alias | None:
    return snapshot.get(layout.alias(account, name), s.Alias)


def member_called(snapshot: Snapshot, account: str, name: str) -> Member | None:
    """The member whom SCIM knows by this name or address, or else the one with this address."""
    found = alias(snapshot, account, name)
    member = snapshot.member(account, found.member.name) if found else None
    return member if member and name in member.scim_names else snapshot.member(account, name)


def groups(snapshot: Snapshot, account: str) -> s.Groups:
    return snapshot.get(layout.groups(account), s.Groups) or s.Groups(account=account)


def sign_ins(snapshot: Snapshot, account: str, connection_name: str) -> s.SignIns | None:
    return snapshot.get(layout.sign_ins(account, connection_name), s.SignIns)


def provider_session(snapshot: Snapshot, account: str, hash: str) -> s.ProviderSession | None:
    return snapshot.get(layout.provider_session(account, hash), s.ProviderSession)


def ticket(snapshot: Snapshot, account: str, kind: str, hash: str) -> s.Ticket | None:
    return snapshot.get(layout.ticket(account, f"{kind} {hash}"), s.Ticket)


def all_sign_ins(
    lists: Listing, account: str, prefix: str = "", after: str = ""
) -> Iterator[s.SignIns]:
    """Those whose Connection's name starts with `prefix`."""
    return lists.under(s.SignIns, layout.sign_ins(account, prefix), after.removeprefix(prefix))


def all_tickets(lists: Listing, account: str, kind: str = "") -> Iterator[s.Ticket]:
    return lists.under(s.Ticket, layout.ticket(account, kind))


def lapsing(account: str) -> dict[str, tuple[type[Record], Address]]:
    """The lists in which the sweep looks for lapsed records."""
    return {
        "sign-ins": (s.SignIns, layout.sign_ins(account, "")),
        "tickets": (s.Ticket, layout.ticket(account, "")),
    }


def all_trusting(lists: Listing, account: str) -> Iterator[s.Trusting]:
    return lists.under(s.Trusting, layout.trusting(account, ""))


def remains(lists: Listing, account: str) -> Iterator[list[Address]]:
    """All that a deleted account leaves here, in the steps that a sweep takes."""
    for held in all_sign_ins(lists, account):
        yield [layout.key(key.hash) for family in held.families for key in family.keys]
        yield [layout.address_of(held)]
    yield list(map(layout.address_of, all_tickets(lists, account)))
    yield list(
        map(layout.address_of, lists.under(s.ProviderSession, layout.provider_session(account, "")))
    )
    for each in lists.under(s.Subject, layout.subject(account, "")):
        yield [layout.address_of(each)]
    yield list(map(layout.address_of, lists.under(s.Alias, layout.alias(account, ""))))
    yield list(map(layout.address_of, all_trusting(lists, account)))
    yield [layout.sign_in_settings(account), layout.groups(account)]
