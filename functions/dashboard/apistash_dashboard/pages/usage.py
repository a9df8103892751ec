"""An account's home page, and the figures of usage that other pages show."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from apistash import Json
from apistash.models.errors import Refusal
from apistash.models.records.core import now
from apistash.operations import AdminRequest, ops
from apistash.services.content.models.items import ItemView
from apistash.services.people.models.connections import ConnectionView
from apistash.services.usage.models import LastUse
from apistash_dashboard.pages.webhooks import in_trouble
from apistash_dashboard.web import charts
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.visit import Page, Visit

SPANS = {"7": "7 days", "30": "30 days", "90": "90 days", "365": "A year"}


def _home(visit: Visit) -> Reply:
    return visit.show("home", usage=_asked(visit, ops.usage.overview()), webhooks=in_trouble(visit))


def of_item(visit: Visit, item: ItemView) -> Json | None:
    """An item's figures, or None if the visitor may read the item but not its usage."""
    try:
        return _asked(visit, ops.usage.get(type=item.type, space=item.space, name=item.name))
    except Refusal as refusal:
        if refusal.code not in ("permission_denied", "not_found"):
            raise
        return None


def last_uses(visit: Visit, connections: Iterable[ConnectionView]) -> dict[str, LastUse]:
    names = [connection.name for connection in connections]
    return (
        {use.name: use for use in visit.every(ops.usage.connections(names=names))} if names else {}
    )


def _asked(visit: Visit, request: AdminRequest[Any]) -> Json:
    days = visit.query["days"] if visit.query["days"] in SPANS else "30"
    first = now() - timedelta(int(days) - 1)  # today is one of them
    figures = visit.ask(request.but(since=first.isoformat()))
    chart = charts.over_time(figures.periods, figures.by_month)
    return {"figures": figures, "chart": chart, "days": days, "spans": SPANS}


HOME = Page(_home)
