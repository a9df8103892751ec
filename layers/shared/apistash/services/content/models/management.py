"""The arguments and results of the management tools."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from apistash import Json
from apistash.models.base import Input, Result, invalid
from apistash.models.definitions.agent import Component, Components
from apistash.models.definitions.custom_tool import Body, Headers, InputSchema, Method, Timeout, Url
from apistash.models.definitions.prompt import PromptArgument, PromptArguments
from apistash.models.definitions.resource import Encoding, MimeType
from apistash.models.fields import (
    Cursor,
    Description,
    Note,
    QualifiedName,
    ResourcePath,
    TeamName,
    Text,
    VersionNumber,
)
from apistash.models.space import CatalogEntry, ItemScope


def _absent(value: object) -> bool:
    return value is None


OptionalText = Annotated[str | None, Field(exclude_if=_absent)]


class Addressed(Input):
    """Arguments that name one item."""

    def where(self) -> tuple[str | None, str]:
        """The qualifier ('me', a team or None) and the bare name."""
        raise NotImplementedError


class Named(Addressed):
    name: QualifiedName = Field(
        description="'me/name' for your private space, 'TEAM/name' for a team's, or a bare name "
        "for the organization's (in a personal account, your own)."
    )

    def where(self) -> tuple[str | None, str]:
        qualifier, _, name = self.name.rpartition("/")
        return qualifier or None, name


class Pathed(Addressed):
    path: ResourcePath = Field(description="The raw path, with no prefix: 'guides/release.md'.")
    team: TeamName | None = Field(default=None, description="Leave out for your own space.")

    def where(self) -> tuple[str | None, str]:
        return self.team, self.path


class Listing(Input):
    query: Annotated[str, Field(max_length=200)] = Field(
        default="", description="Keeps those whose name or description holds this, in any case."
    )
    cursor: Cursor | None = Field(default=None, description="The last page's next_cursor.")


class Versioned(Input):
    version: VersionNumber | None = Field(default=None, description="By default, the active one.")


class Noted(Input):
    note: Note = Field(default="", description="Why, for the history.")


class Expecting(Noted):
    expected_version: VersionNumber = Field(description="The active version that you read.")


class GetNamed(Versioned, Named):
    pass


class GetPathed(Versioned, Pathed):
    pass


class Rename(Named):
    new_name: QualifiedName = Field(description="With the same prefix as name.")

    @model_validator(mode="after")
    def _same_space(self) -> Self:
        if self.new_name.rpartition("/")[0] != self.name.rpartition("/")[0]:
            raise invalid(
                "must have the same prefix as name: an item stays in its space", "new_name"
            )
        return self


class Activate(Named):
    version: VersionNumber


class CreateAgent(Noted, Named):
    identity: Text = Field(description="Who the agent is. Always loaded.")
    description: Description = Field(default="", description="Shown in the catalog.")
    components: Components = []


class UpdateAgent(Expecting, Named):
    identity: Text | None = None
    description: Description | None = None
    components: Components | None = Field(default=None, description="Replaces the whole list.")


class CreatePrompt(Noted, Named):
    template: Text = Field(description="{{name}} stands for a declared argument.")
    description: Description = ""
    arguments: PromptArguments = []


class UpdatePrompt(Expecting, Named):
    template: Text | None = None
    description: Description | None = None
    arguments: PromptArguments | None = Field(default=None, description="Replaces the whole list.")


class CreateResource(Noted, Pathed):
    content: str
    description: Description = ""
    mime_type: MimeType | None = Field(default=None, description="By default, from the path.")
    encoding: Encoding = "text"


class UpdateResource(Expecting, Pathed):
    content: str | None = None
    description: Description | None = None
    mime_type: MimeType | None = None
    encoding: Encoding | None = None


class CreateCustomTool(Noted, Named):
    url: Url
    description: Description = Field(default="", description="Tells a model when to call it.")
    method: Method = "GET"
    input_schema: InputSchema = {}
    headers: Headers = {}
    body: Body = {}
    timeout_seconds: Timeout = 10


class UpdateCustomTool(Expecting, Named):
    url: Url | None = None
    description: Description | None = None
    method: Method | None = None
    input_schema: InputSchema | None = None
    headers: Headers | None = None
    body: Body | None = None
    timeout_seconds: Timeout | None = None


class Proposable(Result):
    proposal: OptionalText = Field(default=None, description="Only if the change waits for review.")
    notice: OptionalText = None


class ByName(Result):
    name: str


class Gone(Proposable, ByName):
    pass


class Written(Gone):
    version: int


class AgentSource(Written):
    description: str
    identity: str
    components: list[Component]


class PromptSource(Written):
    description: str
    template: str
    arguments: list[PromptArgument]


class CustomToolWritten(Written):
    mcp_name: str = Field(description="Its name in tools/list and in a tool policy.")
    exposed: bool = Field(description="If false, nobody can call it until an admin exposes it.")


class CustomToolSource(CustomToolWritten):
    description: str
    method: str
    url: str
    input_schema: Json
    headers: dict[str, str]
    body: Json
    timeout_seconds: int


class ByPath(Result):
    path: str
    team: OptionalText = None


class ResourceGone(Proposable, ByPath):
    pass


class ResourceSource(ByPath):
    version: int
    description: str
    mime_type: str
    encoding: Encoding
    content: str


class ResourceWritten(ResourceGone):
    version: int
    stored: bool = True
    readable: bool = Field(description="Whether this Connection can now read it over MCP.")
    uri: OptionalText = Field(default=None, description="Only when readable.")


class Page(Result):
    next_cursor: OptionalText = Field(default=None, description="Only if there are more.")


class AgentPage(Page):
    agents: list[CatalogEntry]


class PromptPage(Page):
    prompts: list[CatalogEntry]


class CustomToolEntry(ByName):
    mcp_name: str
    scope: ItemScope
    description: str


class CustomToolPage(Page):
    custom_tools: list[CustomToolEntry]


class ResourceEntry(ByPath):
    scope: ItemScope
    uri: str
    description: str


class ResourcePage(Page):
    resources: list[ResourceEntry]
