"""A sync's `state`: a hash that stands for all that a laptop was told.

It does not hash the list of items, but the sums of the indexes that they came from (see
store/indexes.py). The spaces' headers hold those same sums. So a snapshot alone can show that
nothing has changed, and even a cold instance reads no list to say so.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pydantic_core import to_json

from apistash import Json, __version__
from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.records.core import Head
from apistash.store.indexes import Heads
from apistash.store.library import Lent
from apistash.store.snapshot import Snapshot


def of_served(
    caller: Caller, facts: Json, served: Mapping[Heads, Sequence[Head]], on_trial: Sequence[Json]
) -> str:
    """The state of an answer. `facts` is all that it says apart from its items.

    Other people's trials are left out of the sums, so the state tells nothing about them.
    """
    sums = Counter[str]()
    for index, heads in served.items():
        for head in heads:
            space_id = caller.tenant.id if isinstance(index, Lent) else head.space.id
            sums.update(_in(space_id, index.share(head.but(trials=[]) if head.trials else head)))
    return _hashed(facts, sums, on_trial)


def of_headers(
    snapshot: Snapshot, caller: Caller, facts: Json, indexes: Iterable[Heads]
) -> str | None:
    """The state that a full answer would have, if the caller is sent all that is in the indexes.

    If it is not, as during a trial, this is no answer's state, and the lists must be read.
    """
    sums = Counter[str]()
    for index in indexes:
        for space in caller.spaces if rules.capable(caller, index.type) else ():
            if (header := snapshot.header(space)) and not header.migrated:
                return None  # its sums may be off
            sums.update(_in(space.id, index.sums_in(header)) if header else {})
    return _hashed(facts, sums, ())


def _in(space_id: str, amounts: Mapping[str, int]) -> dict[str, int]:
    return {f"{space_id} {counter}": amount for counter, amount in amounts.items() if amount}


def _hashed(facts: Json, sums: Mapping[str, int], on_trial: Sequence[Json]) -> str:
    # Include the server's version, since each item's stamp does.
    everything = to_json([__version__, facts, sorted(sums.items()), on_trial])
    return hashlib.sha256(everything).hexdigest()[:32]
