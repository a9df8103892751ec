"""The library: for each type, an index of what all the teams lend to the rest of the organization.

Its sum is in the organization's header, which every call reads anyway. Each team's header holds
that team's part of the sum, so that deleting the team can take it out again.
"""

from collections import Counter
from collections.abc import Iterator

from apistash.models.kinds import FINDABLE_TYPES, KINDS, ContentType
from apistash.models.records.core import Head, Header
from apistash.models.space import Space
from apistash.store import layout
from apistash.store.dynamo import Dynamo
from apistash.store.indexes import Heads, Index, hashed_into
from apistash.store.lists import Listing


def _counters(type: ContentType) -> tuple[str, str]:
    return f"{type}_lent_a", f"{type}_lent_b"


COUNTERS = [counter for type in FINDABLE_TYPES for counter in _counters(type)]


def lent_share(head: Head | None) -> dict[str, int]:
    """What a head adds to its type's sum. It changes whenever what a borrower gets does."""
    if head is None or not head.is_lent:
        return {}
    lent = f"{head.id}\n{head.space.id}\n{head.name}\n{head.active}\n{head.digest}\n{head.vetted}"
    return hashed_into(_counters(head.type), lent)


class Lent(Heads):
    """It is the index of the organization's space. Any other space's is empty."""

    def __init__(self, dynamo: Dynamo, type: ContentType) -> None:
        super().__init__(dynamo, type)
        self._counters = _counters(type)

    def share(self, head: Head) -> dict[str, int]:
        return lent_share(head)

    def is_empty(self, header: Header) -> bool:
        return header.space.kind != "organization" or self.matches(Index(Counter(), []), header)

    def heads(self, space: Space) -> Iterator[Head]:
        lists = Listing(self._dynamo)
        found = lists.under(Head, layout.heads_of_teams(space.account, self.type))
        lent = [head for head in found if head.is_lent]
        # A deleted team's heads stay until they are swept.
        existing = lists.existing({head.space for head in lent})
        return (head for head in lent if head.space.id in existing)


def exposed_share(head: Head) -> dict[str, int]:
    return {f"{head.type}_exposed": 1} if head.exposed and KINDS[head.type].findable else {}


def offers_any(header: Header, type: ContentType) -> bool:
    """Whether a space has an exposed item of a type or, if it is the organization's, a lent one."""
    return any(header.counts.get(each, 0) > 0 for each in (f"{type}_exposed", *_counters(type)))
