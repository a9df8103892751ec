"""An item's versions and rollbacks, any two versions side by side, and rolling back."""

from typing import Any

from apistash import Json
from apistash.operations import ops
from apistash_dashboard.editor import proposals
from apistash_dashboard.pages.item_lists import opened
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import PAGE_SIZE, Listed, listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _show(visit: Visit) -> Reply:
    item = visit.ask(ops.content.get(**opened(visit))).item
    place: Json = opened(visit) | {"id": item.id}
    old, new = visit.query.number("old"), visit.query.number("new")
    page = listed(visit, ops.content.history(**place))
    events = [*page.items, *_rollbacks(visit, item, page)]
    diff = visit.ask(ops.content.diff(old=old, new=new, **place))
    return visit.show(
        "history",
        item=item,
        page=page,
        events=sorted(events, key=lambda event: event.at, reverse=True),
        diff=diff,
        before=None if old or new else visit.ask(ops.content.history(limit=1, **place)).rollback_to,
        proposals=proposals.open_on(visit, item.type, item.space, item.name),
    )


def _rollbacks(visit: Visit, item: Any, page: Listed) -> list[Any]:
    """The item's rollbacks, from the audit log, within the time that this page covers."""
    if item.latest_version == 1 or not page.items:
        return []
    about = {"type": item.type, "space": item.space, "name": item.name, "id": item.id}
    since = page.items[-1].at
    found = visit.ask(ops.audit.list(about=about, action=".activate", since=since, limit=PAGE_SIZE))
    newest = page.items[0].version == item.latest_version
    return [entry for entry in found.items if newest or entry.at < page.items[0].at]


def _activate(visit: Visit) -> Reply:
    numbers: Json = {name: visit.form.number(name) for name in ("version", "expected_version")}
    return write(
        visit,
        ops.content.activate(**opened(visit), **numbers),
        "activated",
        visit.here(old=None, new=None),
    )


HISTORY = Page(_show, activate=_activate)
