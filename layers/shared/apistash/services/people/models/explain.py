"""The admin API's request and response for what a Connection gets, and why."""

from typing import Any

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import Name
from apistash.models.kinds import ContentType
from apistash.services.admin.models import InAccount, Search


class Explain(InAccount):
    connection: Name
    type: ContentType = "agents"
    name: Search = Field(
        default="", description="An item: name, TEAM/name, me/name or SPACE/name. Left out: all."
    )
    with_items: bool = Field(default=True, description="False leaves out the items.")
    skip: int = Field(default=0, ge=0, description="How many items to pass over.")
    limit: int = Field(default=500, ge=1, le=500)
    sizes_only: bool = Field(default=False, description="Gives `sizes` in place of `bootstrap`.")
    arguments: dict[str, Any] = Field(default={"primary_agent": True}, description="For bootstrap.")


class Verdict(Model):
    trial: int = Field(
        default=0, description="The proposed version that it is served in a trial, if any."
    )
    space: str
    name: str
    visible_as: str | None = Field(description="The caller-relative name, if it is visible.")
    reasons: list[str] = Field(description="Each thing that hides it.")
    when_asked: str = Field(
        default="",
        exclude_if=lambda why: not why,
        description="If it is synced only where it is asked for, a sentence that says why.",
    )


class Explanation(Model):
    blocked: str | None = Field(default=None, description="Why every call is refused, if it is.")
    bootstrap: dict[str, Any] | None = Field(default=None, description="The result, or the error.")
    sizes: dict[str, int] | None = Field(
        default=None,
        exclude_if=lambda sizes: sizes is None,
        description="Characters in each field of the result, and in all of it as `total`.",
    )
    assignment: Verdict | None = None
    warnings: list[str] = Field(default=[], description="Settings that have no effect.")
    only_what_it_sees: bool = Field(default=False, description="A member is shown nothing hidden.")
    items: list[Verdict] = Field(default=[], description="Hidden ones first; at most 500.")
    more_items: int = 0
