"""The admin API's requests and responses for proposing with no right to write."""

from typing import Annotated, Any

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import Note, ResourcePath, SpaceLabel, entries
from apistash.models.kinds import ContentType
from apistash.models.upstream import Upstream
from apistash.services.admin.models import InAccount
from apistash.services.content.models.items import Contents, FileContent


class Subject(InAccount):
    type: ContentType
    space: SpaceLabel | None = Field(default=None, description="By default, the account's own.")
    name: ResourcePath = Field(description="The bare name, or a Resource's path.")


class GetStart(Subject):
    paths: Annotated[list[ResourcePath], entries(512)] = Field(
        default=[], description="Those of a folder's files to send with it."
    )
    live: bool = Field(default=False, description="Leave the caller's own proposal out.")


class Start(Model):
    """The caller's own open proposal, with what has gone live since. Else the active version."""

    space: str
    version: int = Field(description="The active version, or 0 if the item is only proposed.")
    definition: dict[str, Any]
    proposal: str | None = Field(description="The caller's own, which a change would revise.")
    holds_proposal: bool = Field(description="False if that clashes with the active version.")
    files: list[FileContent] = Field(description="Those asked for, as many as fit, in order.")
    merged_files: list[FileContent] = Field(
        description="Those that are not stored: send them back."
    )
    in_git: bool = Field(description="A workspace file lists the item.")


class CreateProposal(Subject):
    definition: dict[str, Any] = Field(description="The type's fields, as in a workspace file.")
    files: Contents = Field(default=[], description="A folder's new files: up to 36, and 3 MiB.")
    note: Note = ""
    upstream: Upstream | None = Field(default=None, description="The commit that it comes from.")
    expected_version: int | None = Field(
        default=None, ge=0, description="Refuse unless this version is active; 0 means it is new."
    )
