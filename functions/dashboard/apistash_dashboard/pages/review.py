"""The queue: proposals, and what agents have saved and no person has read.

The queue decides nothing. A decision is made on the page that shows the version in question.
"""

import time
from itertools import islice

from apistash import Json
from apistash.models.kinds import KINDS
from apistash.operations import ops
from apistash.services.content.models.items import ItemView
from apistash_dashboard.editor import choices, proposals
from apistash_dashboard.pages.item_lists import expose, opened, type_in
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import PAGE_SIZE, Listed, listed, sliced
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit

UNREAD_PER_TYPE = 10
# Finding what an item can run takes a request. After this long, the remaining rows go without.
LOOKING_SECONDS = 2
# Proposals are stored in no useful order, so this many are read in order to sort them.
MAX_SORTED = 5_000


def _show(visit: Visit) -> Reply:
    if "closed" in visit.query:
        return visit.show("review_closed", proposals=_proposals(visit, closed=True))
    if visit.query["type"]:
        page = listed(visit, ops.content.list(type=type_in(visit.query), vetted=False))
        waiting, unread, more_waiting, more_unread = [], page.items, False, []
    else:
        page = Listed([], None, None, None)
        held = [visit.ask(ops.content.list(type=t, awaiting=True, limit=PAGE_SIZE)) for t in KINDS]
        served = {
            type: visit.ask(ops.content.list(type=type, vetted=False, limit=UNREAD_PER_TYPE))
            for type, kind in KINDS.items()
            if kind.synced
        }
        waiting = sorted((item for each in held for item in each.items), key=lambda i: i.updated_at)
        unread = [item for each in served.values() for item in each.items]
        more_waiting = any(each.next_cursor for each in held)
        more_unread = [type for type, each in served.items() if each.next_cursor]
    deadline = time.monotonic() + LOOKING_SECONDS

    def row(item: ItemView) -> tuple[ItemView, list[str] | None]:
        if not KINDS[item.type].synced or time.monotonic() > deadline:
            return item, None
        place = item.model_dump(include={"type", "space", "name", "id"})
        return item, visit.ask(ops.content.runnable(version=item.version, **place)).parts

    return visit.show(
        "review",
        waiting=[row(item) for item in waiting if item.awaiting and visit.may_decide(item)],
        unread=[row(item) for item in unread if not item.awaiting and visit.may_decide(item)],
        more_waiting=more_waiting,
        more_unread=more_unread,
        proposals=None if visit.query["type"] else _proposals(visit, closed=False),
        reviewed=proposals.reviewed_spaces(visit),
        shared=choices.shared_spaces(visit) if visit.is_admin else {},
        page=page,
    )


def _proposals(visit: Visit, *, closed: bool) -> Listed:
    """One page of proposals: those that wait for the visitor first, and then the newest."""
    asked = visit.every(ops.proposals.list(closed=closed))
    found = sorted(islice(asked, MAX_SORTED), key=lambda e: (e.awaits_you, e.at), reverse=True)
    return sliced(visit, found)


def _require_review(visit: Visit) -> Reply:
    """Sets one space, and leaves the others as they are. No approvals means no review."""
    space, approvals = visit.form["space"], visit.form.number("approvals")
    spaces = [{"space": space, "approvals": approvals}] if approvals != 0 else []
    return write(visit, ops.review.set(only=space, spaces=spaces), "saved")


def approve(visit: Visit) -> Reply:
    shown: Json = {"version": visit.form.number("version"), "expected_digest": visit.form["digest"]}
    request = ops.content.approve(**opened(visit), **shown)
    return write(visit, request, "approved", visit.url("review"))


QUEUE = Page(_show, expose=expose, require=_require_review)
