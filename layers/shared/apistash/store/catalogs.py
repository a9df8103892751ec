"""The catalog: an index of each space's exposed Agents that holds only names and descriptions."""

from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.models.space import CatalogEntry
from apistash.store.dynamo import Dynamo
from apistash.store.indexes import Indexes, hashed_into, is_indexed, trials_of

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
