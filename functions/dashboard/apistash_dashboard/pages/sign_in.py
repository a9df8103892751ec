"""The ways in and out: a typed key, a single-use link, and signing out."""

import re

from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.models.fields import SLUG
from apistash.models.keys import hash_key
from apistash.transport import rest
from apistash.transport.gateway import Response
from apistash.transport.runtime import Exchange
from apistash.transport.telemetry import Notes
from apistash.transport.web import from_elsewhere
from apistash_dashboard.web import passes
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.visit import ROOT, Visit

LINK = f"{ROOT}/link"
ENTER = f"{ROOT}/enter"
KEY_FIELD = "key"


class Link(Model):
    path: str


def make_link(exchange: Exchange) -> Response:
    def run(_: object, notes: Notes) -> Link:
        notes.update(tool="dashboard", page="link")
        if (who := passes.identify(exchange.runtime.store, exchange.request.key_hash)).login:
            return Link(path=f"/o/{who.account}/dashboard")  # the browser signs in for itself
        secret = passes.issue(exchange.runtime.store, "link", exchange.request.key_hash)
        return Link(path=f"{ENTER}?pass={secret}")

    return rest.answer(exchange, run)


def enter(visit: Visit) -> Reply:
    # Another site's link could sign a visitor in to a stranger's account, so that takes a click.
    if visit.request.method == "HEAD" or from_elsewhere(visit.request):
        return visit.show("enter")
    if (secret := passes.redeem(visit.store, visit.query["pass"])) is None:
        return redirect(f"{ROOT}?done=spent")
    _replace_session(visit, secret)
    return redirect(ROOT)


def admit(visit: Visit) -> bool:
    """Finds out who is visiting, from a key typed just now or else from the session."""
    typed, key = KEY_FIELD in visit.form, visit.form[KEY_FIELD].strip()
    visit.form = visit.form.but(**{KEY_FIELD: None})
    try:
        if typed:
            _replace_session(visit, passes.issue(visit.store, "session", hash_key(key)))
        if visit.secret:
            visit.identity = passes.visitor(visit.store, visit.credential)
    except Refusal as refusal:
        wrong = Refusal("unauthenticated", "That key is wrong, revoked or expired.")
        if typed:
            visit.problem = wrong if refusal.code == wrong.code else refusal
    return visit.identity is not None


def ask_for_key(visit: Visit) -> Reply:
    """Shows the sign-in page. It keeps any form that was posted, so that no typing is lost."""
    if visit.form["do"] == "sign_out":
        return sign_out(visit)
    if re.fullmatch(SLUG, account := visit.query["sign_in"].strip().lower()):
        return redirect(f"/o/{account}/dashboard")
    visit.identity = visit.account = None
    named = re.match(f"{ROOT}/accounts/({SLUG})(/|$)", visit.request.path)
    reply = visit.show("sign_in", account=named and named[1])
    at_the_door = visit.request.path == ROOT and "do" not in visit.form
    return reply if visit.problem or at_the_door else Reply(401, reply.body)


def sign_out(visit: Visit) -> Reply:
    _replace_session(visit, "")
    # The form says whose it is, since the session may have run out. A 307 sends the POST on.
    if re.fullmatch(SLUG, account := visit.form["signed_in_to"]):
        return Reply(307, headers={"location": f"/o/{account}/sign-out"})
    return redirect(f"{ROOT}?done=signed_out")


def _replace_session(visit: Visit, secret: str) -> None:
    passes.end(visit.store, visit.secret)
    visit.secret = secret
