"""What every stored record has. A new field needs a default, for the records that lack it."""

import secrets
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from apistash.models.base import Model
from apistash.models.space import Space

Scope = Literal["organization", "personal"]


def new_id() -> str:
    return secrets.token_hex(12)


def now() -> datetime:
    return datetime.now(UTC)


class Record(Model):
    """`revision` is that of the stored item this was read from, and empty for a new record."""

    revision: str = ""

    def discard_at(self) -> datetime | None:
        """When DynamoDB may remove it unasked. That can be days late: expiry is checked in code."""
        return None


class Tenant(Model):
    """What never changes about an account."""

    id: str
    slug: str
    scope: Scope

    @property
    def space(self) -> Space:
        return Space(account=self.id, id=self.id, kind=self.scope)


class Migrating(Record):
    """A record that is not whole if it comes from an earlier format, until it has been migrated."""

    migrated: bool = True


class Counted(Migrating):
    """A record with counters, which writes add to without reading them or changing `revision`."""

    counts: dict[str, int] = Field(default={}, exclude=True)
