"""The records of deleting, sweeping, restoring and migrating."""

from datetime import datetime, timedelta
from typing import Literal, Self

from apistash.models.base import Model
from apistash.models.records.base import Record, new_id
from apistash.models.records.heads import Head
from apistash.models.space import Space

DELETED_ITEMS_STAY = timedelta(days=30)


class Deletion(Model):
    """Who deleted something, and when."""

    at: datetime
    deleted_by: str


class DeletedItem(Record, Deletion):
    """An item that can still be brought back. Its versions and files stay where they were."""

    # Of this deletion, and not of the item: a member sees it in a cursor.
    id: str
    head: Head

    @classmethod
    def of(cls, head: Head, deletion: Deletion) -> Self:
        """Its proposals are closed with it, so it comes back without them."""
        bare = head.but(revision="", proposals={}, trials=[], left_waiting=0)
        return cls(id=new_id(), head=bare, **dict(deletion))

    @property
    def until(self) -> datetime:
        return self.at + DELETED_ITEMS_STAY

    @property
    def expiry(self) -> "Expiry":
        return Expiry(account=self.head.space.account, id=self.id, at=self.at)


class Expiry(Record):
    """Points at a deleted item. All accounts' are in one list, so a sweep reads only those due."""

    account: str
    id: str
    at: datetime


class Trash(Record):
    """Something deleted whose remains have yet to be swept."""

    account: str
    id: str
    kind: Literal["item", "space", "account", "secret", "queue"]
    space: Space | None = None
    # For a secret's value that is being set: it is trash only if that has not finished by then.
    not_before: datetime | None = None
    # For a team's space: its items are not erased, but kept as deleted items.
    kept: Deletion | None = None


class SweepPlace(Record):
    """Where the scheduled sweep goes on: in an account's list of one kind, past one record.

    With every field empty it starts again. No backup holds it, as any place is as good as another.
    """

    account: str = ""
    kind: str = ""
    after: str = ""


class Restore(Record):
    """Marks a restore that has begun and not finished. It has no `backup_id` once abandoned."""

    backup_id: str
    format: int = 1
    # The last item whose versions were written. It may have no head yet to find them by.
    open_item: str = ""


class Migration(Record):
    """Says to which format every account has been migrated, so that a sweep need not look."""

    format: int = 0
