"""The audit log: of an account, of one thing or person in it, or of the deployment."""

from datetime import timedelta

from apistash import Json
from apistash.models.records.core import now
from apistash.operations import ops
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.visit import Page, Visit

SPANS = {"1": "Last day", "7": "Last week", "30": "Last 30 days"}


def _show(visit: Visit) -> Reply:
    query = visit.query
    filters: Json = {name: query[name].strip() for name in ("actor", "action", "target")}
    since = now() - timedelta(days=int(query["days"])) if query["days"] in SPANS else None
    about = query.given("type", "space", "name", "id") if query["type"] else None
    followed: Json = {"about": about, "user": query["user"] or None}
    page = listed(visit, ops.audit.list(since=since, **filters, **followed))
    filtered = since or any((filters | followed).values())
    return visit.show("audit", page=page, spans=SPANS, filtered=filtered)


LOG = Page(_show)
