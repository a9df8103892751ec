"""Sends a person to the provider, and takes them back.

Nothing is stored until the provider has vouched for somebody. An attempt lives in a cookie, from
whose secret its state, nonce and verifier are derived.
"""

import hmac
import re
from urllib.parse import quote, unquote

from apistash.models.errors import Refusal
from apistash.store.failures import until_settled
from apistash.transport import web
from apistash.transport.gateway import Response
from apistash_auth import browsers, replies
from apistash_auth.provider import join
from apistash_auth.provider.openid import Attempt, Provider
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import new_secret

ATTEMPT_SECONDS = 900
MAX_ATTEMPTS = 4
MAX_COOKIE = 3_800

_TRY = re.compile(r"apistash-try-[\w-]{8}", re.ASCII)


def start(site: Site) -> Response:
    return ask(site, site.realm(), "")


def ask(site: Site, realm: Realm | None, then: str) -> Response:
    """Has the person sign in, and go on to `then` under the account's address."""
    if not (realm and realm.settings.issuer):  # an unknown account looks like one with no provider
        return replies.page(site, "invited_only", 200)
    attempt = Attempt(new_secret(), realm.settings.provider, site.slug)
    kept = f"{attempt.secret}~{quote(then, safe='/?&=:+')}"
    if len(kept) > MAX_COOKIE:
        raise Refusal("limit_exceeded", "The client's request is too long to sign in for.")
    address = Provider.of(site, realm).authorization_url(attempt)
    return replies.redirect(address, _cookie(site, attempt.state, kept), *_crowded_out(site))


def _crowded_out(site: Site) -> list[str]:
    """Removes abandoned attempts once they are many: API Gateway refuses headers over 10 KB."""
    tries = {name: kept for name, kept in web.cookies(site.request).items() if _TRY.fullmatch(name)}
    if len(tries) < MAX_ATTEMPTS and sum(map(len, tries.values())) < MAX_COOKIE:
        return []
    return [web.set_cookie(site.request, name, "", 0, site.path) for name in tries]


def callback(site: Site) -> Response:
    state, realm = site.asked("state"), site.realm()
    secret, _, then = web.cookie(site.request, _cookie_name(state)).partition("~")
    attempt = Attempt(secret, realm.settings.provider if realm else "", site.slug)
    if not (realm and secret and hmac.compare_digest(state.encode(), attempt.state.encode())):
        cause = "This sign-in took too long, was begun in another browser, or is finished already."
        raise Refusal("invalid_params", f"{cause} Start it again.")
    if error := site.asked("error"):
        named = error if re.fullmatch("[a-z_]{1,64}", error) else "an error"
        raise Refusal("permission_denied", f"Your company's provider refused, with {named}.")
    vouched = Provider.of(site, realm).redeem(attempt, site.asked("code"), site.asked("iss"))

    def sign_in() -> str:
        current = site.realm()
        if current is None or current.settings.provider != attempt.provider:
            raise Refusal("version_conflict", "The provider has just been changed. Start again.")
        member = join.admit(site, current, vouched)
        return browsers.sign_in(site, current, member.space, site.store.transaction())

    cookies = until_settled(sign_in), _cookie(site, state, "")
    return replies.redirect(site.path + onward(unquote(then)), *cookies)


def onward(then: str) -> str:
    """Where a person goes once signed in: on with a client's request, or else to their own page."""
    return then if re.fullmatch(r"/authorize\?[!-~]*", then) else ""


def _cookie(site: Site, state: str, value: str) -> str:
    return web.set_cookie(site.request, _cookie_name(state), value, ATTEMPT_SECONDS, site.path)


def _cookie_name(state: str) -> str:
    """One for each attempt, since two clients may each open a tab."""
    return f"apistash-try-{state[:8]}"
