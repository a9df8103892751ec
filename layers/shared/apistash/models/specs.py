"""Members and Connections as administrators write them: by name, where records go by ID."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from apistash.models.base import Input, invalid
from apistash.models.fields import (
    DISTINCT,
    MAX_BOUND_TEAMS,
    SLUG,
    Email,
    Matching,
    Moment,
    Name,
    SpaceLabel,
    TeamName,
    entries,
)
from apistash.models.kinds import CAPABILITIES, KINDS, Capability, ContentType
from apistash.models.records.core import Action
from apistash.models.trust import ANY_BRANCH, TrustSpec, admits_any_branch

GrantSpace = Annotated[
    str, Matching(rf"own|organization|team:(?:\*|{SLUG})", "own, organization, team:NAME or team:*")
]
PolicyEntry = Annotated[
    str,
    Matching(r"[a-z0-9_*-]{1,64}", "a tool's name, or a pattern in which * stands for anything"),
]
Types = Annotated[list[ContentType], entries(len(KINDS)), DISTINCT]
Capabilities = Annotated[list[Capability], entries(len(CAPABILITIES)), DISTINCT]


class GrantSpec(Input):
    space: GrantSpace
    types: Annotated[Types, Field(min_length=1)]
    actions: Annotated[list[Action], Field(min_length=1), entries(3), DISTINCT]


class AssignmentSpec(Input):
    space: SpaceLabel | None = Field(default=None, description="By default, the account's own.")
    name: Name


BoundTeams = Annotated[list[TeamName], entries(MAX_BOUND_TEAMS), DISTINCT]
MemberTeams = Annotated[list[TeamName], entries(2000), DISTINCT]
Policy = Annotated[list[PolicyEntry], entries(500), DISTINCT]
Grants = Annotated[list[GrantSpec], entries(1000)]


class MemberSpec(Input):
    user: Email
    teams: MemberTeams = []
    maintains: MemberTeams = Field(
        default=[],
        description="Of their teams, those whose content they manage. `organization` is its space.",
    )
    admin: bool = Field(default=False, description="Whether they administer the account.")


PlannedSpaces = Annotated[
    list[Annotated[str, Matching(f"organization|team:{SLUG}", "organization or team:NAME")]],
    entries(MAX_BOUND_TEAMS),
    DISTINCT,
]
# Each would let a Connection do more than plan.
NOT_FOR_A_PLANNER = ("capabilities", "tools", "grants", "admin", "member_rights")
LET_IT_WRITE = ("grants", "admin", "member_rights")
ONE_PERSON = "must be left out, since it already ends with its `user`"
ONLY_PLANS = "must be left out, since a Connection with `plans` can do nothing else"

CallsPerMinute = Annotated[int, Field(ge=1, le=10_000_000)]


class ConnectionSpec(Input):
    nullable = frozenset({"user", "holder", "assignment", "expires", "calls_per_minute", "trust"})

    name: Name
    user: Email | None = None
    holder: Email | None = Field(
        default=None,
        description="In place of `user`: it ends with this member, and has none of their spaces.",
    )
    teams: BoundTeams = []
    capabilities: Capabilities = ["agents"]
    tools: Policy = []
    grants: Grants = []
    assignment: AssignmentSpec | None = None
    expires: Moment | None = None
    admin: bool = False
    follow_teams: bool = Field(
        default=False, description="Bind it to whichever teams its member is in."
    )
    member_rights: bool = Field(
        default=False, description="Let it do what its member may in the dashboard."
    )
    calls_per_minute: CallsPerMinute | None = Field(
        default=None,
        description="Past this, its calls are refused for a minute. Null for no limit.",
    )
    plans: PlannedSpaces = Field(
        default=[],
        description="Let it run `apply --dry-run` for these spaces, and do nothing else.",
    )

    trust: TrustSpec | None = Field(
        default=None,
        description="In place of a key: the OpenID tokens of the jobs that may use it.",
    )

    @model_validator(mode="before")
    @classmethod
    def _planner_has_no_capability(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("plans") and given.get("capabilities") is None:
            return given | {"capabilities": []}
        return given

    @model_validator(mode="after")
    def _one_person(self) -> Self:
        if self.user and self.holder:
            raise invalid(ONE_PERSON, "holder")
        return self

    @model_validator(mode="after")
    def _no_branch_writes(self) -> Self:
        writes = any(getattr(self, name) for name in LET_IT_WRITE)
        if writes and self.trust and admits_any_branch(self.trust.subject, self.trust.claims):
            raise invalid(ANY_BRANCH, "trust", "subject")
        return self

    @model_validator(mode="after")
    def _planner_only_plans(self) -> Self:
        for name in NOT_FOR_A_PLANNER:
            if self.plans and getattr(self, name):
                raise invalid(ONLY_PLANS, name)
        return self
