"""The arguments and results of `bootstrap`. Each state is a type of its own.

The parts of the result are typed dictionaries, and not models. mypy checks them and the schema is
made from them, but a call has no validator to build. That keeps the cold start short.
"""

from typing import Any, Literal, Self

from pydantic import Field, model_validator
from pydantic_core import to_json
from typing_extensions import TypedDict

from apistash.models.base import Input, Result, invalid
from apistash.models.records.core import Scope
from apistash.models.rules_given import Rules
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


class ByType(TypedDict):
    prompts: bool
    resources: bool
    tools: bool
    agents: bool


class Organization(TypedDict):
    slug: str


class BoundTeam(TypedDict):
    name: str
    can_create: ByType


class OwnSpace(TypedDict):
    available: Literal[True]
    qualified_name_prefix: Literal["me/"] | None
    can_create: ByType


class NoOwnSpace(TypedDict):
    available: Literal[False]
    reason: Literal["no_personal_space"]


class Labelled(TypedDict):
    key: str
    category_key: str
    category_name: str
    name: str
    description: str


class AlwaysOn(Labelled):
    instructions: str


class AvailableContext(Labelled):
    load_when: str


class Behavior(TypedDict):
    identity: str
    always_on: list[AlwaysOn]


class Selected(TypedDict):
    status: Literal["selected"]
    selection_source: Literal["explicit", "connection_assignment"]
    name: str
    description: str
    scope: ItemScope
    version: int
    behavior: Behavior
    available_context: list[AvailableContext]


class SelectionAvailable(TypedDict):
    status: Literal["selection_available"]
    reason: Literal["self_selection", "unassigned"]
    guidance: str


class NotSelected(TypedDict):
    status: Literal["not_selected"]


class AssignmentUnavailable(TypedDict):
    status: Literal["assignment_unavailable"]
    guidance: str


class Disabled(TypedDict):
    status: Literal["disabled"]
    reason: Literal["agents_capability_not_granted"]


class CatalogAvailable(TypedDict):
    status: Literal["available"]
    guidance: str
    agents: list[CatalogEntry]


class CatalogNotRequested(TypedDict):
    status: Literal["not_requested"]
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

    def as_bytes(self) -> bytes:
        parts = {name: part for name, part in self if name != "rules" or part}
        return to_json(parts)
