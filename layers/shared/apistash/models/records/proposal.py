"""A proposal as it is stored: a saved version that is not served, and what was said of it."""

from datetime import datetime
from typing import Literal, Self

from pydantic import JsonValue

from apistash.models.base import Model
from apistash.models.evaluation import Evaluation
from apistash.models.kinds import ContentType
from apistash.models.records.base import Record, now
from apistash.models.records.heads import Head
from apistash.models.space import Space

# It is "closed" when its item is deleted.
Ending = Literal["published", "rejected", "withdrawn", "closed"]


class Person(Model):
    # As `Principal.person`.
    id: str
    name: str


class Comment(Model):
    author: str
    at: datetime
    on_revision: int
    text: str


class Proposal(Record):
    # What stays the same from one revision to the next.
    thread: str
    revisions: int
    item_id: str
    type: ContentType
    space: Space
    name: str
    # The number of the version that is proposed, and of the one that was active then, or 0.
    version: int
    base: int
    note: str
    # It proposes to delete the item, so `version` is `base`. If it `purges`, nothing is kept.
    deletes: bool = False
    purges: bool = False
    # Fields of the item's head to set when it is published, such as `managed`.
    settings: dict[str, JsonValue] = {}
    # A management tool began it.
    by_model: bool = False
    # Somebody began it who has no right to write there.
    suggested: bool = False
    # Everybody who wrote any revision.
    authors: list[Person]
    # Of this revision alone.
    approvals: list[Person] = []
    comments: list[Comment] = []
    # Of every revision, oldest first.
    evaluations: list[Evaluation] = []
    ending: Ending | None = None
    at: datetime

    @property
    def id(self) -> str:
        """Names this revision, so an approval by ID is of exactly these bytes."""
        return f"{self.thread}-{self.revisions}"

    def ended(self, ending: Ending, head: Head) -> Self:
        """It keeps its item's last name, unless its author may not know that."""
        return self.but(ending=ending, name=self.name if self.suggested else head.name, at=now())
