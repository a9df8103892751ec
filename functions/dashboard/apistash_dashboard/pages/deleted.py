"""The items that were deleted in the last 30 days, to bring back or to erase."""

from apistash.operations import ops
from apistash_dashboard.pages.item_lists import type_in, where
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _list(visit: Visit) -> Reply:
    type, search = type_in(visit.query), visit.query["search"].strip()
    page = listed(visit, ops.content.deleted(type=type, query=search))
    return visit.show("deleted", type=type, page=page)


def _undelete(visit: Visit) -> Reply:
    item = where(visit.form)
    return write(visit, ops.content.undelete(**item), "undeleted", visit.url("item", **item))


def _purge(visit: Visit) -> Reply:
    return write(visit, ops.content.purge(**where(visit.form)), "purged")


LIST = Page(_list, undelete=_undelete, purge=_purge)
