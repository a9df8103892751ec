"""The catalog: an index of each space's exposed Agents that holds only names and descriptions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from apistash.models.kinds import KINDS
from apistash.models.records.core import Head, Header
from apistash.models.space import CatalogEntry, Space
from apistash.store.dynamo import Dynamo
from apistash.store.indexes import Index, Indexes, hashed_into, is_indexed, trials_of

# Every release keeps this sum current, so `bootstrap` is as quick on old data as on new.
DIGEST = ("digest_a", "digest_b")


def share_of(head: Head | None) -> dict[str, int]:
    """What a head adds to its space's catalog digest."""
    if head is None or not KINDS[head.type].role or not is_indexed(head):
        return {}
    # Authors never learn the ID. Else one could choose descriptions whose shares cancel out.
    return hashed_into(DIGEST, f"{head.id}\n{head.name}\n{head.description}{trials_of(head)}")


class CatalogEntries(Indexes[CatalogEntry | Head]):
    """An Agent that is on trial is there as its head, since its entry depends on the caller."""

    def __init__(self, dynamo: Dynamo) -> None:
        super().__init__(dynamo, "agents", DIGEST)

    def share(self, head: Head) -> dict[str, int]:
        return share_of(head)

    def entry(self, head: Head) -> CatalogEntry | Head:
        return head if head.trials else head.space.entry(head.name, head.description)

    def weight(self, entry: CatalogEntry | Head) -> int:
        return 20_000 if isinstance(entry, Head) else 400 + 2 * len(entry.get("description", ""))


# What follows is the same under its first names, kept for programs that use them.


class Catalog(NamedTuple):
    digest: Counter[str]
    entries: list[CatalogEntry]

    def matches(self, header: Header) -> bool:
        return all(self.digest[half] == header.counts.get(half, 0) for half in DIGEST)


EMPTY = Catalog(Counter(), [])


def _catalog(index: Index[CatalogEntry | Head]) -> Catalog:
    entries = [e for e in index.entries if not isinstance(e, Head)]
    on_trial = (e for e in index.entries if isinstance(e, Head) and e.exposed)
    return Catalog(index.digest, entries + [h.space.entry(h.name, h.description) for h in on_trial])


class Catalogs:
    def __init__(self, dynamo: Dynamo) -> None:
        self.indexes = CatalogEntries(dynamo)

    def known(self, header: Header) -> Catalog | None:
        index = self.indexes.known(header)
        return _catalog(index) if index else None

    def read(self, spaces: Sequence[Space]) -> list[Catalog]:
        return [_catalog(index) for index in self.indexes.read(spaces)]
