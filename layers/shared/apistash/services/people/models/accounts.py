"""The admin API's requests and responses for accounts, teams and members."""

from typing import Annotated, Literal

from pydantic import Field

from apistash.models.base import Input, Model
from apistash.models.fields import Email, KeyHash, ListBudget, OfflineHours, TeamName
from apistash.models.plan import Plan
from apistash.models.records.core import LIST_BUDGET, OFFLINE_HOURS, Scope
from apistash.models.specs import MemberSpec, MemberTeams
from apistash.services.admin.models import (
    Adopting,
    Changed,
    IfAny,
    InAccount,
    ListInAccount,
    Opened,
    Paged,
    Revised,
    Search,
)


class Identity(Model):
    role: Literal["operator", "admin", "member", "connection"]
    account: str | None = None
    connection: str | None = None
    user: IfAny[str | None] = Field(default=None, description="Its member, if it has their rights.")
    maintains: IfAny[list[str]] = Field(
        default=[], description="The teams whose content it manages, and perhaps `organization`."
    )
    manages: list[str] = Field(
        default=[], description="Those spaces' labels, and its member's own."
    )
    plans: IfAny[list[str]] = Field(
        default=[], description="For a plan-only Connection, its spaces."
    )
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
