"""Where sign-in's records live, and how they are found. Imported on first use."""

import hashlib
from collections.abc import Iterator

from apistash.models.records import sign_in as s
from apistash.models.records.core import Member, Record, Tenant
from apistash.store import layout
from apistash.store.layout import Address
from apistash.store.lists import Listing
from apistash.store.snapshot import Snapshot


def address_of(record: Record) -> Address:
    match record:
        case s.Settings():
            return _settings(record.account)
        case s.Subject():
            return _subject(record.account, record.identity)
        case s.Alias():
            return _alias(record.account, record.name)
        case s.Trusting():
            return _trusting(record.account, record.connection_name)
        case s.Groups():
            return _groups(record.account)
        case s.SignIns():
            return _sign_ins(record.account, record.connection_name)
        case s.ProviderSession():
            return _provider_session(record.account, record.hash)
        case s.Ticket():
            return _ticket(record.account, f"{record.kind} {record.hash}")
    raise TypeError(f"{type(record).__name__} has no address")


def settings(snapshot: Snapshot, tenant: Tenant) -> s.Settings:
    """The account's settings, or the defaults. They are read only if the header says they changed.

    So a warm call's read does not grow with them, and is still never stale.
    """
    header = snapshot.header(tenant.space)
    found = None
    if header and header.sign_in:
        found = snapshot.recall(_settings(tenant.id), s.Settings)
        if found is None or found.id != header.sign_in:
            found = snapshot.get(_settings(tenant.id), s.Settings)
    return found or s.Settings(account=tenant.id)


def subject(snapshot: Snapshot, account: str, identity: str) -> s.Subject | None:
    return snapshot.get(_subject(account, identity), s.Subject)


def alias(snapshot: Snapshot, account: str, name: str) -> s.Alias | None:
    return snapshot.get(_alias(account, name), s.Alias)


def member_called(snapshot: Snapshot, account: str, name: str) -> Member | None:
    """The member whom SCIM knows by this name or address, or else the one with this address."""
    found = alias(snapshot, account, name)
    member = snapshot.member(account, found.member.name) if found else None
    return member if member and name in member.scim_names else snapshot.member(account, name)


def groups(snapshot: Snapshot, account: str) -> s.Groups:
    return snapshot.get(_groups(account), s.Groups) or s.Groups(account=account)


def sign_ins(snapshot: Snapshot, account: str, connection_name: str) -> s.SignIns | None:
    return snapshot.get(_sign_ins(account, connection_name), s.SignIns)


def provider_session(snapshot: Snapshot, account: str, hash: str) -> s.ProviderSession | None:
    return snapshot.get(_provider_session(account, hash), s.ProviderSession)


def ticket(snapshot: Snapshot, account: str, kind: str, hash: str) -> s.Ticket | None:
    return snapshot.get(_ticket(account, f"{kind} {hash}"), s.Ticket)


def all_sign_ins(
    lists: Listing, account: str, prefix: str = "", after: str = ""
) -> Iterator[s.SignIns]:
    """Those whose Connection's name starts with `prefix`."""
    return lists.under(s.SignIns, _sign_ins(account, prefix), after.removeprefix(prefix))


def all_tickets(lists: Listing, account: str, kind: str = "") -> Iterator[s.Ticket]:
    return lists.under(s.Ticket, _ticket(account, kind))


def lapsing(account: str) -> dict[str, tuple[type[Record], Address]]:
    """The lists in which the sweep looks for lapsed records."""
    return {
        "sign-ins": (s.SignIns, _sign_ins(account, "")),
        "tickets": (s.Ticket, _ticket(account, "")),
    }


def all_trusting(lists: Listing, account: str) -> Iterator[s.Trusting]:
    return lists.under(s.Trusting, _trusting(account, ""))


def remains(lists: Listing, account: str) -> Iterator[list[Address]]:
    """All that a deleted account leaves here, in the steps that a sweep takes."""
    for held in all_sign_ins(lists, account):
        yield [layout.key(key.hash) for family in held.families for key in family.keys]
        yield [address_of(held)]
    yield list(map(address_of, all_tickets(lists, account)))
    yield list(map(address_of, lists.under(s.ProviderSession, _provider_session(account, ""))))
    for each in lists.under(s.Subject, _subject(account, "")):
        yield [address_of(each)]
    yield list(map(address_of, lists.under(s.Alias, _alias(account, ""))))
    yield list(map(address_of, all_trusting(lists, account)))
    yield [_settings(account), _groups(account)]


def _settings(account: str) -> Address:
    return Address("access", f"{account}#settings", "sign-in")


def _groups(account: str) -> Address:
    return Address("access", f"{account}#settings", "groups")


def _trusting(account: str, connection_name: str) -> Address:
    return Address("access", f"{account}#trusts", connection_name)


def _alias(account: str, name: str) -> Address:
    return Address("access", f"{account}#aliases", name)


def _subject(account: str, identity: str) -> Address:
    digest = identity and hashlib.sha256(identity.encode()).hexdigest()
    return Address("access", f"{account}#subjects", digest)


def _sign_ins(account: str, connection_name: str) -> Address:
    return Address("access", f"{account}#sign-ins", connection_name)


def _provider_session(account: str, hash: str) -> Address:
    return Address("access", f"{account}#provider-sessions", hash)


def _ticket(account: str, name: str) -> Address:
    return Address("access", f"{account}#tickets", name)
