"""The one way from a credential to a principal. It runs inside the snapshot of the call itself."""

from apistash.access import pace, rules
from apistash.access.principals import Operator, Principal
from apistash.access.rules import Caller
from apistash.models.errors import unauthenticated
from apistash.models.keys import Credential
from apistash.models.records.core import Connection, Member, Record, Tenant
from apistash.store.snapshot import Snapshot


def principal_of(snapshot: Snapshot, credential: Credential) -> Principal:
    """For administration, which the operator's key opens too."""
    key_hash, proof = _key_behind(snapshot, credential)
    operator = snapshot.operator()
    if operator and operator.key_hash == key_hash:
        return Operator((operator, *proof))
    return caller_of(snapshot, credential)


def caller_of(snapshot: Snapshot, credential: Credential) -> Caller:
    """For tools, which only a Connection can call."""
    key_hash, proof = _key_behind(snapshot, credential)
    key = snapshot.key(key_hash)
    connection = key and snapshot.connection(key.tenant.id, key.connection_name)
    if not key or not connection or not rules.opens(key, connection, snapshot.now):
        raise unauthenticated()
    # Another account's address takes nothing, and a client's token works only at its own.
    if credential.account != key.tenant.slug and (credential.account or key.use == "client"):
        raise unauthenticated()
    if key.use == "agent":
        connection = connection.but(member_rights=False)
    caller = standing(snapshot, key.tenant, connection, key, *proof)
    # A browser is never stopped, so that an admin can always get in to raise the limit.
    if credential.kind == "key" and (limit := pace.limit_of(caller.connection)):
        pace.require_not_stopped(snapshot.stop(connection.id), limit, snapshot.now)
    return caller


def standing(snapshot: Snapshot, tenant: Tenant, connection: Connection, *proof: Record) -> Caller:
    """A Connection as a caller, given its member and the spaces that exist in this snapshot."""
    member = None
    if named := connection.ends_with:
        member = snapshot.member(tenant.id, named.name) or snapshot.presumed(
            Member(space=named, teams=connection.teams)
        )
    if connection.client:  # early too, since the team of its role is the first to be bound
        connection, _ = _signed_in(snapshot, tenant, connection, member or None)
    spaces = (tenant.space, *rules.listed_teams(connection, member or None))
    existing = {space.id for space in spaces if snapshot.header(space)}
    if member:  # a member's record still lists the teams that have been deleted
        member = member.but(teams=[t for t in member.teams if t.id in existing or t not in spaces])
    if connection.client:
        connection, settings = _signed_in(snapshot, tenant, connection, member or None)
        proof = (*proof, settings)
    return rules.caller_of(tenant, connection, member or None, existing, snapshot.now, proof)


def _signed_in(
    snapshot: Snapshot, tenant: Tenant, connection: Connection, member: Member | None
) -> tuple[Connection, Record]:
    """A sign-in's Connection under the account's current settings, and those settings."""
    from apistash.access.sign_in import settled  # late, so that a call with a key imports neither
    from apistash.store import sign_ins

    settings = sign_ins.settings(snapshot, tenant)
    return settled(connection, settings, member), settings


def _key_behind(snapshot: Snapshot, credential: Credential) -> tuple[str, tuple[Record, ...]]:
    """The hash of the key that a credential is or stands for, and the records that say so."""
    if credential.kind == "key":
        return credential.hash, ()
    found = snapshot.browser_pass(credential.hash)
    if not found or found.kind != credential.kind or rules.expired(found.expires, snapshot.now):
        raise unauthenticated()
    return found.key_hash, (found,)
