"""The model: who may be served which text, worked out from what people were allowed to do.

It predicts no answer. It is told what the server accepted, and gives credit only where the
requirements do: an approval by an author, say, counts for nothing even if the server took it.
It imports nothing of the product.

Every field that is saved holds a new mark, such as `~d17~`. A text is the set of marks in one
version, so a merge of two approved texts is another text, which nobody has approved yet.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

_MARK = re.compile(r"~[a-z]\d+~")


def marks_in(answer):
    return frozenset(_MARK.findall(str(answer)))


@dataclass(eq=False)
class Person:
    """A member, a key with no member, or the operator."""

    name: str
    is_member: bool = True
    admin: bool = False
    teams: list = field(default_factory=list)
    maintains: list = field(default_factory=list)
    only_proposes: bool = False  # their keys have no grant

    def reviews(self, space):
        team = space.removeprefix("team:")
        return self.admin or (team in self.maintains and team in (*self.teams, "organization"))


@dataclass(frozen=True)
class Place:
    type: str
    space: str
    name: str


@dataclass
class Proposal:
    """Its latest revision. A new one starts with no approvals and no trial."""

    id: str
    place: Place
    text: frozenset
    authors: set
    approvers: set = field(default_factory=set)
    trying: set = field(default_factory=set)
    teams: set = field(default_factory=set)
    percent: int = 0
    deletes: bool = False
    suggested: bool = False  # by the member who may only propose

    def stop_trial(self):
        self.trying, self.teams, self.percent = set(), set(), 0


class Ledger:
    def __init__(self):
        self.review = {}  # how many approvals each space needs
        self.live = defaultdict(dict)  # for each space, how each text first became active there
        self.proposals = {}  # the open ones, by the part of the ID that revisions share
        self.writers = defaultdict(set)  # for each mark, the authors of what holds it
        self._marks = 0

    def new_mark(self, letter, person):
        self._marks += 1
        self.writers[mark := f"~{letter}{self._marks}~"].add(person)
        return mark

    # What the server accepted

    def went_live(self, space, text, how):
        self.live[space].setdefault(text, how)

    def revised(self, id, place, text, writer, deletes=False):
        """`writer` is None for a merge, which adds no author."""
        earlier = self.proposals.get(thread := id.partition("-")[0])
        authors = (earlier.authors if earlier else set()) | ({writer} if writer else set())
        self.proposals[thread] = Proposal(id, place, text, authors, deletes=deletes)
        for mark in text:
            self.writers[mark] |= authors

    def named(self, id):
        """The open proposal whose latest revision this is, if any."""
        proposal = self.proposals.get(id.partition("-")[0])
        return proposal if proposal and proposal.id == id else None

    def approved(self, proposal, person):
        reviews = person.admin or (
            person.reviews(proposal.place.space) and proposal.place.type != "tools"
        )
        if reviews:
            proposal.approvers.add(person)

    def is_approved(self, proposal):
        """An author's own approval counts only for as long as the space has no review."""
        if needed := self.review.get(proposal.place.space):
            return len(proposal.approvers - proposal.authors) >= needed
        return bool(proposal.approvers)

    def tried(self, proposal, person, team=None, percent=0, stop=False):
        if stop:
            proposal.stop_trial()
        elif not (team or percent):
            if person in proposal.authors or person.reviews(proposal.place.space):
                proposal.trying.add(person)
        elif self.is_approved(proposal):
            proposal.teams |= {team} if team else set()
            proposal.percent = max(proposal.percent, percent)

    def published(self, proposal, person, bypass):
        if self.is_approved(proposal):
            self.went_live(proposal.place.space, proposal.text, "approved")
        elif bypass and person.admin:
            self.went_live(proposal.place.space, proposal.text, "an admin's bypass")
        self.closed(proposal)

    def closed(self, proposal):
        del self.proposals[proposal.id.partition("-")[0]]

    # What follows from it

    def why_served(self, person, space, text):
        """Why this person may be served this text, or None if nothing allows it."""
        if how := self.live[space].get(text):
            return how
        for each in self.proposals.values():
            if each.text == text and each.place.space == space:
                if person in each.trying:
                    return "a trial on oneself"
                if each.teams & set(person.teams):
                    return "a team's trial"
                if each.percent and person.is_member:
                    return "a percentage's trial"
        return None

    def why_read(self, person, space, marks):
        """Why this person may read these marks when they ask for a version, or None."""
        never_live = marks.difference(*self.live[space])
        if not never_live:
            return "once live"
        if person.reviews(space):
            return "a reviewer"
        if all(person in self.writers[mark] for mark in never_live):
            return "an author"
        tried = (each for each in self.proposals.values() if never_live <= each.text)
        return (
            "in its trial" if any(self.why_served(person, space, e.text) for e in tried) else None
        )
