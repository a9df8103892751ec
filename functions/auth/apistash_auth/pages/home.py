"""A member's first page: how to connect each client, their sign-ins, and the dashboard's entry."""

from dataclasses import replace
from datetime import timedelta

from apistash.models.keys import hash_key
from apistash.models.records.core import Pass, now
from apistash.operations import AdminRequest, Answer, ops
from apistash.services.api.dispatch import ask
from apistash.transport import web
from apistash.transport.gateway import Response
from apistash_auth import browsers, replies
from apistash_auth.browsers import Person
from apistash_auth.site import Site
from apistash_auth.tokens import new_secret

LINK_LASTS = timedelta(minutes=2)


def home(site: Site) -> Response:
    if (person := browsers.person_at(site)) is None:
        return replies.page(site, "welcome")
    if site.request.method != "POST":
        return _show(site, person)
    person.require_own_form(site)
    if site.sent("do") == "link":
        link = _ask(site, person, ops.members.invite(user=person.member.name))
        return _show(site, person, link=web.origin_of(site.request) + link.path)
    _ask(site, person, ops.sign_ins.end(user=person.member.name, sign_in=site.sent("id")))
    onward = replies.redirect(site.path)
    signed_out = site.sent("id") == person.found.family.id
    return replace(onward, cookies=(browsers.cookie_for(site, ""),)) if signed_out else onward


def sign_out(site: Site) -> Response:
    """Where the dashboard's "Sign out" goes on to, once its own session has ended."""
    return replies.redirect(site.path, browsers.sign_out(site))


def dashboard(site: Site) -> Response:
    """Hands the browser to the dashboard by a single-use link, which stands for this sign-in."""
    person = browsers.person_at(site)
    if person is None or site.request.method == "HEAD" or web.from_elsewhere(site.request):
        return replies.redirect(site.path)
    secret, transaction = new_secret(), site.store.transaction()
    key_hash, expires = person.credential.hash, now() + LINK_LASTS
    transaction.overwrite(
        Pass(hash=hash_key(secret), kind="link", key_hash=key_hash, expires=expires)
    )
    transaction.commit(None)
    return replies.redirect(f"/dashboard/enter?pass={secret}")


def _show(site: Site, person: Person, link: str = "") -> Response:
    entries = []
    cursor: str | None = ""
    while cursor is not None:
        listed = _ask(site, person, ops.sign_ins.list(user=person.member.name, cursor=cursor))
        entries += listed.items
        cursor = listed.next_cursor
    return replies.page(site, "home", person=person, sign_ins=entries, link=link)


def _ask(site: Site, person: Person, request: AdminRequest[Answer]) -> Answer:
    return ask(site.store, person.credential, request.but(account=site.slug))
