"""Runs histories over the in-memory tables, and says what a run must have met to count."""

from tests.support.memory_dynamo import MemoryDynamo
from tests.trust.review.company import TYPES
from tests.trust.review.history import History

# The positive control: each lawful way to reach another person did reach one.
MET = {
    *(f"served {type}: {why}" for type in TYPES for why in ("approved", "a team's trial")),
    *("served: written with no review", "served: an admin's bypass"),
    *("served: a trial on oneself", "served: a percentage's trial"),
    *("served: an assigned role on trial", "published by its item's name"),
    *("published a suggestion", "commented from a trial"),
    *("read: in its trial", "read: her own, of a hidden item"),
    *("read: an author", "read: a reviewer", "read: once live", "read: refused"),
    *(
        "done: content/activate",
        "done: content/rename",
        "done: content/expose",
        "done: activate by tool",
    ),
    *(
        "done: members/hand_over",
        "merged",
        "deleted by a proposal",
        "done: content/undelete",
        "refused: permission_denied",
        "refused: version_conflict",
    ),
}


def run(seeds, tally):
    for seed in seeds:
        History(MemoryDynamo(), seed, tally).live()


def never_met(tally):
    return MET - set(+tally)
