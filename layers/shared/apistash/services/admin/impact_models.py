"""What an admin operation would break, as the `impact` operation reports it."""

from typing import Any, Literal

from pydantic import Field

from apistash.models.base import Model
from apistash.services.admin.models import InAccount

Harm = Literal[
    "deletes",
    "erases",
    "closes proposals",
    "ends access",
    "loses role",
    "loses item",
    "changes role",
    "changes rules",
    "breaks tool",
    "runs on laptops",
    "over plan",
    "returns",
    "shares",
]


class AskImpact(InAccount):
    operation: str = Field(max_length=64, description="Such as teams/delete.")
    request: dict[str, Any] = Field(description="Its body, without `account` or a secret's value.")


class Consequence(Model):
    kind: Harm
    message: str
    names: list[str] = Field(default=[], description="What it concerns; at most 200.")
    more: int = Field(default=0, description="How many more names there are.")
    undoable: bool = Field(
        default=False, description="Nothing is lost, and one command reverses it."
    )


class Impact(Model):
    """Nothing is changed by asking. With no consequences, the operation is harmless."""

    summary: str = Field(default="", description="The operation in words: 'Delete the team web'.")
    consequences: list[Consequence] = []
    digest: str = Field(default="", description="Equal for equal consequences.")
    id: str | None = Field(default=None, description="Send it as `id`, to act on the same thing.")
