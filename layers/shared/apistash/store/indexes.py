"""A space's exposed items of one type, cached under a sum that its header confirms on every call.

Each item adds a hash of itself to the sum, so a write can update the sum without reading the other
items. A cached list is used only while the sum of its own entries equals the header's. The sums
of a header that is not migrated yet may be off, so its lists are read afresh for every call.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from pydantic_core import to_json

from apistash.models.kinds import SHARING, ContentType
from apistash.models.records.core import Head, Header
from apistash.models.space import Space
from apistash.store import layout
from apistash.store.cache import MIB, Cache
from apistash.store.dynamo import Dynamo
from apistash.store.parallel import side_by_side

E = TypeVar("E")


class Index(NamedTuple, Generic[E]):
    digest: Counter[str]
    entries: list[E]


def hashed_into(counters: tuple[str, str], text: str) -> dict[str, int]:
    """Two 64-bit hashes of a text. One wider sum would pass the 28 digits that emulators keep."""
    hashed = hashlib.sha256(text.encode()).digest()
    return {counters[0]: int.from_bytes(hashed[:8]), counters[1]: int.from_bytes(hashed[8:16])}


def sum_counters(type: ContentType) -> tuple[str, str]:
    return f"{type}_sum_a", f"{type}_sum_b"


def is_indexed(head: Head) -> bool:
    """Whether anybody may be served it."""
    return head.exposed or bool(head.trials)


def trials_of(head: Head) -> str:
    """Text that changes when its trials do, or who is served them. Empty if it has none."""
    # Named one by one, so that a new field of a trial changes no stored sum.
    trials = [
        (t.thread, t.number, t.vetted, list(t.people), [team.id for team in t.teams], t.percent)
        for t in head.trials
    ]
    return to_json([head.exposed, trials]).decode() if trials else ""


def served_share(head: Head | None) -> dict[str, int]:
    """What a head adds to its type's sum. It changes whenever what callers are served does."""
    if head is None or not is_indexed(head):
        return {}
    # Authors never learn the ID. Else one could choose items whose shares cancel out.
    served = f"{head.id}\n{head.name}\n{head.active}\n{head.digest}\n{head.vetted}{trials_of(head)}"
    # Named only while they are on, so that they change no sum that was stored without them.
    sharing = "".join(f"\n{setting}" for setting in SHARING if getattr(head, setting))
    return hashed_into(sum_counters(head.type), served + sharing)


class Indexes(Generic[E]):
    """The indexes of one type, for every space. A subclass says what an entry is."""

    def __init__(self, dynamo: Dynamo, type: ContentType, counters: tuple[str, str]) -> None:
        self.type = type
        self._dynamo = dynamo
        self._counters = counters
        self._cache: Cache[str, Index[E]] = Cache(24 * MIB)

    def share(self, head: Head) -> dict[str, int]:
        raise NotImplementedError

    def entry(self, head: Head) -> E:
        raise NotImplementedError

    def weight(self, entry: E) -> int:
        """About how many bytes of memory an entry takes."""
        raise NotImplementedError

    def is_empty(self, header: Header) -> bool:
        return not header.counts.get(self.type)

    def heads(self, space: Space) -> Iterator[Head]:
        """Reads the heads that belong in a space's index."""
        items = self._dynamo.query(layout.head(space, self.type))
        return filter(is_indexed, (layout.decode(Head, item) for item in items))

    def sums_in(self, header: Header) -> dict[str, int]:
        """What the shares of a space's entries add up to, by its header."""
        counters = () if self.is_empty(header) else self._counters
        return {half: header.counts.get(half, 0) for half in counters}

    def matches(self, index: Index[E], header: Header) -> bool:
        return all(index.digest[half] == header.counts.get(half, 0) for half in self._counters)

    def known(self, header: Header) -> Index[E] | None:
        """The index that this header describes, if it needs no read."""
        if self.is_empty(header):
            return Index(Counter(), [])
        index = self._cache.get(header.space.id) if header.migrated else None
        return index if index and self.matches(index, header) else None

    def read(self, spaces: Sequence[Space]) -> list[Index[E]]:
        indexes = side_by_side([partial(self._query, space) for space in spaces])
        for space, index in zip(spaces, indexes, strict=True):
            self._cache.put(space.id, index, 1000 + sum(map(self.weight, index.entries)))
        return indexes

    def _query(self, space: Space) -> Index[E]:
        # The digest comes from what was read, never from the header: a Query is no snapshot.
        digest, entries = Counter[str](), []
        for head in self.heads(space):
            digest.update(self.share(head))
            entries.append(self.entry(head))
        return Index(digest, entries)


class Heads(Indexes[Head]):
    """Whole heads. Only what `served_share` covers, and what follows from it, is current."""

    def __init__(self, dynamo: Dynamo, type: ContentType) -> None:
        super().__init__(dynamo, type, sum_counters(type))

    def share(self, head: Head) -> dict[str, int]:
        return served_share(head)

    def entry(self, head: Head) -> Head:
        return head

    def weight(self, entry: Head) -> int:
        return 4000 + 2 * len(entry.description)
