"""One page of a list, with the links to those around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apistash.operations import AdminRequest, PageOf
from apistash_dashboard.web.visit import Visit

PAGE_SIZE = 50
# A cursor only leads forward, so the URL keeps earlier ones for "Previous", up to this size.
TRAIL_BYTES = 1_100


@dataclass(frozen=True)
class Listed:
    items: Sequence[Any]
    first: str | None
    previous: str | None
    next: str | None


def listed(visit: Visit, request: AdminRequest[PageOf[Any]]) -> Listed:
    """The requested page of an operation that lists by cursor."""
    trail = visit.query.all("after")
    page = visit.ask(request.but(cursor=trail[-1] if trail else "", limit=PAGE_SIZE))
    cut = "cut" in visit.query
    return Listed(
        page.items,
        first=visit.here(after=None, cut=None) if len(trail) > 1 or cut else None,
        previous=visit.here(after=trail[:-1]) if len(trail) > cut else None,
        next=page.next_cursor and _onward(visit, [*trail, page.next_cursor], cut),
    )


def to_skip(visit: Visit) -> int:
    """How many entries the address asks to skip, in a list that is paged by number."""
    return max(0, visit.query.number("skip") or 0)


def sliced(visit: Visit, everything: Sequence[Any]) -> Listed:
    """The requested page of a list that was read whole."""
    start = to_skip(visit)
    end = start + PAGE_SIZE
    return numbered(visit, everything[start:end], more=end < len(everything))


def numbered(visit: Visit, items: Sequence[Any], *, more: bool, size: int = PAGE_SIZE) -> Listed:
    """A page whose `items` were fetched starting at `to_skip`."""
    skipped = to_skip(visit)
    return Listed(
        items,
        first=visit.here(skip=None) if skipped > size else None,
        previous=visit.here(skip=max(0, skipped - size) or None) if skipped else None,
        next=visit.here(skip=skipped + len(items)) if more else None,
    )


def _onward(visit: Visit, trail: list[str], cut: bool) -> str:
    while len(trail) > 1 and len("".join(trail).encode()) > TRAIL_BYTES:
        trail, cut = trail[1:], True
    return visit.here(after=trail, cut=cut)
