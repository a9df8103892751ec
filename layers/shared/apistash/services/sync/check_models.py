"""The requests and answers of /v1/sync, by which a laptop learns what its key is served."""

from typing import Annotated, Any, Literal, NotRequired, get_args

from pydantic import Field, SkipValidation
from typing_extensions import TypedDict

from apistash.models.base import Input, Result
from apistash.models.fields import VersionNumber, characters
from apistash.models.kinds import ContentType

SyncedType = Literal["agents", "rules", "skills", "prompts", "plugins"]
TYPES: tuple[ContentType, ...] = get_args(SyncedType)
Name = Annotated[str, characters(200)]


class Given(Input):
    type: SyncedType
    name: Name
    version: VersionNumber


class Used(Input):
    client: Name
    items: Annotated[list[Given], Field(max_length=1_000)]
    asked: Annotated[list[Given], Field(max_length=1_000)] = Field(
        default=[], description="What it has only by asking. These count as people, not as loads."
    )


class Noted(Result):
    answered: int = Field(description="How many items were sent, whether or not they count.")


class Check(Input):
    state: Name | None = Field(default=None, description="The `state` of the last answer.")
    used: Used | None = Field(
        default=None, description="What a session is given, and so counts, if nothing has changed."
    )
    types: Annotated[list[Name], Field(max_length=50)] | None = Field(
        default=None,
        description="The types that the caller can install. Left out, they are agents, rules, "
        "skills and prompts. If it is given, the answer has `about`.",
    )
    client: Name | None = Field(default=None, description="The coding client that is starting.")
    can_ask: bool = Field(
        default=False,
        description="Also list what is synced only where it is asked for, and give `asking`.",
    )


class Listed(TypedDict):
    type: str
    name: str
    version: int
    stamp: str
    # Present if this version is a proposal, which the key is served in a trial.
    trial: NotRequired[bool]
    # That proposal's ID.
    proposal: NotRequired[str]
    # Present if it is synced only where it is asked for. A "library" item is another team's.
    when_asked: NotRequired[Literal["optional", "library"]]


class Asking(Result):
    use: list[str] = Field(description="The person's own list.")
    agreed: list[str] = Field(description="Those of its patterns whose items may also run.")
    list_budget: int = Field(description="Characters for a session's lists. 0 for no limit.")
    role_is_default: bool = Field(description="A project's role wins over the assigned one.")


class About(Result):
    version: str = Field(description="The server's release.")
    teams_left_out: list[str] = Field(
        description="The member's teams that the key is not bound to, since it takes at most 50."
    )


class _Checked(Result):
    offline_hours: int = Field(description="For how long a copy may be used with no server.")
    proposals: int = Field(
        default=0,
        exclude_if=lambda count: not count,
        description="For a reviewer, how many are open in their spaces.",
    )
    about: About | None = Field(default=None, exclude_if=lambda about: about is None)


class Unchanged(_Checked):
    status: Literal["unchanged"] = "unchanged"


class KeyRole(Result):
    status: Literal["selected", "selection_available", "assignment_unavailable", "disabled"]
    name: str = ""


class Changed(_Checked):
    status: Literal["changed"] = "changed"
    state: str = Field(description="Stands for all that follows in this answer.")
    account: str
    connection: str
    role: KeyRole = Field(description="What `bootstrap` would give a primary task.")
    content_workflow: dict[str, Any] | None = Field(description="Only for a key that can write.")
    items: SkipValidation[list[Listed]] = Field(
        description="Every visible item. Its `stamp` changes whenever its definition does."
    )
    asking: Asking | None = Field(default=None, exclude_if=lambda asking: asking is None)
