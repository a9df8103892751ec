"""Each type's definition with its name and place, as a workspace or a native file gives it."""

from typing import ClassVar

from pydantic import Field

from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.custom_tool import CustomTool
from apistash.models.definitions.plugin import Plugin
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.resource import Resource
from apistash.models.definitions.rule import Rule
from apistash.models.definitions.skill import Skill
from apistash.models.fields import (
    Name,
    ResourcePath,
    SpaceLabel,
)
from apistash.models.kinds import SHARING, ContentType


class Placed(Definition):
    """What a workspace adds to a definition: where it lives, and whether it is exposed."""

    content_type: ClassVar[ContentType]

    name: Name
    space: SpaceLabel | None = None
    exposed: bool | None = None

    def definition(self) -> Definition:
        model = model_of(self.content_type)
        fields = {name: getattr(self, name) for name in model.model_fields}
        return model.model_construct(**fields).named(self.name)

    def sharing(self) -> dict[str, bool]:
        """Those of `optional` and `library` that it gives."""
        return self.given(*SHARING)


class Findable(Placed):
    optional: bool | None = None
    library: bool | None = None


class AgentSpec(Agent, Findable):
    content_type = "agents"


class PromptSpec(Prompt, Findable):
    content_type = "prompts"


class ResourceSpec(Resource, Placed):
    content_type = "resources"

    name: ResourcePath = Field(alias="path")


class CustomToolSpec(CustomTool, Placed):
    content_type = "tools"


class RuleSpec(Rule, Findable):
    content_type = "rules"


class SkillSpec(Skill, Findable):
    content_type = "skills"


class PluginSpec(Plugin, Findable):
    content_type = "plugins"
