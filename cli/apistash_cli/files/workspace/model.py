"""The workspace file: one account, as a company keeps it in git."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from apistash.models.base import Input
from apistash.models.fields import (
    DISTINCT,
    ListBudget,
    OfflineHours,
    Slug,
    SpaceLabel,
    TeamName,
    distinct_by,
)
from apistash.models.hosts import Hosts
from apistash.models.kinds import ContentType
from apistash.models.plan import Plan
from apistash.models.records.core import Scope
from apistash.models.sign_in_spec import SignInSpec
from apistash.models.specs import ConnectionSpec, MemberSpec
from apistash.services.review.models import ReviewSpecs
from apistash_cli.files.specs import (
    AgentSpec,
    CustomToolSpec,
    Placed,
    PluginSpec,
    PromptSpec,
    ResourceSpec,
    RuleSpec,
    SkillSpec,
)


class Workspace(Input):
    account: Slug
    scope: Scope = "organization"
    space: SpaceLabel | None = Field(default=None, description="Makes it that space's own file.")
    plan: Plan | None = None
    offline_hours: OfflineHours | None = None
    list_budget: ListBudget | None = None
    teams: Annotated[list[TeamName], DISTINCT] = []
    members: Annotated[list[MemberSpec], distinct_by("user")] = []
    agents: list[AgentSpec] = []
    rules: list[RuleSpec] = []
    skills: list[SkillSpec] = []
    plugins: list[PluginSpec] = []
    prompts: list[PromptSpec] = []
    resources: list[ResourceSpec] = []
    tools: list[CustomToolSpec] = []
    review: ReviewSpecs | None = None
    hosts: Hosts | None = None
    sign_in: SignInSpec | None = None
    connections: Annotated[list[ConnectionSpec], distinct_by("name")] = []

    def content(self, type: ContentType) -> Sequence[Placed]:
        specs: Sequence[Placed] = getattr(self, type)
        return specs

    def label_of(self, space: str | None) -> str:
        """The label of the space that an entry names, or else of the file's own."""
        return space or self.space or self.scope

    @property
    def owner_flag(self) -> str:
        """The field that marks a stored thing as listed by this kind of file."""
        return "in_space_file" if self.space else "managed"
