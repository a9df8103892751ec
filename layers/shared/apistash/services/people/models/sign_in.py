"""The admin API's requests and responses for sign-in settings, invitations and sign-ins."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import Email, KeyHash, Matching
from apistash.models.sign_in_spec import SignInSpec
from apistash.services.admin.models import InAccount, Opened, Paged, Paging
from apistash.services.content.models.outbound import SecretValue


class PutSignIn(InAccount):
    sign_in: SignInSpec = Field(description="Replaces all the settings.")


class SetClientSecret(InAccount):
    value: SecretValue = Field(repr=False)


class SignInView(Model):
    sign_in: dict[str, object] = Field(description="As `sign_in/put` takes them.")
    has_secret: bool = Field(description="Whether a secret is set for this issuer and client ID.")
    dangling: list[str] = Field(description="Deleted teams and Agents that the settings named.")


class OneMember(InAccount):
    user: Email


class Invite(Opened, OneMember):
    code_hash: KeyHash | None = Field(
        default=None, description="The SHA-256 of a code of your own, to put after `path`."
    )


class Invitation(Model):
    path: str = Field(description="The link, after the server's address. It is shown only once.")
    expires: datetime


class ListSignIns(Paging, InAccount):
    user: Email | None = Field(
        default=None, description="Left out: a member's own, or for an admin everybody's."
    )


class EndSignIn(OneMember):
    sign_in: Annotated[str, Matching("[0-9a-f]{12}", "the ID that `sign_ins/list` gives")]


class SignInEntry(Model):
    sign_in: str = Field(description="Its ID.")
    user: str
    kind: Literal["browser", "command", "client", "invitation"]
    client: str
    device: str = Field(default="", description="Its computer's name or its browser, if known.")
    connection: str | None
    started: datetime
    renewed: datetime
    ends: datetime
    current: bool = Field(default=False, description="Whether this request came from it.")


class SignInEntries(Paged):
    items: list[SignInEntry]
