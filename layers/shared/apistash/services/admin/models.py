"""The admin API's requests and responses for accounts, people, Connections and the audit log."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, JsonValue

from apistash.models.base import Input, Model, invalid
from apistash.models.fields import (
    Email,
    KeyHash,
    ListBudget,
    Moment,
    Name,
    OfflineHours,
    ResourcePath,
    Slug,
    SpaceLabel,
    TeamName,
    size_of,
)
from apistash.models.kinds import ContentType
from apistash.models.plan import Plan
from apistash.models.records.core import LIST_BUDGET, OFFLINE_HOURS, Scope, Trust
from apistash.models.specs import AssignmentSpec, ConnectionSpec, GrantSpec, MemberSpec, MemberTeams

Search = Annotated[str, Field(max_length=1024)]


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


class Identity(Model):
    role: Literal["operator", "admin", "member", "connection"]
    account: str | None = None
    connection: str | None = None
    user: str | None = Field(default=None, description="Its member, if it has their rights.")
    maintains: list[str] = Field(
        default=[], description="The teams whose content it manages, and perhaps `organization`."
    )
    manages: list[str] = Field(
        default=[], description="Those spaces' labels, and its member's own."
    )
    plans: list[str] = Field(default=[], description="For a plan-only Connection, its spaces.")
    login: str = Field(default="", description="For a sign-in: browser, command or agent.")


class RotateOperatorKey(Input):
    key_hash: KeyHash


class PutAccount(Revised, InAccount):
    scope: Scope | None = Field(
        default=None, description="Fixed once created; organization if new."
    )
    plan: Plan | None = Field(default=None, description="Operator only. Left out, it stays.")
    offline_hours: OfflineHours | None = Field(
        default=None, description="How long a laptop may use its last copy. Left out, it stays."
    )
    list_budget: ListBudget | None = Field(
        default=None, description="Characters for a session's lists, or 0. Left out, it stays."
    )


class AccountView(Model):
    account: str
    id: str = ""
    revision: str = ""
    scope: Scope
    limits: dict[str, int] = Field(description="Its plan: how much it may hold.")
    usage: dict[str, int]
    hosts: list[str] = Field(description="All that its Custom Tools may call.")
    offline_hours: int = OFFLINE_HOURS
    list_budget: int = LIST_BUDGET


class Accounts(Paged):
    items: list[AccountView]


class PutTeam(Opened, Adopting, InAccount):
    name: TeamName


class DeleteOwner(Opened, InAccount):
    with_content: bool = Field(default=False, description="Delete what its space holds, too.")


class DeleteTeam(DeleteOwner):
    name: TeamName


class TeamView(Model):
    name: str
    id: str = ""
    managed: bool


class Teams(Paged):
    items: list[TeamView]


class PutMember(Adopting, MemberSpec, InAccount):
    """Left out, `maintains` and `admin` stay as they are."""


class ListMembers(ListInAccount):
    team: TeamName | None = Field(default=None, description="Only the members of this team.")


class OneMember(Opened, InAccount):
    user: Email


class UpdateMember(Opened, InAccount):
    """Changes only the teams that it names. Adds the member, unless it has teams to leave."""

    user: Email
    join: MemberTeams = []
    leave: MemberTeams | None = None
    maintains: MemberTeams | None = Field(default=None, description="Replaces the whole list.")
    admin: bool | None = None


class SuspendMember(OneMember):
    suspended: bool


class HandOver(OneMember):
    team: TeamName
    items: Annotated[list[Search], Field(max_length=5_000)] | None = Field(
        default=None, description="Only these, each as TYPE/NAME. Left out: everything."
    )


class HandedOver(Changed):
    moved: list[str] = Field(description="Each as TYPE/NAME, under the name that it has now.")
    renamed: dict[str, str] = Field(default={}, description="New names, by the old TYPE/NAME.")
    proposals: list[str] = Field(default=[], description="Where the team has review: their IDs.")
    more: bool = Field(description="If true, send it again for the rest.")


class DeleteMember(DeleteOwner):
    user: Email


class MemberView(Model):
    user: str
    id: str = ""
    teams: list[str]
    managed: bool
    maintains: list[str] = []
    admin: bool = False
    suspended: bool = Field(default=False, description="By an admin.")
    deactivated: bool = Field(default=False, description="By the identity provider.")


class Members(Paged):
    items: list[MemberView]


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
    plans: list[str] = Field(default=[], description="For a plan-only Connection, its spaces.")
    holder: str | None = Field(default=None, description="The member that it ends with.")
    trust: Trust | None = Field(default=None, description="If it has one, it has no key.")
    client: str = Field(default="", description="For a sign-in, the name of its client.")
    key_made_at: datetime | None = Field(default=None, description="Null if it was not recorded.")
    old_key_ends: datetime | None = Field(default=None, description="Null unless one still works.")


class Connections(Paged):
    items: list[ConnectionView]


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
