"""Webhooks: what each is for, whether it works, and its last failures."""

from typing import Any

from apistash import Json
from apistash.models.keys import fingerprint_of, signing_secret_of
from apistash.operations import AdminRequest, ops
from apistash.services.webhooks.models import USUAL_TOPICS, WebhookView
from apistash.transport.web import origin_of
from apistash_dashboard.editor import choices
from apistash_dashboard.web import keys, submit
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.visit import Page, Visit

TOPICS = {
    "proposals": "Proposals",
    "comments": "Comments",
    "publishes": "Publishes and rollbacks",
    "audit": "The whole audit log",
}
FORMATS = {"slack": "Slack", "teams": "Teams", "standard": "Standard Webhooks, signed"}


def _show(visit: Visit) -> Reply:
    page = listed(visit, ops.webhooks.list())
    spaces = choices.shared_spaces(visit) if visit.in_organization else {}
    return visit.show(
        "webhooks",
        page=page,
        topics=TOPICS,
        formats=FORMATS,
        spaces=list(filter(visit.manages, spaces)),
        blank=Form.of({"events": USUAL_TOPICS}),
        new_secret=_new_secret(visit),
    )


def in_trouble(visit: Visit) -> list[WebhookView]:
    """The webhooks that are not working. The home page lists them, so that somebody notices."""
    found = visit.every(ops.webhooks.list()) if visit.reviews else ()
    return [each for each in found if each.state != "working"]


def _new_secret(visit: Visit) -> tuple[str, str] | None:
    """A webhook's name and the signing secret that this sign-in has just given it."""
    if (receipt := keys.recent_receipt(visit)) is None:
        return None
    secret = _signing_secret(visit, receipt.salt)
    for each in visit.every(ops.webhooks.list()):
        if each.fingerprint == fingerprint_of(secret) and each.format == "standard":
            return each.name, secret
    return None


def _signing_secret(visit: Visit, salt: str) -> str:
    return signing_secret_of(keys.derived_bytes(visit.secret, f"webhook {salt}"))


def _chosen(visit: Visit) -> Json:
    return {name: visit.form.all(name) for name in ("events", "spaces")}


def _set_address(visit: Visit) -> Reply:
    """Creates a webhook or, if the form has its ID, replaces the address of one."""
    form, salt = visit.form, submit.new_salt()
    receiver = {
        "url": form["secret"].strip(),
        "signing_secret": _signing_secret(visit, salt),
        "server_url": origin_of(visit.request),
    } | ({"format": form["format"]} if form["format"] else {})
    request: AdminRequest[Any] = (
        ops.webhooks.update(**form.given("name", "id"), receiver=receiver)
        if form["id"]
        else ops.webhooks.create(name=form["name"].strip(), receiver=receiver, **_chosen(visit))
    )
    to = visit.here(receipt=submit.receipt_id(visit))
    return submit.write(visit, request, "saved" if form["id"] else "created", to, salt=salt)


def _save(visit: Visit) -> Reply:
    opened = visit.form.given("name", "id", "revision")
    return submit.write(visit, ops.webhooks.update(**opened, **_chosen(visit)), "saved")


def _test(visit: Visit) -> Reply:
    return submit.write(visit, ops.webhooks.test(**visit.form.given("name", "id")), "testing")


def _delete(visit: Visit) -> Reply:
    return submit.write(visit, ops.webhooks.delete(**visit.form.given("name", "id")), "deleted")


LIST = Page(_show, set=_set_address, save=_save, test=_test, delete=_delete)
