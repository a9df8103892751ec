"""Sends a person to the provider, and takes them back.

Nothing is stored until the provider has vouched for somebody. An attempt lives in a cookie, from
whose secret its state, nonce and verifier are derived.
"""

import hmac
import re
from dataclasses import replace
from urllib.parse import quote, unquote

from apistash.models.errors import Refusal
from apistash.store.failures import until_settled
from apistash.transport import web
from apistash.transport.gateway import Response
from apistash_auth import browsers, replies
from apistash_auth.provider import join, sessions
from apistash_auth.provider.openid import Attempt, Provider, ScopeRefused
from apistash_auth.replies import Reply
from apistash_auth.site import Realm, Site
from apistash_auth.tokens import new_secret

ATTEMPT_SECONDS = 900
MAX_ATTEMPTS = 4
MAX_COOKIE = 3_800

_TRY = re.compile(r"apistash-try-[\w-]{8}", re.ASCII)
_KEPT = re.compile(r"([\w-]+)~([0-9])~(.*)", re.ASCII)


def start(site: Site) -> Response:
    return ask(site, site.realm(), "")


def ask(site: Site, realm: Realm | None, then: str, choice: int = 0) -> Reply:
    """Has the person sign in, and go on to `then` under the account's address."""
    if not (realm and realm.settings.issuer):  # an unknown account looks like one with no provider
        return replies.page(site, "invited_only", 200)
    attempt = Attempt(new_secret(), realm.settings.provider, site.slug, choice)
    kept = f"{attempt.secret}~{choice}~{quote(then, safe='/?&=:+')}"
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
    kept = _KEPT.fullmatch(web.cookie(site.request, _cookie_name(state)))
    secret, choice, then = kept.groups() if kept else ("", "0", "")
    attempt = Attempt(secret, realm.settings.provider if realm else "", site.slug, int(choice))
    if not (realm and secret and hmac.compare_digest(state.encode(), attempt.state.encode())):
        cause = "This sign-in took too long, was begun in another browser, or is finished already."
        raise Refusal("invalid_params", f"{cause} Start it again.")
    try:
        reply = replies.redirect(site.path + onward(unquote(then)), _finish(site, realm, attempt))
    except ScopeRefused:
        if attempt.choice + 1 >= len(Provider.of(site, realm).scope_choices):
            raise _refused_with("invalid_scope") from None
        reply = ask(site, realm, unquote(then), attempt.choice + 1)
    return replace(reply, cookies=(*reply.cookies, _cookie(site, state, "")))


def _finish(site: Site, realm: Realm, attempt: Attempt) -> str:
    """Signs the browser in as whoever the provider vouches for. Returns the cookie to set."""
    if error := site.asked("error"):
        raise ScopeRefused if error == "invalid_scope" else _refused_with(error)
    provider = Provider.of(site, realm)
    vouched, refresh_token = provider.redeem(attempt, site.asked("code"), site.asked("iss"))

    def sign_in() -> str:
        current = site.realm()
        if current is None or current.settings.provider != attempt.provider:
            raise Refusal("version_conflict", "The provider has just been changed. Start again.")
        member, transaction = join.admit(site, current, vouched), site.store.transaction()
        key = sessions.keep(transaction, current, vouched.identity, refresh_token)
        return browsers.sign_in(site, current, member.space, transaction, session_key=key)

    return until_settled(sign_in)


def _refused_with(error: str) -> Refusal:
    named = error if re.fullmatch("[a-z_]{1,64}", error) else "an error"
    return Refusal("permission_denied", f"Your company's provider refused, with {named}.")


def onward(then: str) -> str:
    """Where a person goes once signed in: on with a client's request, or else to their own page."""
    return then if re.fullmatch(r"/authorize\?[!-~]*", then) else ""


def _cookie(site: Site, state: str, value: str) -> str:
    return web.set_cookie(site.request, _cookie_name(state), value, ATTEMPT_SECONDS, site.path)


def _cookie_name(state: str) -> str:
    """One for each attempt, since two clients may each open a tab."""
    return f"apistash-try-{state[:8]}"
