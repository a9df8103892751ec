"""The requests and answers by which a laptop downloads definitions and files."""

from typing import Annotated, Any

from pydantic import Field

from apistash.models.base import Input, Result
from apistash.models.fields import Sha256
from apistash.services.sync.check_models import Name, SyncedType


class Named(Input):
    type: SyncedType
    name: Name


class ReadDefinitions(Input):
    items: Annotated[list[Named], Field(min_length=1, max_length=50)]


class Delivered(Result):
    type: str
    name: str
    version: int
    stamp: str
    definition: dict[str, Any]
    withheld: list[str] = Field(description="What was taken out until a person approves it.")
    instructions: str | None = Field(
        description="For a Skill that no person vetted, SKILL.md below its front matter."
    )


class Definitions(Result):
    answered: int = Field(
        description="How many of the items asked for this covers. Ask again for the rest."
    )
    items: list[Delivered] = Field(description="Those of them that the key sees.")


class ReadFiles(Input):
    skill: Name
    files: Annotated[list[Sha256], Field(min_length=1, max_length=40)]


class Files(Result):
    answered: int = Field(description="How many of the files asked for this covers.")
    files: list[str] = Field(description="In base64, those of them that the Skill is served with.")


class Wanted(Named):
    sha256: Sha256 | None = Field(
        default=None, description="To get this file of a folder, in place of its definition."
    )


class Download(Input):
    items: Annotated[list[Wanted], Field(min_length=1, max_length=1_000)]


class Downloaded(Definitions):
    files: list[str] = Field(description="In base64, those of the files that the key is served.")
