"""A browser's own sign-in, which is what lets a person approve clients and open the dashboard."""

import hmac
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from apistash.models.errors import Refusal
from apistash.models.keys import Credential
from apistash.models.records import core as r
from apistash.models.records.sign_in import BROWSER
from apistash.models.space import Space
from apistash.store.failures import Stale, until_settled
from apistash.store.transaction import Transaction
from apistash.transport import web
from apistash_auth import begin, families, labels
from apistash_auth.families import Found
from apistash_auth.seal import unseal
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import RefreshToken, derived, first_tokens

# With a provider, signing in again costs a click, and brings the person's groups up to date.
WITH_PROVIDER_LASTS = timedelta(hours=12)
RENEWED_EVERY = timedelta(hours=1)
# The longest that browsers keep a cookie. The server decides when the sign-in ends.
COOKIE_SECONDS = 400 * 86_400


@dataclass(frozen=True)
class Person:
    found: Found
    token: RefreshToken

    @property
    def member(self) -> Space:
        return self.found.held.member

    @property
    def credential(self) -> Credential:
        """The credential with which to call the admin API as this person."""
        return Credential(self.found.family.keys[0].hash)

    @property
    def session_key(self) -> str:
        """The key to the provider's session. Clients that this browser approves get a copy."""
        return unseal(self.found.family.sealed_key, self.token.family_secret)

    @property
    def form_token(self) -> str:
        """Proves that a form came from this browser's own page."""
        return derived(self.token.text, "form")

    def require_own_form(self, site: Site) -> None:
        if not hmac.compare_digest(site.sent("token").encode(), self.form_token.encode()):
            raise Refusal("permission_denied", "That page is from an earlier sign-in. Reload it.")


def person_at(site: Site) -> Person | None:
    """Who this browser is signed in as. A suspended member is refused."""
    token = _token(site)
    found = families.find(site, token)
    if not (token and found and found.held.client_id == BROWSER):
        return None
    if token.hash != found.family.token_hash or found.family.issuer != found.realm.settings.issuer:
        return None
    if found.caller is None:
        if not site.store.lists.existing([found.held.member]):
            return None  # they may have been added again, as somebody new
        raise begin.no_access(found.held.member.name)
    if found.slides and r.now() - found.family.renewed > RENEWED_EVERY:
        with suppress(Stale):
            _renew(site, found)
            return Person(families.find(site, token) or found, token)
    return Person(found, token)


def sign_in(
    site: Site,
    realm: Realm,
    member: Space,
    transaction: Transaction,
    session_key: str = "",
    seed: str = "",
) -> str:
    """Commits the transaction together with a new sign-in. Returns the cookie to set."""
    begun = begin.prepare(site, realm, member, BROWSER, "Browser")
    issuer, tokens = realm.settings.issuer, first_tokens(begun.connection.name, seed)
    ends = r.now() + (WITH_PROVIDER_LASTS if issuer else families.SIGN_IN_LASTS)
    origin = begin.Origin(labels.browser_of(site.request), issuer, session_key, ends)
    begun.commit(transaction, tokens, origin)
    return cookie_for(site, tokens.refresh.text)


def sign_out(site: Site) -> str:
    """Ends this browser's sign-in, if it has one. Returns the cookie to set."""

    def end() -> None:
        found = families.find(site, _token(site))
        if found and found.held.client_id == BROWSER:
            families.end(site, found, "sign_in.end")

    until_settled(end)
    return cookie_for(site, "")


def cookie_for(site: Site, value: str) -> str:
    return web.set_cookie(site.request, _cookie_name(site), value, COOKIE_SECONDS, site.path)


def _renew(site: Site, found: Found) -> None:
    now = r.now()
    key = found.family.keys[0].but(expires=now + families.SIGN_IN_LASTS)
    transaction = site.store.transaction()
    transaction.overwrite(families.key_for(found.realm, found.held, found.family, key, "browser"))
    family = found.family.but(renewed=now, ends=key.expires, keys=[key])
    families.save(transaction, found.held, family)
    transaction.commit(None)


def _token(site: Site) -> RefreshToken | None:
    return RefreshToken.parse(web.cookie(site.request, _cookie_name(site)))


def _cookie_name(site: Site) -> str:
    return f"apistash-o-{site.slug}"
