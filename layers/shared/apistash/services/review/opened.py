"""An open proposal, together with the head of its item."""

from typing import NamedTuple

from apistash.access.principals import Principal
from apistash.models.kinds import SHARING
from apistash.models.records.core import Head
from apistash.models.records.proposal import Proposal
from apistash.store.snapshot import Snapshot


class Open(NamedTuple):
    """A proposal and its item's head, as they were at one moment."""

    proposal: Proposal
    head: Head

    @property
    def outdated(self) -> bool:
        return self.proposal.base != self.head.active

    @property
    def exposes(self) -> bool:
        """Whether it asks for the item to be exposed once it is published."""
        return bool(self.proposal.settings.get("exposed", self.head.exposed or self.head.is_draft))

    @property
    def sharing(self) -> dict[str, bool]:
        """Those of `optional` and `library` that publishing it would change."""
        asked = {name: bool(on) for name, on in self.proposal.settings.items() if name in SHARING}
        return {name: on for name, on in asked.items() if on != getattr(self.head, name)}


def own_proposal(snapshot: Snapshot, principal: Principal, head: Head | None) -> Open | None:
    """The open proposal that this person began on an item. Their next save revises it."""
    for thread, began_by in head.proposals.items() if head else ():
        if head and began_by == principal.person:
            found = snapshot.proposal(head.space.account, thread)
            return Open(found, head) if found else None
    return None


def without_trial(head: Head, proposal: Proposal) -> Head:
    return head.but(trials=[trial for trial in head.trials if trial.thread != proposal.thread])
