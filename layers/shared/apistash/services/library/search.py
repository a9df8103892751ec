"""Searches all that a caller is served or may ask for."""

from collections.abc import Sequence
from functools import partial

from apistash.access.rules import Caller
from apistash.analysis.ranking import Document, ranked
from apistash.models.kinds import FINDABLE_TYPES, ContentType
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.session.served import read_askable
from apistash.store.parallel import side_by_side
from apistash.store.reader import Reader

_READERS = 8


def askable(
    call: Call, types: Sequence[ContentType] = tuple(FINDABLE_TYPES)
) -> tuple[Caller, list[Head]]:
    return read_askable(call, types, lambda _, caller: caller)


def best_first(store: Reader, heads: Sequence[Head], query: str) -> list[Head]:
    """Those of the items that match. Nothing but these affects their order."""
    return [heads[at] for at in ranked(query, _documents(store, heads))]


def _documents(store: Reader, heads: Sequence[Head]) -> list[Document]:
    """A version never changes, so what is made of it stays in memory, under the item's name."""
    known = {head.id: store.searched.get(_key(head)) for head in heads}
    missing = [head for head in heads if known[head.id] is None]
    words = _words(store, missing)
    for head in missing:
        made = Document.of(head.relative_name, head.description, words.get(head.id, ""))
        known[head.id] = made
        if head.migrated:  # the migration has yet to index any other
            store.searched.put(_key(head), made, 500 + 2 * sum(map(len, made)))
    return [document for document in known.values() if document]


def _key(head: Head) -> tuple[str, int, str]:
    return head.id, head.active, head.relative_name


def _words(store: Reader, heads: Sequence[Head]) -> dict[str, str]:
    wanted, readers = (
        [(head.id, head.active) for head in heads],
        min(len(heads) // 100 + 1, _READERS),
    )
    reads = [partial(store.lists.versions_numbered, wanted[n::readers]) for n in range(readers)]
    return {each.item_id: each.words for found in side_by_side(reads) for each in found.values()}
