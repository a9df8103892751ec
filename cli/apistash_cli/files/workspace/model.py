"""The workspace file: one account, as a company keeps it in git."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from apistash.models.base import Input
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import DEFINITIONS
from apistash.models.definitions.custom_tool import CustomTool
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.resource import Resource
from apistash.models.definitions.rule import Rule
from apistash.models.definitions.skill import Skill
from apistash.models.fields import (
    DISTINCT,
    Name,
    OfflineHours,
    ResourcePath,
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


class Placed(Definition):
    """What a workspace adds to a definition: where it lives, and whether it is exposed."""

    content_type: ClassVar[ContentType]

    name: Name
    space: SpaceLabel | None = None
    exposed: bool | None = None

    def definition(self) -> Definition:
        model = DEFINITIONS[self.content_type]
        fields = {name: getattr(self, name) for name in model.model_fields}
        return model.model_construct(**fields).named(self.name)


class AgentSpec(Agent, Placed):
    content_type = "agents"


class PromptSpec(Prompt, Placed):
    content_type = "prompts"


class ResourceSpec(Resource, Placed):
    content_type = "resources"

    name: ResourcePath = Field(alias="path")


class CustomToolSpec(CustomTool, Placed):
    content_type = "tools"


class RuleSpec(Rule, Placed):
    content_type = "rules"


class SkillSpec(Skill, Placed):
    content_type = "skills"


class Workspace(Input):
    account: Slug
    scope: Scope = "organization"
    space: SpaceLabel | None = Field(default=None, description="Makes it that space's own file.")
    plan: Plan | None = None
    offline_hours: OfflineHours | None = None
    teams: Annotated[list[TeamName], DISTINCT] = []
    members: Annotated[list[MemberSpec], distinct_by("user")] = []
    agents: list[AgentSpec] = []
    rules: list[RuleSpec] = []
    skills: list[SkillSpec] = []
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
