"""The parts that the admin API's requests and responses share, and those of the audit log."""

from datetime import datetime
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field, JsonValue

from apistash.models.base import Input, Model, invalid
from apistash.models.fields import Email, Moment, ResourcePath, Slug, SpaceLabel, size_of
from apistash.models.kinds import ContentType

T = TypeVar("T")

Search = Annotated[str, Field(max_length=1024)]
# A field that an answer leaves out while it is empty. Clients test whether it is there.
IfAny = Annotated[T, Field(exclude_if=lambda value: not value)]


class Nothing(Input):
    pass


class InAccount(Input):
    account: Slug


def _fits_a_key(cursor: str) -> str:
    if size_of(cursor) > 1024:
        raise invalid("must be the last page's next_cursor")
    return cursor


class Paging(Input):
    cursor: Annotated[str, AfterValidator(_fits_a_key)] = ""
    limit: int = Field(default=500, ge=1, le=500)


class ListInAccount(Paging, InAccount):
    query: Search = Field(default="", description="Keeps those that hold each word, in any case.")


class Adopting(Input):
    managed: bool = Field(
        default=False,
        description="Marks it as a workspace file's, for `apply --prune`. Never unmarks.",
    )


class Opened(Input):
    id: Annotated[str, Field(max_length=64)] | None = Field(
        default=None,
        description="Refuse unless it is the one with this ID. Empty means that it must be new.",
    )


class Revised(Opened):
    revision: str | None = Field(default=None, description="Refuse if it has changed since this.")


class Paged(Model):
    next_cursor: str | None = None


class Changed(Model):
    changed: bool


class Deleted(Model):
    swept: bool = Field(description="If false, the deletion stands; call `sweep` until it is true.")


class Subject(Opened):
    """With no ID, it is what has this name now, or else what had it last."""

    type: Literal[ContentType, "connections", "teams", "members"]
    space: SpaceLabel | None = Field(default=None, description="An item's. By default, the root.")
    name: ResourcePath


class ListAudit(Paging):
    account: Slug | None = Field(default=None, description="Left out: the deployment's own log.")
    actor: Search = ""
    action: Search = ""
    target: Search = ""
    since: Moment | None = None
    about: Subject | None = Field(default=None, description="One thing's entries, past renames.")
    user: Email | None = Field(default=None, description="What this member did, with any key.")


class AuditView(Model):
    at: datetime
    actor: str
    who: str = Field(description="The actor as people know it: an address, and a client or key.")
    action: str
    target: str
    details: dict[str, JsonValue]
    user: str | None = Field(default=None, description="The actor's member, if it was recorded.")
    subject: str = Field(default="", description="The ID of the target, if it was recorded.")
    erased: list[str] = Field(default=[], description="Deleted with the target, as TYPE/NAME.")


class Audit(Paged):
    """Newest first. A filtered page can be short or empty, and still have a next one."""

    items: list[AuditView]
