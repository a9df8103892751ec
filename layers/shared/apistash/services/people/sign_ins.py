"""People's sign-ins: inviting, listing and ending them, and unbinding a member."""

import secrets
from collections.abc import Iterator
from datetime import timedelta
from typing import Literal

from apistash.access import rules
from apistash.access import sign_in as access
from apistash.models.errors import Refusal, bad_field
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.models.records.sign_in import BROWSER, COMMAND, SignIns, Subject, Ticket
from apistash.services.admin import models
from apistash.services.admin.session import AdminSession, no_such, require_same
from apistash.services.people import sign_out
from apistash.services.people.models import sign_in as m
from apistash.services.people.sign_in_names import prefix_for
from apistash.store import sign_ins

INVITATION_LASTS = timedelta(days=7)
MAX_INVITATIONS = 5

_KINDS: dict[str, Literal["browser", "command"]] = {BROWSER: "browser", COMMAND: "command"}


def invite(session: AdminSession, request: m.Invite) -> m.Invitation:
    """Makes a link that signs one browser in. Past five unused ones, the oldest stops working."""
    tenant = session.author.account.tenant
    if not access.may_invite(session.principal, request.user):
        own = f"To sign in another browser of your own, open /o/{tenant.slug} in one that is."
        raise Refusal("permission_denied", f"Only an admin can invite somebody. {own}")
    if session.sign_in_settings().issuer:
        cause = f"This account signs in with its provider, at /o/{tenant.slug}, and needs no link."
        raise Refusal("invalid_params", cause)
    member, now = _member(session, request.user), r.now()
    require_same(request.id, member.space.id, "member", request.user)
    if (hash := request.code_hash) and session.store.read(
        lambda snapshot: sign_ins.ticket(snapshot, tenant.id, "invitation", hash)
    ):
        raise bad_field("must be that of a new code", "code_hash")
    secret = "" if request.code_hash else secrets.token_urlsafe(32)
    ticket = Ticket(
        account=tenant.id,
        kind="invitation",
        hash=request.code_hash or hash_key(secret),
        member=member.space,
        made=now,
        expires=now + INVITATION_LASTS,
    )
    transaction = session.author.begin()
    transaction.put(ticket)
    newest = sorted(_invitations(session, member), key=lambda each: each.made, reverse=True)
    for old in newest[MAX_INVITATIONS - 1 :][:20]:
        transaction.discard(old)
    session.author.commit(transaction, "member.invite", request.user, member.space)
    return m.Invitation(path=f"/o/{tenant.slug}/invitation?code={secret}", expires=ticket.expires)


def list_sign_ins(session: AdminSession, request: m.ListSignIns) -> m.SignInEntries:
    everybody = request.user is None and session.principal.role in ("operator", "admin")
    user = request.user or access.own_user(session.principal) or ""
    member = None if everybody else _managed(session, user)
    page, more = session.page(_held(session, member, request.cursor), request.but(limit=40))
    live = session.store.read(
        lambda snapshot: [held for held in page if sign_out.connection_of(snapshot, held)]
    )
    members = session.store.lists.existing(held.member for held in live)
    entries = [
        entry for held in live if held.member.id in members for entry in _entries(session, held)
    ]
    if more is None:
        entries += map(_invitation_entry, _invitations(session, member))
    unexpired = [entry for entry in entries if not rules.expired(entry.ends, r.now())]
    return m.SignInEntries(items=unexpired, next_cursor=more)


def end_sign_in(session: AdminSession, request: m.EndSignIn) -> models.Changed:
    member, author = _managed(session, request.user), session.author
    transaction = author.begin()
    for held in _held(session, member):
        for family in (each for each in held.families if each.id == request.sign_in):
            sign_out.end(session.store, transaction, author.account, held, family)
            author.commit(
                transaction, "sign_in.end", request.user, member.space, client=held.client_name
            )
            return models.Changed(changed=True)
    for ticket in (
        each for each in _invitations(session, member) if each.hash[:12] == request.sign_in
    ):
        transaction.delete(ticket)
        author.commit(transaction, "member.uninvite", request.user, member.space)
        return models.Changed(changed=True)
    return models.Changed(changed=False)


def unbind(session: AdminSession, request: m.OneMember) -> models.Changed:
    """Lets the next person who proves the member's address at the provider become that member."""
    member = _member(session, request.user)
    if not member.identity:
        return models.Changed(changed=False)
    transaction = session.author.begin()
    transaction.put(member.but(identity=""))
    transaction.discard(Subject.of(member))
    session.author.commit(transaction, "member.unbind", request.user, member.space)
    return models.Changed(changed=True)


def _member(session: AdminSession, user: str) -> r.Member:
    member = session.store.read(lambda snapshot: snapshot.member(session.account_id, user))
    if member is None:
        raise no_such("member", user)
    return member


def _managed(session: AdminSession, user: str) -> r.Member:
    if not access.may_manage_sign_ins(session.principal, user):
        raise Refusal("permission_denied", "Only an admin can see or end others' sign-ins.")
    return _member(session, user)


def _held(session: AdminSession, member: r.Member | None, after: str = "") -> Iterator[SignIns]:
    prefix = prefix_for(member.space) if member else ""
    found = sign_ins.all_sign_ins(session.store.lists, session.account_id, prefix, after)
    return (held for held in found if member is None or held.member.id == member.space.id)


def _invitations(session: AdminSession, member: r.Member | None) -> Iterator[Ticket]:
    tickets = sign_ins.all_tickets(session.store.lists, session.account_id, "invitation")
    found = (each for each in tickets if not each.redeemed)
    return (each for each in found if member is None or each.member.id == member.space.id)


def _entries(session: AdminSession, held: SignIns) -> Iterator[m.SignInEntry]:
    own = access.key_of(session.principal)
    for family in held.families:
        yield m.SignInEntry(
            sign_in=family.id,
            user=held.member.name,
            kind=_KINDS.get(held.client_id, "client"),
            client=held.client_name,
            connection=held.connection_name,
            current=any(own and own.hash == key.hash for key in family.keys),
            **family.model_dump(include={"device", "started", "renewed", "ends"}),
        )


def _invitation_entry(ticket: Ticket) -> m.SignInEntry:
    return m.SignInEntry(
        sign_in=ticket.hash[:12],
        user=ticket.member.name,
        kind="invitation",
        client="An unused invitation",
        connection=None,
        started=ticket.made,
        renewed=ticket.made,
        ends=ticket.expires,
    )
