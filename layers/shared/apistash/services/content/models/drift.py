"""The admin API's request and response for what changed an item since a file last gave it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import characters
from apistash.services.content.models.items import OneItem

# The note of a version that was pushed from an exported copy, and not from the item's own file.
FROM_A_COPY = "push: from a copy"


class FindDrift(OneItem):
    digest: Annotated[str, characters(64)] = Field(
        default="", description="That of the definition which the file gives now."
    )
    pushed: bool = Field(
        default=False, description="The file is pushed, and so is no workspace file's."
    )
    lineage: bool = Field(default=False, description="Also give the versions that led to the base.")
    history: Annotated[list[Annotated[str, characters(64)]], Field(max_length=20)] = Field(
        default=[],
        description="The digests that the file gave in its last commits, oldest first. "
        "If they end at an earlier version than the base, that one is the base.",
    )


class Edit(Model):
    version: int
    author: str
    user: str | None = Field(description="The author's member, if that is still known.")
    who: str = Field(default="", description="The author by address, and client or key.")
    at: datetime
    note: str = ""
    rollback: bool = Field(default=False, description="They made an existing version active.")


class Ancestor(Model):
    edit: Edit
    digest: str
    own: bool = Field(description="The caller sent it, from the item's own file.")


class Drift(Model):
    base: int = Field(description="The version that a file last gave, or 0 if none is known.")
    definition: dict[str, Any] | None = Field(description="That version's.")
    edits: list[Edit] = Field(description="What has gone live since, newest first; at most 10.")
    lineage: list[Ancestor] | None = Field(
        default=None,
        exclude_if=lambda lineage: lineage is None,
        description="If asked for: the base and up to 10 versions that led to it, newest first. "
        "A plan-only key gets none.",
    )
