"""Connections: creating and changing them, and their keys."""

from datetime import timedelta
from typing import Any

from apistash.access import permissions, rules
from apistash.models.errors import Refusal, bad_field
from apistash.models.records import core as r
from apistash.models.records.sign_in import Trusting
from apistash.models.specs import (
    LET_IT_WRITE,
    NOT_FOR_A_PLANNER,
    ONE_PERSON,
    ONLY_PLANS,
    ConnectionSpec,
)
from apistash.models.trust import ANY_BRANCH, admits_any_branch
from apistash.services.admin import models
from apistash.services.admin.session import AdminSession, no_such, require_same, require_unchanged
from apistash.services.people.models import connections as m
from apistash.services.people.references import settings_by_id
from apistash.store.snapshot import Snapshot
from apistash.store.transaction import Transaction

SETTINGS = tuple(name for name in ConnectionSpec.model_fields if name != "name")
HAS_NO_KEY = "must be left out, since a Connection with `trust` has no key"


def create_connection(session: AdminSession, request: m.CreateConnection) -> models.Changed:
    author, connection = session.author, as_created(session, request)
    transaction = author.begin()
    _save(transaction, None, connection)
    if request.key_hash:
        _add_key(session, transaction, connection, request.key_hash)
    author.use(transaction, {"connections": 1})
    details = request.model_dump(mode="json", include=set(SETTINGS), exclude_defaults=True)
    author.commit(transaction, "connection.create", request.name, connection, **details)
    return models.Changed(changed=True)


def as_created(session: AdminSession, request: m.CreateConnection) -> r.Connection:
    if bool(request.key_hash) == bool(request.trust):
        raise bad_field(HAS_NO_KEY if request.trust else "is required", "key_hash")
    if session.store.read(lambda snapshot: snapshot.connection(session.account_id, request.name)):
        raise Refusal("already_exists", f"There is a Connection '{request.name}' already.")
    return r.Connection(
        account=session.account_id,
        id=r.new_id(),
        name=request.name,
        key_hashes=[request.key_hash] if request.key_hash else [],
        managed=request.managed,
        created_at=(now := r.now()),
        key_made_at=now if request.key_hash else None,
        **settings_by_id(session, {name: getattr(request, name) for name in SETTINGS}),
    )


def update_connection(session: AdminSession, request: m.UpdateConnection) -> models.Changed:
    old = usable(session, request.name, request.id, request.revision)
    if not (changes := changes_to(session, old, request)):
        return models.Changed(changed=False)
    transaction = session.author.begin()
    _save(transaction, old, old.but(**changes))
    changed = {"user" if name == "member" else name for name in changes}
    details = request.model_dump(mode="json", include=changed)
    session.author.commit(transaction, "connection.update", request.name, old, **details)
    return models.Changed(changed=True)


def changes_to(
    session: AdminSession, old: r.Connection, request: m.UpdateConnection
) -> dict[str, Any]:
    """The fields of the record that the request changes."""
    fields = settings_by_id(session, request.given(*SETTINGS)) | {
        "managed": old.managed or request.managed
    }
    assignment: Any = fields.get("assignment")
    if old.assignment and assignment and assignment.id == old.assignment.id:
        del fields["assignment"]
    for name in NOT_FOR_A_PLANNER:
        if fields.get("plans", old.plans) and fields.get(name, getattr(old, name)):
            raise bad_field(ONLY_PLANS, name)
    new = old.but(**fields)
    if new.member and new.holder:
        raise bad_field(ONE_PERSON, "holder")
    if new.trust:
        writes = any(getattr(new, name) for name in LET_IT_WRITE)
        if writes and admits_any_branch(new.trust.subject, new.trust.claims):
            raise bad_field(ANY_BRANCH, "trust", "subject")
        fields |= {"key_hashes": [], "key_made_at": None}
    return {name: value for name, value in fields.items() if value != getattr(old, name)}


def rotate_connection(session: AdminSession, request: m.RotateConnection) -> models.Changed:
    connection = rotatable(session, request)
    kept = connection.key_hashes[:1] if request.overlap_seconds else []
    transaction = session.author.begin()
    _add_key(session, transaction, connection, request.key_hash)
    for current in kept:
        ends = r.now() + timedelta(seconds=request.overlap_seconds)
        transaction.overwrite(_key(session, connection, current).but(expires=ends))
    transaction.delete_keys(connection.key_hashes[len(kept) :])
    transaction.put(connection.but(key_hashes=[request.key_hash, *kept], key_made_at=r.now()))
    overlap = request.overlap_seconds
    session.author.commit(
        transaction, "connection.rotate", request.name, connection, overlap_seconds=overlap
    )
    return models.Changed(changed=True)


def revoke_connection(session: AdminSession, request: m.OneConnection) -> models.Changed:
    connection = opened(session, request.name, request.id)
    transaction = session.author.begin()
    transaction.delete(connection)
    transaction.delete_keys(connection.key_hashes)
    if trusting := Trusting.of(connection):
        transaction.discard(trusting)
    session.author.use(transaction, {"connections": -1})
    session.author.commit(transaction, "connection.revoke", request.name, connection)
    return models.Changed(changed=True)


def existing(session: AdminSession, snapshot: Snapshot, name: str) -> r.Connection:
    connection = snapshot.connection(session.account_id, name)
    if connection is None or not permissions.is_own(session.principal, connection.member):
        raise no_such("Connection", name)
    return connection


def opened(session: AdminSession, name: str, id: str | None) -> r.Connection:
    connection = session.store.read(lambda snapshot: existing(session, snapshot, name))
    require_same(id, connection.id, "Connection", name)
    return connection


def usable(session: AdminSession, name: str, id: str | None, revision: str | None) -> r.Connection:
    """Finds a Connection to change. Refuses a sign-in, and one whose member has left."""

    def view(snapshot: Snapshot) -> r.Connection:
        connection = existing(session, snapshot, name)
        require_same(id, connection.id, "Connection", name)
        require_unchanged(revision, connection, "Connection")
        if connection.client:
            cause = "is a sign-in, which follows the account's sign_in settings and has no key"
            raise Refusal("invalid_params", f"'{name}' {cause}. It can only be revoked.")
        named = connection.ends_with
        if named and rules.member_left(connection, snapshot.member(named.account, named.name)):
            raise Refusal(
                "invalid_params", f"The member of '{name}' has left. Revoke it, and create another."
            )
        return connection

    return session.store.read(view)


def rotatable(session: AdminSession, request: m.Rotation) -> r.Connection:
    connection = usable(session, request.name, request.id, request.revision)
    if connection.trust:
        raise Refusal(
            "invalid_params", f"'{request.name}' has `trust`, so it has no key to replace."
        )
    return connection


def _save(transaction: Transaction, old: r.Connection | None, new: r.Connection) -> None:
    """Writes a Connection with the copy of its trust, and without the keys that it has lost."""
    transaction.put(new)
    if trusting := Trusting.of(new):
        transaction.overwrite(trusting)
        transaction.delete_keys(old.key_hashes if old else ())
    elif old and (trusting := Trusting.of(old)):
        transaction.discard(trusting)


def _key(session: AdminSession, connection: r.Connection, hash: str) -> r.Key:
    tenant = session.author.account.tenant
    return r.Key(
        hash=hash, tenant=tenant, connection_id=connection.id, connection_name=connection.name
    )


def _add_key(
    session: AdminSession, transaction: Transaction, connection: r.Connection, hash: str
) -> None:
    key, operator = session.store.read(lambda snapshot: (snapshot.key(hash), snapshot.operator()))
    if key or (operator and operator.key_hash == hash):
        raise bad_field("must be that of a new key", "key_hash")
    transaction.check(*([operator] if operator else []))
    transaction.put(_key(session, connection, hash))
