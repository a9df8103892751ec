"""The arguments and result of `agent_context`."""

from typing import Annotated

from pydantic import Field

from apistash.models.base import Input, Result
from apistash.models.fields import DISTINCT, Name
from apistash.services.session.models.bootstrap import AvailableContext


class AgentContextArguments(Input):
    agent: str = Field(min_length=1, description="The role's name.")
    component_keys: Annotated[list[Name], Field(min_length=1, max_length=20), DISTINCT] = Field(
        description="The keys that apply now.",
        json_schema_extra={"uniqueItems": True},
    )


class ActiveAgent(Result):
    name: str
    version: int


class LoadedContext(AvailableContext):
    instructions: str


class AgentContextResult(Result):
    agent: ActiveAgent = Field(description="The Agent, and the version that is active now.")
    components: list[LoadedContext] = Field(description="In the definition's order.")
