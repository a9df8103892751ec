"""The admin API's requests and responses for Connections."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import Email, KeyHash, Name
from apistash.models.records.core import Trust
from apistash.models.specs import AssignmentSpec, ConnectionSpec, GrantSpec
from apistash.services.admin.models import (
    Adopting,
    IfAny,
    InAccount,
    ListInAccount,
    Opened,
    Paged,
    Revised,
)


class ListConnections(ListInAccount):
    user: Email | None = Field(default=None, description="Only this member's.")


class OneConnection(Opened, InAccount):
    name: Name


class CreateConnection(Adopting, ConnectionSpec, InAccount):
    key_hash: KeyHash | None = Field(
        default=None,
        description="The SHA-256 of a key that the client made. Required without `trust`.",
    )


class UpdateConnection(Revised, Adopting, ConnectionSpec, InAccount):
    """Only the fields that are sent change. Null clears those that can be null."""


class Rotation(Revised, OneConnection):
    key_hash: KeyHash | None = None
    overlap_seconds: int = Field(
        default=0, ge=0, le=90 * 86_400, description="How long the old key goes on working."
    )


class RotateConnection(Rotation):
    key_hash: KeyHash


class ConnectionView(Model):
    name: str
    label: str = Field(description="Its name or, for a sign-in, its member and client.")
    id: str = ""
    revision: str = ""
    state: Literal["active", "expired", "member_left", "suspended"]
    user: str | None
    teams: list[str]
    capabilities: list[str]
    tools: list[str]
    grants: list[GrantSpec]
    assignment: AssignmentSpec | None
    assignment_deleted: bool
    assignment_problems: list[str] = Field(default=[], description="Why it cannot start as that.")
    expires: datetime | None
    admin: bool
    managed: bool
    created_at: datetime
    follow_teams: bool = False
    member_rights: bool = False
    calls_per_minute: int | None = Field(default=None, description="Its own limit, if it has one.")
    plans: IfAny[list[str]] = Field(
        default=[], description="For a plan-only Connection, its spaces."
    )
    holder: str | None = Field(default=None, description="The member that it ends with.")
    trust: Trust | None = Field(default=None, description="If it has one, it has no key.")
    client: str = Field(default="", description="For a sign-in, the name of its client.")
    key_made_at: datetime | None = Field(default=None, description="Null if it was not recorded.")
    old_key_ends: datetime | None = Field(default=None, description="Null unless one still works.")


class Connections(Paged):
    items: list[ConnectionView]
