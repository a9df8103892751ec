"""The arguments and results of `bootstrap`. Each state is a model of its own."""

from typing import Any, Literal, Self

from pydantic import Field, SkipValidation, model_validator

from apistash.models.base import Input, Result, invalid
from apistash.models.records.core import Scope
from apistash.models.rule_context import Rules
from apistash.models.space import CatalogEntry, ItemScope


class BootstrapArguments(Input):
    primary_agent: bool = Field(
        description="True for the user's own task. False for any subagent, also one that delegates."
    )
    agent_selection: Literal["named", "self", "none"] | None = Field(
        default=None,
        description="Required of a subagent, as its parent gave it: 'named' loads `agent`, 'self' "
        "lists Agents to pick from, 'none' takes no role. A primary leaves it out to get its "
        "assigned role.",
    )
    agent: str | None = Field(
        default=None, description="The Agent's exact name. Only with agent_selection 'named'."
    )
    request_agent_catalog: bool = Field(
        default=False, description="Also list the Agents. A primary and 'self' always get the list."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.primary_agent and self.agent_selection is None:
            raise invalid("a subagent must pass 'named', 'self' or 'none'", "agent_selection")
        if self.agent_selection == "named" and self.agent is None:
            raise invalid("is required when agent_selection is 'named'", "agent")
        if self.agent_selection != "named" and self.agent is not None:
            raise invalid("leave it out, or set agent_selection to 'named'", "agent")
        return self

    @property
    def wants_catalog(self) -> bool:
        return self.primary_agent or self.agent_selection == "self" or self.request_agent_catalog


class ByType(Result):
    prompts: bool
    resources: bool
    tools: bool
    agents: bool


class Organization(Result):
    slug: str


class BoundTeam(Result):
    name: str
    can_create: ByType


class OwnSpace(Result):
    available: Literal[True] = True
    qualified_name_prefix: Literal["me/"] | None
    can_create: ByType


class NoOwnSpace(Result):
    available: Literal[False] = False
    reason: Literal["no_personal_space"] = "no_personal_space"


class Labelled(Result):
    key: str
    category_key: str
    category_name: str
    name: str
    description: str


class AlwaysOn(Labelled):
    instructions: str


class AvailableContext(Labelled):
    load_when: str


class Behavior(Result):
    identity: str
    always_on: list[AlwaysOn]


class Selected(Result):
    status: Literal["selected"] = "selected"
    selection_source: Literal["explicit", "connection_assignment"]
    name: str
    description: str
    scope: ItemScope
    version: int
    behavior: Behavior
    available_context: list[AvailableContext]


class SelectionAvailable(Result):
    status: Literal["selection_available"] = "selection_available"
    reason: Literal["self_selection", "unassigned"]
    guidance: str


class NotSelected(Result):
    status: Literal["not_selected"] = "not_selected"


class AssignmentUnavailable(Result):
    status: Literal["assignment_unavailable"] = "assignment_unavailable"
    guidance: str


class Disabled(Result):
    status: Literal["disabled"] = "disabled"
    reason: Literal["agents_capability_not_granted"] = "agents_capability_not_granted"


class CatalogAvailable(Result):
    status: Literal["available"] = "available"
    guidance: str
    agents: SkipValidation[list[CatalogEntry]]


class CatalogNotRequested(Result):
    status: Literal["not_requested"] = "not_requested"
    guidance: str


Role = Selected | SelectionAvailable | NotSelected | AssignmentUnavailable | Disabled
Catalog = CatalogAvailable | CatalogNotRequested | Disabled


class BootstrapResult(Result):
    # The role is first so that a model reads it first. That does not protect it from a client
    # that shortens a long result: see "Long results" in docs/tools.md.
    agent: Role = Field(discriminator="status", description="This task's own role.")
    rules: Rules | None = Field(
        default=None,
        exclude_if=lambda rules: rules is None,
        description="Only when some Rule applies beside this role.",
    )
    scope: Scope = Field(description="The kind of account.")
    organization: Organization | None = Field(description="Null in a personal account.")
    teams: list[BoundTeam] = Field(description="The bound teams, by name.")
    mcp_capabilities: ByType = Field(description="What this Connection may read and use.")
    own_space: OwnSpace | NoOwnSpace = Field(description="The caller's private space, if any.")
    content_workflow: dict[str, Any] = Field(description="How to use and save content; a constant.")
    agent_catalog: Catalog = Field(discriminator="status", description="The visible Agents.")
