"""Begins a sign-in: a new family, in the one Connection of that member and client."""

from dataclasses import dataclass, field
from datetime import datetime

from apistash.access import room, rules
from apistash.access.rules import Caller
from apistash.models.errors import Refusal, restore_unfinished
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.models.records.sign_in import BROWSER, COMMAND, Family, SignIns
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.people import sign_in_names
from apistash.store import sign_ins
from apistash.store.snapshot import Snapshot
from apistash.store.transaction import Transaction
from apistash_auth import families
from apistash_auth.seal import seal
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import Tokens

MAX_CLIENTS = 50
MAX_DEVICES = 10


@dataclass(frozen=True)
class Origin:
    """Where a new sign-in comes from."""

    device: str
    # The provider at which the person signed in, and the key of that visit's session, if any.
    issuer: str
    session_key: str = field(repr=False)
    ends: datetime


@dataclass(frozen=True)
class Beginning:
    """A sign-in that has passed its checks, with the records that will hold it."""

    site: Site
    realm: Realm
    caller: Caller
    connection: r.Connection
    held: SignIns

    def commit(self, transaction: Transaction, tokens: Tokens, origin: Origin) -> None:
        """Adds the family that starts with these tokens, and commits."""
        held, now = self.held, r.now()
        author = Author.of(self.site.store, self.realm.account, self.caller)
        transaction.check(self.realm.account, *self.caller.proof)
        if not self.connection.revision:
            transaction.put(self.connection)
            author.use(transaction, {"connections": 1})
        oldest = min(held.families, key=lambda family: family.renewed, default=None)
        if oldest and (len(held.families) >= MAX_DEVICES or rules.expired(oldest.ends, now)):
            transaction.delete_keys(key.hash for key in oldest.keys)
            held = held.but(families=[each for each in held.families if each is not oldest])
        family = Family(
            hash=tokens.refresh.family,
            device=origin.device,
            issuer=origin.issuer,
            provider_session=origin.session_key and hash_key(origin.session_key),
            sealed_key=seal(origin.session_key, tokens.refresh.family_secret),
            started=now,
            renewed=now,
            ends=origin.ends,
            token_hash="",
        )
        family = families.issue(transaction, self.realm, held, family, tokens)
        families.save(transaction, held, family)
        details = {"client": held.client_name, "device": origin.device}
        author.commit(transaction, "sign_in.start", held.member.name, held.member, **details)


def prepare(site: Site, realm: Realm, member: Space, client_id: str, client_name: str) -> Beginning:
    """Checks all that could stop this sign-in, and writes nothing."""
    own = list(sign_ins.all_sign_ins(site.store.lists, realm.id, sign_in_names.prefix_for(member)))
    name = next((each.connection_name for each in own if each.client_id == client_id), None)
    built_in = client_id in (BROWSER, COMMAND)
    if name is None and not built_in and len(own) >= MAX_CLIENTS:
        cause = f"You are signed in to {MAX_CLIENTS} clients. End some at {site.issuer}."
        raise Refusal("capacity_exceeded", cause)
    new = r.Connection(
        account=realm.id,
        id=r.new_id(),
        name=name or sign_in_names.name_for(member, client_id, client_name),
        member=member,
        client=client_name,
        follow_teams=True,
        member_rights=built_in,
        key_hashes=[],
        created_at=r.now(),
    )

    def view(snapshot: Snapshot) -> Beginning:
        connection = snapshot.connection(realm.id, new.name) or new
        held = sign_ins.sign_ins(snapshot, realm.id, new.name)
        if snapshot.restore():
            raise restore_unfinished()
        if connection is new:
            room.require_room(realm.account, {"connections": 1})
            held = _first_sign_ins(new, member, client_id).but(
                revision=held.revision if held else ""
            )
        if not held or (held.connection_id, held.client_id) != (connection.id, client_id):
            raise Refusal("already_exists", f"Ask an admin to revoke the Connection '{new.name}'.")
        if held.member != member or not (
            caller := families.caller_for(snapshot, realm, connection)
        ):
            raise no_access(member.name)
        return Beginning(site, realm, caller, connection, held)

    return site.store.read(view)


def no_access(user: str) -> Refusal:
    return Refusal("permission_denied", f"{user} is suspended or was removed. Ask an admin.")


def _first_sign_ins(connection: r.Connection, member: Space, client_id: str) -> SignIns:
    return SignIns(
        account=connection.account,
        connection_name=connection.name,
        connection_id=connection.id,
        member=member,
        client_id=client_id,
        client_name=connection.client,
        families=[],
    )
