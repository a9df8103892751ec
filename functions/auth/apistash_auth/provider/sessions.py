"""Keeps the provider's refresh token, and uses it to ask whether a person may still be here.

One visit to the provider gives one refresh token, which may rotate. So the browser and every client
that it approved share one record. The token is sealed under a random key. Each family holds that
key sealed under its own secret, which is stored nowhere but on its device.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.models.records import core as r
from apistash.models.records.sign_in import Family, ProviderSession
from apistash.services.author import Author
from apistash.services.people import sign_out
from apistash.store import sign_ins
from apistash.store.failures import until_settled
from apistash.store.transaction import Transaction
from apistash_auth import families
from apistash_auth.families import Found
from apistash_auth.provider import join
from apistash_auth.provider.openid import Provider, Withdrawn
from apistash_auth.seal import seal, unseal
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import RefreshToken, new_secret

# With an access token's hour, this keeps a person who was disabled there well within a day.
ASK_EVERY = timedelta(hours=12)
# One renewal asks at a time. If it gets no answer, the others leave the provider alone this long.
ASK_AGAIN_AFTER = timedelta(minutes=5)


def keep(transaction: Transaction, realm: Realm, identity: str, refresh_token: str) -> str:
    """Adds a new session to a sign-in's transaction. Returns its key, or "" if there is none."""
    if not refresh_token:
        return ""
    key, now = new_secret(), r.now()
    session = ProviderSession(
        account=realm.id,
        hash=hash_key(key),
        provider=realm.settings.provider,
        identity=identity,
        sealed_token=seal(refresh_token, key),
        answered=now,
        asked=now,
        ends=now + families.SIGN_IN_LASTS + timedelta(minutes=1),
    )
    transaction.put(session)
    return key


def confirm(site: Site, found: Found, token: RefreshToken) -> datetime | None:
    """Asks the provider, if that is due. Returns when the family ends, or None if it just did."""
    family, now = found.family, r.now()
    if not family.issuer:
        return now + families.SIGN_IN_LASTS if found.slides else family.ends
    session = _session_of(site, found)
    if session is None and family.provider_session:  # it was refused while this family was begun
        families.end(site, found, "sign_in.refused")
        return None
    if session is None or session.provider != found.realm.settings.provider:
        return min(family.ends, now + families.UNCONFIRMED_LASTS)
    if now - session.answered >= ASK_EVERY and now - session.asked >= ASK_AGAIN_AFTER:
        transaction = site.store.transaction()
        transaction.put(session := session.but(asked=now))
        transaction.commit(None)
        try:
            with suppress(Refusal):  # an outage, or a wrong client secret, says nothing of a person
                _ask(site, found, session, unseal(family.sealed_key, token.family_secret))
        except Withdrawn:
            _end_all(site, found, session)
            return None
    return family.ends


def _session_of(site: Site, found: Found) -> ProviderSession | None:
    if not (hash := found.family.provider_session):
        return None
    return site.store.read(lambda s: sign_ins.provider_session(s, found.realm.id, hash))


def _ask(site: Site, found: Found, session: ProviderSession, key: str) -> None:
    provider = Provider.of(site, found.realm)
    tokens = provider.renew(unseal(session.sealed_token, key))
    if isinstance(following := tokens.get("refresh_token"), str) and following:
        # Saved before anything else can fail, since the provider may have spent the old one.
        _save(site, session := session.but(sealed_token=seal(following, key)))
    groups = provider.groups_in(tokens, session.identity)
    user = found.held.member.name
    until_settled(lambda: join.follow(site, user, session.identity, groups))
    _save(site, session.but(answered=r.now()))


def _save(site: Site, session: ProviderSession) -> None:
    transaction = site.store.transaction()
    transaction.overwrite(session)
    transaction.commit(None)


def _end_all(site: Site, found: Found, session: ProviderSession) -> None:
    def began_with_it(family: Family) -> bool:
        return family.provider_session == session.hash

    member, account = found.held.member, found.realm.account
    sign_out.end_all(site.store, account.tenant.slug, member, began_with_it)
    transaction = site.store.transaction()
    transaction.discard(session)
    author = Author(site.store, account, "provider", (), person=member)
    author.commit(transaction, "sign_in.refused", member.name, member)
