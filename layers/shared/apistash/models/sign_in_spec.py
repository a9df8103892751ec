"""An account's `sign_in` settings, as administrators write them."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from apistash.models.base import Input, invalid
from apistash.models.fields import (
    DISTINCT,
    NOT_BLANK,
    Matching,
    Name,
    TeamName,
    characters,
    distinct_by,
    entries,
)
from apistash.models.records.sign_in import BROWSER, COMMAND, USUAL_CAPABILITIES
from apistash.models.redirects import Redirect
from apistash.models.specs import AssignmentSpec, CallsPerMinute, Capabilities, Grants, Policy
from apistash.models.trust import Issuer


def _own_id(client_id: str) -> str:
    if client_id in (BROWSER, COMMAND):
        raise invalid(f"must not be '{BROWSER}' or '{COMMAND}', which are built in")
    return client_id


Word = Annotated[str, Matching(r"[!#-\[\]-~]{1,256}", "1 to 256 ASCII characters with no space")]
Domain = Annotated[
    str,
    Matching(r"[A-Za-z0-9][A-Za-z0-9.-]{0,252}", "a domain, such as acme.example"),
    AfterValidator(str.lower),
]
Group = Annotated[str, NOT_BLANK, characters(256)]


class SignInConnection(Input):
    capabilities: Capabilities = list(USUAL_CAPABILITIES)
    tools: Policy = []
    grants: Grants = []
    calls_per_minute: CallsPerMinute | None = Field(default=None, description="By default, 6,000.")


class RoleSpec(Input):
    team: TeamName | None = Field(default=None, description="Left out, it matches everybody.")
    agent: AssignmentSpec
    default: bool = Field(
        default=False,
        exclude_if=lambda default: not default,
        description="The hook gives it only where the project names no role.",
    )


class ClientSpec(Input):
    client_id: Annotated[Name, AfterValidator(_own_id)]
    name: Annotated[str, NOT_BLANK, characters(80)]
    redirect_uris: Annotated[list[Redirect], Field(min_length=1), entries(10)]


class SignInSpec(Input):
    issuer: Issuer | None = Field(
        default=None, description="Left out, people sign in by invitation."
    )
    client_id: Word | None = None
    domains: Annotated[list[Domain], entries(100), DISTINCT] = Field(
        default=[], description="Who may join by signing in. Otherwise only members can sign in."
    )
    trust_email: bool = Field(
        default=False, description="Take every address from this issuer as verified."
    )
    groups: dict[Group, TeamName] = Field(
        default={}, max_length=1000, description="The provider's groups, each with its team."
    )
    groups_claim: Word | None = Field(default=None, description="By default, `groups`.")
    scopes: Annotated[list[Word], entries(20), DISTINCT] = Field(
        default=[], description="To ask the provider for, besides openid, email and profile."
    )
    connection: SignInConnection = Field(default_factory=SignInConnection)
    assignments: Annotated[list[RoleSpec], entries(300)] = Field(
        default=[], description="A member's role is that of the first entry that matches."
    )
    clients: Annotated[list[ClientSpec], entries(50), distinct_by("client_id")] = []

    @model_validator(mode="after")
    def _whole_provider(self) -> Self:
        if self.issuer and not self.client_id:
            raise invalid("is required with an issuer", "client_id")
        for name in ("client_id", "domains", "trust_email", "groups", "groups_claim", "scopes"):
            if getattr(self, name) and not self.issuer:
                raise invalid("needs an issuer", name)
        return self

    def as_json(self) -> dict[str, object]:
        return self.model_dump(mode="json", exclude_none=True)
