"""All that a caller is served of some types: from memory if the snapshot confirms it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from apistash.access import library, rules
from apistash.access.rules import Caller
from apistash.models.kinds import FINDABLE_TYPES, ContentType
from apistash.models.records.core import Head, Header
from apistash.services.call import Call
from apistash.store.indexes import Index, Indexes
from apistash.store.library import offers_any
from apistash.store.parallel import side_by_side
from apistash.store.snapshot import Snapshot
from apistash.store.texts import Wanted

T = TypeVar("T")

READS_BEFORE_SETTLING = 4


def read_served(
    call: Call, types: Sequence[ContentType], view: Callable[[Snapshot, Caller], T]
) -> tuple[T, dict[ContentType, list[Head]]]:
    """A view's answer, and the caller's items of each type. It has none without the capability.

    They come in order: the organization's, the teams' by name, then its own, and by name in each.
    """
    caller, answer, lists = read_indexed(call, [call.store.heads[type] for type in types], view)
    return answer, {
        type: as_served(caller, heads) for type, heads in zip(types, lists, strict=True)
    }


def read_askable(
    call: Call, types: Sequence[ContentType], view: Callable[[Snapshot, Caller], T]
) -> tuple[T, list[Head]]:
    """A view's answer, and all that the caller may ask for: its own items, then other teams'."""
    own, lent = ([of[type] for type in types] for of in (call.store.heads, call.store.lent))
    caller, answer, lists = read_indexed(call, [*own, *lent], view)
    served = as_served(caller, list(chain.from_iterable(lists[: len(own)])))
    borrowed = (library.borrowed(caller, head) for heads in lists[len(own) :] for head in heads)
    return answer, [*served, *filter(None, borrowed)]


def has_any_to_find(snapshot: Snapshot, caller: Caller) -> bool:
    """Whether a search could find anything, judged by the headers alone."""
    types = [type for type in FINDABLE_TYPES if rules.capable(caller, type)]
    headers = [snapshot.header(space) for space in caller.spaces] if types else []
    return any(header and offers_any(header, type) for header in headers for type in types)


def as_served(caller: Caller, heads: Sequence[Head]) -> list[Head]:
    return [served for head in heads if (served := rules.served(caller, head))]


def read_indexed(
    call: Call,
    wanted: Sequence[Indexes[Any]],
    view: Callable[[Snapshot, Caller], T],
    *,
    only_if: Callable[[T, Indexes[Any]], bool] = lambda *_: True,
    texts_for: Callable[[T, list[list[Any]]], list[Wanted]] = lambda *_: [],
) -> tuple[Caller, T, list[list[Any]]]:
    """A view's answer, and for each index its entries in all the caller's spaces.

    An index's list is empty unless `only_if` wants it. `texts_for` names the texts that will be
    needed next, so that a cold call can load them while it waits for its last snapshot.
    """

    def with_headers(snapshot: Snapshot, caller: Caller) -> tuple[Caller, T, list[Header]]:
        spaces = caller.spaces if any(rules.capable(caller, i.type) for i in wanted) else ()
        headers = [header for space in spaces if (header := snapshot.header(space))]
        return caller, view(snapshot, caller), headers

    readers = [_IndexReader(indexes) for indexes in wanted]
    reads: list[Callable[[], Any]] = [partial(call.read, with_headers)]
    while True:
        # Always the last read, so nothing is returned that was written after access ended.
        caller, answer, headers = side_by_side(reads)[0]
        for reader in readers:
            index = reader.indexes
            is_wanted = rules.capable(caller, index.type) and only_if(answer, index)
            reader.look(headers if is_wanted else [])
        if not (behind := [reader.read for reader in readers if reader.missing]):
            return caller, answer, [reader.entries() for reader in readers]
        side_by_side(behind)
        if texts := texts_for(answer, [reader.entries() for reader in readers]):
            reads[1:] = [partial(call.store.texts.find, texts)]


class _IndexReader:
    """Reads one kind of index for the length of one call."""

    def __init__(self, indexes: Indexes[Any]) -> None:
        self.indexes = indexes
        self.missing: list[Header] = []
        self._found: dict[str, Index[Any] | None] = {}
        self._last: dict[str, Index[Any]] = {}
        self._accepted: dict[str, Index[Any]] = {}
        self._reads = 0

    def look(self, headers: Sequence[Header]) -> None:
        """Finds each space's index in memory, and notes those that are `missing`."""
        self._found = {
            h.space.id: self.indexes.known(h) or self._accepted.get(h.space.id) for h in headers
        }
        self.missing = [header for header in headers if self._found[header.space.id] is None]

    def entries(self) -> list[Any]:
        return list(chain.from_iterable(index.entries for index in self._found.values() if index))

    def read(self) -> None:
        self._reads += 1
        latest = self.indexes.read([header.space for header in self.missing])
        for header, index in zip(self.missing, latest, strict=True):
            # One that matches no header may show half a write, so it is read again. If it has not
            # changed, the header's sum is out of date. A space that never stops changing must be
            # served too, and each entry read is as fresh as the call.
            steady = index == self._last.get(space := header.space.id)
            if (
                steady
                or self.indexes.matches(index, header)
                or self._reads >= READS_BEFORE_SETTLING
            ):
                self._accepted[space] = index
            self._found[space] = self._last[space] = index


def served_types(call: Call, types: Sequence[ContentType]) -> tuple[Caller, set[ContentType]]:
    """The caller, and those of the types of which it is served anything."""
    caller, heads = read_served(call, types, lambda _, caller: caller)
    return caller, {type for type in types if heads[type]}
