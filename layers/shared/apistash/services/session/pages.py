"""Pages through what a caller can see. Hidden items leave no trace in a page or a cursor."""

import base64
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.errors import bad_field
from apistash.models.fields import is_path
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head, Header
from apistash.services.call import Call
from apistash.services.session.served import as_served, read_indexed
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot

T = TypeVar("T")

PAGE_SIZE = 100
PAGE_BYTES = 1_000_000
# A space with more items of a type than this is read page by page, and not cached whole.
MOST_CACHED = 2_000


def visible_page(
    call: Call,
    type: ContentType,
    cursor: str | None,
    query: str = "",
    may_see: Callable[[Caller, Head], bool] = rules.visible,
    *,
    empty_for: Sequence[ContentType] = (),
) -> tuple[list[Head], str | None]:
    """Visible heads by space, then by name, and the cursor to any more.

    A caller who lacks the capability is refused, unless it is served something of `empty_for`.
    """

    def view(snapshot: Snapshot, caller: Caller) -> list[Header]:
        if not rules.capable(caller, type):
            return []
        headers = (snapshot.header(space) for space in caller.spaces)
        return [header for header in headers if header and header.counts.get(type)]

    def are_few(headers: list[Header]) -> bool:
        return all(header.counts[type] <= MOST_CACHED for header in headers)

    indexes = [call.store.heads[each] for each in (type, *empty_for)]
    caller, headers, [cached, *others] = read_indexed(
        call, indexes, view, only_if=lambda headers, _: are_few(headers)
    )
    if not any(as_served(caller, heads) for heads in others):
        rules.require_capability(caller, type)
    if are_few(headers):
        return page_of(caller, sorted(cached, key=position_of), cursor, query, may_see)
    last_prefix, _, last_name = position_in(cursor).partition(" ")
    spaces = sorted(
        (h.space for h in headers if h.space.prefix >= last_prefix), key=lambda s: s.prefix
    )
    heads = chain.from_iterable(
        call.store.lists.heads_in(s, type, last_name * (s.prefix == last_prefix), drafts=True)
        for s in spaces
    )
    page = page_of(caller, heads, cursor, query, may_see)
    # The lists were read after the snapshot, so they count only if access has not changed since.
    later = call.caller()
    if (later.spaces, later.connection) != (caller.spaces, caller.connection):
        raise Stale
    return page


def page_of(
    caller: Caller,
    heads: Iterable[Head],
    cursor: str | None,
    query: str,
    may_see: Callable[[Caller, Head], bool],
) -> tuple[list[Head], str | None]:
    """One page of heads that are in the order of `position_of`, as the caller is served them."""
    after = position_in(cursor)
    served = (rules.served(caller, head) for head in heads if position_of(head) > after)
    wanted = (
        head
        for head in served
        if head and may_see(caller, head) and matches(query, head.relative_name, head.description)
    )
    return paged(wanted, position_of, lambda head: head.outline.size)


def position_of(head: Head) -> str:
    return f"{head.space.prefix} {head.name}"


def matches(query: str, *texts: str) -> bool:
    return any(query.casefold() in text.casefold() for text in texts)


def paged(
    items: Iterable[T], position: Callable[[T], str], size: Callable[[T], int]
) -> tuple[list[T], str | None]:
    page: list[T] = []
    room = PAGE_BYTES
    for item in items:
        if len(page) == PAGE_SIZE or room <= 0:
            return page, base64.urlsafe_b64encode(f"after {position(page[-1])}".encode()).decode()
        page.append(item)
        room -= size(item)
    return page, None


def position_in(cursor: str | None) -> str:
    """A cursor holds only the name of the last item that its holder was shown."""
    if cursor is None:
        return ""
    try:
        mark, _, position = base64.urlsafe_b64decode(cursor).decode().partition(" ")
    except ValueError:
        mark = position = ""
    if mark != "after" or not is_path(position.partition(" ")[2]):
        raise bad_field("pass the one from the last page, or leave it out", "cursor")
    return position
