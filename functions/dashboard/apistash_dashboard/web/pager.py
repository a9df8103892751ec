"""One page of a list, with the links to those around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apistash.operations import AdminRequest, PageOf
from apistash_dashboard.web.visit import Visit

PAGE_SIZE = 50
# Cursors lead only forward, so the address keeps those passed, as far as API Gateway has room.
TRAIL_BYTES = 1_100


@dataclass(frozen=True)
class Listed:
    items: Sequence[Any]
    first: str | None
    previous: str | None
    next: str | None


def listed(visit: Visit, request: AdminRequest[PageOf[Any]]) -> Listed:
    trail = visit.query.all("after")
    page = visit.ask(request.but(cursor=trail[-1] if trail else "", limit=PAGE_SIZE))
    cut = "cut" in visit.query
    return Listed(
        page.items,
        first=visit.here(after=None, cut=None) if len(trail) > 1 or cut else None,
        previous=visit.here(after=trail[:-1]) if len(trail) > cut else None,
        next=page.next_cursor and _onward(visit, [*trail, page.next_cursor], cut),
    )


def numbered(visit: Visit, items: list[Any], skipped: int, more: int) -> Listed:
    """For a list that is paged by how many entries to skip."""
    return Listed(
        items,
        first=visit.here(skip=None) if skipped > PAGE_SIZE else None,
        previous=visit.here(skip=max(0, skipped - PAGE_SIZE) or None) if skipped else None,
        next=visit.here(skip=skipped + len(items)) if more else None,
    )


def _onward(visit: Visit, trail: list[str], cut: bool) -> str:
    while len(trail) > 1 and len("".join(trail).encode()) > TRAIL_BYTES:
        trail, cut = trail[1:], True
    return visit.here(after=trail, cut=cut)
