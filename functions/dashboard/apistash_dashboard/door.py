"""Answers one request: checks where it came from and who sent it, then runs its page."""

import hmac
from dataclasses import replace

from apistash.models.errors import Refusal
from apistash.store.receipts import AlreadyDone
from apistash.transport.gateway import Response
from apistash.transport.runtime import Exchange
from apistash.transport.telemetry import Notes
from apistash.transport.web import from_elsewhere
from apistash_dashboard import routes
from apistash_dashboard.pages import sign_in
from apistash_dashboard.web import assets, browser, keys, submit
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.visit import Visit


def dashboard_door(exchange: Exchange) -> Response:
    request = exchange.request
    if asset := assets.reply_for(request.path):
        return asset
    if (request.method, request.path) == ("POST", sign_in.LINK):
        return sign_in.make_link(exchange)
    if request.method not in ("GET", "HEAD", "POST"):
        return Reply(405, headers={"allow": "GET, HEAD, POST"})
    visit = Visit(exchange.runtime.store, request)
    visit.secret = presented = browser.session_secret(request)
    try:
        with exchange.observed() as notes:
            reply = browser.fitted(request, _answer(visit, notes))
            notes["outcome"] = visit.problem.code if visit.problem else "ok"
    except Refusal as refusal:
        reply = _failed(visit, refusal)
    if visit.secret == presented:
        return reply
    return replace(reply, cookie=browser.session_cookie(request, visit.secret))


def _answer(visit: Visit, notes: Notes) -> Reply:
    request = visit.request
    notes["tool"] = "dashboard"
    visit.query = Form.asked(request)
    if request.method == "POST":
        if from_elsewhere(request):
            raise Refusal("permission_denied", "Another site sent this form, so it was ignored.")
        visit.form = Form.sent(request)
    if request.path == sign_in.ENTER:
        return sign_in.enter(visit)
    admitted = sign_in.admit(visit)
    # The next two answers need no sign-in, because the form may have revoked the key behind it.
    if reply := submit.repeated(visit):
        return reply
    if request.path == keys.PATH and request.method != "POST":
        return keys.show(visit)
    if not admitted:
        return sign_in.ask_for_key(visit)
    if request.method != "POST":
        return routes.find(visit, notes).show(visit)
    if "do" not in visit.form:
        return browser.redirect(visit.here())
    if not _has_token(visit):
        stale = "This form is from an earlier sign-in, so it has not been sent yet."
        visit.problem = Refusal("permission_denied", stale)
        return visit.show("problem", resend=True)
    return _act(visit, notes)


def _has_token(visit: Visit) -> bool:
    return hmac.compare_digest(visit.form["token"].encode(), visit.token.encode())


def _act(visit: Visit, notes: Notes) -> Reply:
    page = None
    try:
        page = routes.find(visit, notes)
        if (action := page.actions.get(visit.form["do"])) is None:
            raise Refusal("invalid_params", "This page has no such action.")
        notes["action"] = visit.form["do"]
        return action(visit)
    except (Refusal, AlreadyDone, submit.Unconfirmed) as stop:
        # After a double click, the first request may be what made this one fail.
        if reply := submit.repeated(visit):
            return reply
        if isinstance(stop, submit.Unconfirmed):
            return visit.show("confirm", impact=stop.impact)
        if page is None or not isinstance(stop, Refusal):
            raise
        visit.problem = stop
        return page.show(visit)


def _failed(visit: Visit, refusal: Refusal) -> Reply:
    visit.problem, visit.form = refusal, visit.form.but(**{sign_in.KEY_FIELD: None})
    if refusal.code == "unauthenticated":
        visit.problem = None
        reply = sign_in.ask_for_key(visit)
    else:
        # Offer to send the form again, so that a failing store or a deleted item loses no typing.
        reply = visit.show("problem", resend=not from_elsewhere(visit.request))
    try:
        return browser.fitted(visit.request, reply)
    except Refusal as too_large:
        visit.problem = too_large
        return visit.show("problem", resend=False)
