"""Finds, renews and ends a family: one sign-in on one device, and its tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.models.records.sign_in import BROWSER, COMMAND, Family, Issued, SignIns, Spent
from apistash.services.author import Author
from apistash.services.identity import standing
from apistash.services.people import sign_out
from apistash.store import sign_ins
from apistash.store.snapshot import Snapshot
from apistash.store.transaction import Transaction
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import RefreshToken, Tokens, new_secret

ACCESS_LASTS = timedelta(hours=1)
SIGN_IN_LASTS = timedelta(days=30)
# How long a sign-in lasts if its provider gave no refresh token to check it with.
UNCONFIRMED_LASTS = timedelta(days=1)
GRACE = timedelta(seconds=30)
# Of one family: the access tokens that work at once, and the refreshes that the grace covers.
MAX_KEYS = 16
MAX_SPENT = 8


@dataclass(frozen=True)
class Found:
    """A live family, with the records that a write to it must check."""

    realm: Realm
    held: SignIns
    family: Family
    connection: r.Connection
    # None while its member is suspended or gone.
    caller: Caller | None

    @property
    def slides(self) -> bool:
        """Whether use extends the sign-in. It extends an invited one, until there is a provider."""
        return not (self.family.issuer or self.realm.settings.issuer)


def find(site: Site, token: RefreshToken | None) -> Found | None:
    """Finds a refresh token's family. The token may be a spent one, which the caller must check."""
    if token is None:
        return None
    return find_where(site, token.connection_name, lambda family: family.hash == token.family)


def find_where(site: Site, name: str, wanted: Callable[[Family], bool]) -> Found | None:
    def view(snapshot: Snapshot) -> Found | None:
        realm = site.realm_in(snapshot)
        held = realm and sign_ins.sign_ins(snapshot, realm.id, name)
        if not (realm and held and (connection := sign_out.connection_of(snapshot, held))):
            return None
        family = next(filter(wanted, held.families), None)
        if family is None or rules.expired(family.ends, snapshot.now):
            return None
        return Found(realm, held, family, connection, caller_for(snapshot, realm, connection))

    return site.store.read(view)


def caller_for(snapshot: Snapshot, realm: Realm, connection: r.Connection) -> Caller | None:
    try:
        return standing(snapshot, realm.account.tenant, connection)
    except Refusal:
        return None


def rotate(site: Site, found: Found, caller: Caller, token: RefreshToken, ends: datetime) -> Tokens:
    """Spends a refresh token that `renews`. Raises `Stale` if another session just did."""
    family, transaction = found.family, site.store.transaction()
    if token.hash != family.token_hash:
        family = _without_last_answer(transaction, family, token)
    now, salt = r.now(), new_secret()
    tokens = token.successors(salt)
    recent = [each for each in family.spent if now - each.at <= GRACE]
    spent = [*recent, Spent(hash=token.hash, salt=salt, at=now)][-MAX_SPENT:]
    transaction.check(*caller.proof)
    family = family.but(renewed=now, ends=ends, spent=spent)
    save(transaction, found.held, issue(transaction, found.realm, found.held, family, tokens))
    transaction.commit(None)
    return tokens


def renews(family: Family, token: RefreshToken) -> bool:
    """Whether it is the current token, or the one before, whose answer may have been lost.

    Renewing with the one before voids the current one. So if two hold copies, the next renewal of
    whoever was first is a reuse, and ends the family.
    """
    return token.hash in (family.token_hash, *(each.hash for each in family.spent[-1:]))


def _without_last_answer(transaction: Transaction, family: Family, token: RefreshToken) -> Family:
    lost = token.successors(family.spent[-1].salt)
    void = {hash_key(lost.access), hash_key(lost.agent)}
    transaction.delete_keys(key.hash for key in family.keys if key.hash in void)
    return family.but(spent=[], keys=[key for key in family.keys if key.hash not in void])


def replay(family: Family, token: RefreshToken) -> Tokens | None:
    """The family's current tokens, if this one was spent within the grace."""
    hashes = [each.hash for each in family.spent]
    steps = family.spent[hashes.index(token.hash) :] if token.hash in hashes else []
    if not steps or r.now() - steps[0].at > GRACE:
        return None
    for step in steps:
        tokens = token.successors(step.salt)
        token = tokens.refresh
    return tokens


def issue(
    transaction: Transaction, realm: Realm, held: SignIns, family: Family, tokens: Tokens
) -> Family:
    """Stores a generation's access tokens, and removes those that have expired or are too many."""
    now = r.now()
    uses: dict[str, r.TokenUse] = {tokens.access: "client"}
    expires = min(now + ACCESS_LASTS, family.ends)
    if held.client_id == COMMAND:
        uses = {tokens.access: "command", tokens.agent: "agent"}
    elif held.client_id == BROWSER:  # nobody is told this token: dashboard sessions stand for it
        uses, expires = {tokens.access: "browser"}, family.ends
    new = [Issued(hash=hash_key(token), expires=expires) for token in uses]
    pairs = zip(new, uses.values(), strict=True)
    transaction.put(*(key_for(realm, held, family, *pair) for pair in pairs))
    kept = [*(key for key in family.keys if key.expires > now), *new][-MAX_KEYS:]
    transaction.delete_keys(key.hash for key in family.keys if key not in kept)
    return family.but(token_hash=tokens.refresh.hash, keys=kept)


def key_for(realm: Realm, held: SignIns, family: Family, issued: Issued, use: r.TokenUse) -> r.Key:
    return r.Key(
        hash=issued.hash,
        tenant=realm.account.tenant,
        connection_id=held.connection_id,
        connection_name=held.connection_name,
        expires=issued.expires,
        use=use,
        sign_in=family.id,
    )


def save(transaction: Transaction, held: SignIns, family: Family) -> None:
    others = [each for each in held.families if each.hash != family.hash]
    transaction.put(held.but(families=[*others, family]))


def end(site: Site, found: Found, action: str) -> None:
    held = found.held
    actor = f"connection:{held.connection_name}"
    author = Author(site.store, found.realm.account, actor, (), person=held.member)
    transaction = site.store.transaction()
    sign_out.end(site.store, transaction, found.realm.account, held, found.family)
    author.commit(transaction, action, held.member.name, held.member, client=held.client_name)


def seconds_left(family_ends: datetime, issued: datetime) -> int:
    """How much longer an access token works that was issued at that moment."""
    return max(0, round((min(issued + ACCESS_LASTS, family_ends) - r.now()).total_seconds()))
