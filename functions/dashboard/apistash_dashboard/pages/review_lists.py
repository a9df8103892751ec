"""The review page's lists of proposals, and its form for which spaces have review."""

from itertools import islice

from apistash.operations import ops
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import PAGE_SIZE, Listed, numbered
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Visit

# Proposals are stored in no useful order, so this many are read in order to sort them.
MAX_SORTED = 5_000


def proposals_page(visit: Visit, *, closed: bool) -> Listed:
    """Those that wait for the visitor come first, and then the newest."""
    asked = visit.every(ops.proposals.list(closed=closed))
    found = sorted(islice(asked, MAX_SORTED), key=lambda e: (e.awaits_you, e.at), reverse=True)
    start = max(0, visit.query.number("skip") or 0)
    end = start + PAGE_SIZE
    return numbered(visit, found[start:end], start, len(found[end:]))


def require_review(visit: Visit) -> Reply:
    """Sets one space, and leaves the others as they are. No approvals means no review."""
    space, approvals = visit.form["space"], visit.form.number("approvals")
    spaces = [{"space": space, "approvals": approvals}] if approvals != 0 else []
    return write(visit, ops.review.set(only=space, spaces=spaces), "saved")
