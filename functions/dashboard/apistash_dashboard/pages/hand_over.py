"""Handing a member's private content to a team, and the page that says what became of each item."""

import time

from apistash.models.errors import bad_field
from apistash.models.kinds import KINDS
from apistash.models.records.core import now
from apistash.operations import ops
from apistash.services.content.models.items import ItemView
from apistash_dashboard.web.browser import Reply, redirect
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit

# Well within the gateway's 30 seconds.
HANDING_SECONDS = 15


def private_items(visit: Visit, user: str) -> list[ItemView]:
    space = f"user:{user}"
    return [
        item for type in KINDS for item in visit.every(ops.content.list(type=type, space=space))
    ]


def hand_over(visit: Visit) -> Reply:
    """Hands over the ticked items. The operation moves one a call, so it is repeated."""
    form, user = visit.form, visit.query["user"]
    if not form.all("items"):
        raise bad_field("tick at least one", "items")
    request = {"user": user, "items": form.all("items"), **form.given("id", "team")}
    result = {"user": user, "since": now().isoformat()}
    reply = write(
        visit, ops.members.hand_over(**request), "handed", visit.url("member/handed", **result)
    )
    deadline = time.monotonic() + HANDING_SECONDS
    while visit.ask(ops.members.hand_over(**request)).more:
        if time.monotonic() > deadline:
            return redirect(visit.url("member/handed", done="partly_handed", **result))
    return reply


def _show_result(visit: Visit) -> Reply:
    """Shows what was moved. It reads the audit log, so it is right even after a cut-off request."""
    user, since = visit.query["user"], visit.query["since"]
    moves = listed(visit, ops.audit.list(action=".move", target=f"user:{user}/", since=since))
    return visit.show("handed", user=user, page=moves, left=private_items(visit, user))


RESULT = Page(_show_result)
