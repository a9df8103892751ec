"""The records that say what is served: each space's header, and each item's head."""

import hashlib
from datetime import datetime
from typing import Any, Self

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from apistash.models.base import Model
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.base import Counted, Migrating, Record
from apistash.models.space import Space
from apistash.models.upstream import Upstream

CHUNK_BYTES = 350_000
OFFLINE_HOURS = 72
LIST_BUDGET = 24_000
# The settings of an account that each sync is told.
FOR_LAPTOPS = ("offline_hours", "list_budget")


class Header(Counted):
    """Exists as long as its space does. Counts its content, and holds its indexes' sums."""

    space: Space
    # In an account's own space, copies of its settings: readers never read the account's record.
    offline_hours: int = OFFLINE_HOURS
    list_budget: int = LIST_BUDGET
    sign_in: str = ""


class TextRef(Model):
    digest: str
    size: int

    @classmethod
    def of(cls, text: bytes) -> Self:
        return cls(digest=hashlib.sha256(text).hexdigest()[:32], size=len(text))

    @property
    def chunks(self) -> int:
        return -(-self.size // CHUNK_BYTES)


class Content(Record):
    """What a version holds. A head repeats it for the active version, to spare a read."""

    description: str
    outline: TextRef
    body: TextRef
    # What it takes of its space's own limits while it is active.
    weights: dict[str, int] = {}
    # A person saved or approved it, so what it can run on a laptop may be synced.
    vetted: bool = False
    # The commit that it was taken from. A change that is made here keeps that.
    upstream: Upstream | None = Field(default=None, exclude_if=lambda upstream: upstream is None)

    def content(self) -> dict[str, Any]:
        """These fields, to copy to another record."""
        return {name: getattr(self, name) for name in Content.model_fields if name != "revision"}

    @property
    def digest(self) -> str:
        return self.outline.digest + self.body.digest


class Trial(Content):
    """A proposal's version, which some callers are served in place of the active one."""

    thread: str
    # Of its proposal. Format 2 does not say, and the first revision's ID leads to any later one.
    revisions: int = 1
    number: int
    # Those who are trying it on themselves, each name by its `Principal.person`.
    people: dict[str, str] = {}
    teams: list[Space] = []
    percent: int = 0


class Head(Content, Migrating):
    """The small mutable part of an item of content, with the texts of its active version."""

    # An alias is the name under which a field is stored, logged and shown in the API.
    model_config = ConfigDict(serialize_by_alias=True)

    id: str
    type: ContentType
    space: Space
    name: str
    exposed: bool
    active: int
    latest: int
    updated_at: datetime
    # It is synced only where a project or a person asks for it.
    optional: bool = False
    # Anybody in the organization may find it, and ask for its active version.
    library: bool = False
    managed: bool = False
    # In place of `managed`: its space's own workspace file lists it, and not the account's.
    in_space_file: bool = False
    # The digest of the definition that a workspace file last gave it.
    applied: str = ""
    # The file that it came from, and the name and the digest that any file last gave it.
    source: str = ""
    source_name: str = ""
    source_digest: str = ""
    # The actor whose unreviewed save hid this item. Empty once an admin has decided.
    unreviewed_author: str = Field(default="", alias="awaiting")
    # The bytes that all its versions take. 0 in format 1, until the migration counts them.
    stored: int = 0
    # In format 2, the version that an agent saved for approval. Migrating makes it a proposal.
    left_waiting: int = Field(default=0, alias="waiting")
    # It is unexposed, but not by an admin's decision, so whoever manages its space may expose it.
    open_to_expose: bool = False
    # Its open proposals' threads, each with the person who began it.
    proposals: dict[str, str] = {}
    trials: list[Trial] = []
    # Versions below this were live only in a space that it has since left.
    first_live: int = 0

    @property
    def is_draft(self) -> bool:
        """It is only proposed, and has no active version. Few reads ask for drafts."""
        return self.active == 0

    @property
    def is_lent(self) -> bool:
        """Whether people outside its team may have it. All have the organization's anyway."""
        return self.library and self.exposed and self.space.kind == "team"

    @property
    def relative_name(self) -> str:
        """Its name as callers write it."""
        return self.name if KINDS[self.type].by_path else self.space.prefix + self.name

    def usage(self) -> dict[str, int]:
        named = usage_of(self.type, self.space, self.name, self.description)
        named |= {"proposals": len(self.proposals)} if self.proposals else {}
        return named | self.weights | {"stored_bytes": self.stored}


def usage_of(type: ContentType, space: Space, name: str, description: str) -> dict[str, int]:
    """What an item takes of the plan. Unexposed Agents count, so that exposing never fails."""
    if not KINDS[type].role:
        return {type: 1}
    # Over MCP the catalog is also sent as JSON inside JSON, where these are escaped once more.
    escaped = sum(map(description.count, '"\\\n\r\t\b\f'))
    return {type: 1, "catalog_bytes": len(to_json(space.entry(name, description))) + escaped}


class Pointer(Record):
    """Finds an item by its ID, whatever it is called now."""

    id: str
    type: ContentType
    space: Space
    name: str
