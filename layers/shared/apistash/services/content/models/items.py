"""The admin API's requests and responses for content, alike for every type."""

import base64
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema

from apistash.models.base import Input, Model, invalid
from apistash.models.fields import (
    Name,
    Note,
    ProposalId,
    Reason,
    ResourcePath,
    Sha256,
    SpaceLabel,
    VersionNumber,
    characters,
    entries,
)
from apistash.models.kinds import ContentType
from apistash.models.upstream import Upstream
from apistash.services.admin.models import Adopting, InAccount, ListInAccount, Opened, Paged, Paging


def _decoded(text: object) -> object:
    try:
        return base64.b64decode(text, validate=True) if isinstance(text, str) else text
    except ValueError:
        raise invalid("must be base64 on one line") from None


Base64 = Annotated[
    bytes,
    BeforeValidator(_decoded),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
Contents = Annotated[list[Base64], entries(64)]


class OneItem(Opened, InAccount):
    """With an `id`, the item is found by that, whatever it is called now."""

    type: ContentType
    space: SpaceLabel | None = Field(default=None, description="By default, the account's own.")
    name: ResourcePath = Field(description="The bare name, or a Resource's path.")


class ListContent(ListInAccount):
    type: ContentType
    space: SpaceLabel | None = Field(default=None, description="By default, every space.")
    exposed: bool | None = None
    awaiting: bool | None = Field(default=None, description="Whether it awaits an admin's review.")
    vetted: bool | None = Field(default=None, description="Whether a person saved or approved it.")


class GetContent(OneItem):
    version: VersionNumber | None = None


class FromFile(Input):
    source: Annotated[str, characters(1024)] | None = Field(
        default=None, description="The file that it comes from. Left out, it stays."
    )
    source_name: ResourcePath | None = Field(
        default=None, description="The name that the file gives it. Left out, it stays."
    )


class Reviewable(Adopting, OneItem):
    """A change that becomes a proposal in a space with review."""

    note: Note = ""
    propose: bool = Field(default=False, description="Make a proposal, even where none is needed.")
    bypass: Reason | None = Field(default=None, description="An admin's reason to skip review.")


class Sharing(Input):
    optional: bool | None = Field(
        default=None, description="Sync it only where it is asked for. Left out, it stays."
    )
    library: bool | None = Field(
        default=None, description="Let the whole organization find it. Left out, it stays."
    )


class SetContent(Sharing, OneItem):
    pass


class PutContent(Sharing, FromFile, Reviewable):
    definition: dict[str, Any] = Field(description="The type's fields, as in a workspace file.")
    exposed: bool | None = Field(default=None, description="Left out: true if new, else as it is.")
    expected_version: int | None = Field(
        default=None, ge=0, description="Refuse unless this version is active; 0 means it is new."
    )
    files: Contents = Field(default=[], description="A folder's files that were not staged.")
    in_space_file: bool = Field(
        default=False, description="With `managed`: the file is its space's, not the account's."
    )
    proposal: ProposalId | None = Field(default=None, description="Make a revision of this one.")
    upstream: Upstream | None = Field(
        default=None, description="The commit that it comes from. Left out, that stays."
    )


class ListHistory(Paging, OneItem):
    pass


class DiffContent(OneItem):
    old: VersionNumber | None = Field(
        default=None, description="By default, the one that `new` replaced."
    )
    new: VersionNumber | None = Field(default=None, description="By default, the active one.")


class ActivateContent(OneItem):
    version: VersionNumber
    expected_version: VersionNumber | None = Field(
        default=None, description="Refuse unless this version is active."
    )


class ReviewContent(OneItem):
    version: VersionNumber
    expected_digest: str | None = Field(
        default=None, description="Refuse unless that version holds what was reviewed."
    )


class OneFolder(InAccount):
    type: Literal["skills", "plugins"] = "skills"
    space: SpaceLabel | None = Field(default=None, description="By default, the account's own.")
    name: Name


class FindMissing(OneFolder):
    files: Annotated[list[Sha256], entries(512)] = Field(description="Each file's SHA-256.")


class Missing(Model):
    missing: list[str]


class StageFiles(OneFolder):
    files: Contents = Field(description="Up to 36 files and 3 MiB, each in base64.")


class ReadFiles(OneFolder):
    version: VersionNumber | None = None
    proposal: ProposalId | None = Field(default=None, description="Read the version it proposes.")
    paths: Annotated[list[ResourcePath], entries(512)]


class FileContent(Model):
    path: str
    content: str = Field(description="In base64.")

    @classmethod
    def of(cls, path: str, content: bytes) -> Self:
        return cls(path=path, content=base64.b64encode(content).decode())


class FileContents(Model):
    files: list[FileContent] = Field(
        description="As many as fit, in order. Ask again for the rest."
    )


class RenameContent(FromFile, OneItem):
    new_name: ResourcePath
    expected_version: VersionNumber | None = Field(
        default=None, description="Refuse unless this version is active."
    )


class ExposeContent(OneItem):
    exposed: bool
    # No version number would do, as an item that is deleted and made anew is version 1 again.
    expected_digest: str | None = Field(
        default=None, description="Refuse unless it still holds what was reviewed."
    )


class ItemView(Model):
    id: str = ""
    type: ContentType
    space: str
    name: str
    description: str
    exposed: bool
    optional: bool = Field(default=False, description="It is synced only where it is asked for.")
    library: bool = Field(default=False, description="The whole organization may ask for it.")
    version: int
    latest_version: int
    digest: str = Field(description="Equal for equal definitions.")
    updated_at: datetime
    managed: bool
    in_space_file: bool = Field(
        default=False, description="Its space's own workspace file lists it."
    )
    applied: str = Field(default="", description="The digest that a workspace file last gave it.")
    source: str
    upstream: Upstream | None = Field(default=None, description="Where the active one came from.")
    source_name: str = Field(default="", description="The name that a file last gave it.")
    source_digest: str = Field(default="", description="The digest that a file last gave it.")
    awaiting: str = Field(description="Whose unexposed save no admin has decided on, if anyone's.")
    saved_by: str = Field(default="", description="`awaiting`, as people know that author.")
    mcp_name: str | None = Field(default=None, description="A Custom Tool's name over MCP.")
    vetted: bool = Field(
        default=False, description="A person saved or approved the active version."
    )
    waiting: int = Field(
        default=0, description="For a Rule or Skill: the last version that an agent proposes, or 0."
    )
    open_to_expose: bool = Field(default=False, description="It is hidden, and not by an admin.")


class Items(Paged):
    items: list[ItemView]


class ItemDetail(Model):
    item: ItemView
    version: int
    definition: dict[str, Any]
    digest: str = Field(default="", description="That of this version.")
    upstream: Upstream | None = Field(default=None, description="Where this version came from.")


class Runnable(Model):
    parts: list[str] = Field(description="Each script, command, import or setting, in words.")
    changes: list[str] = Field(
        default=[], description="For a Plugin's managers: how that differs from the version before."
    )


class Joined(Model):
    items: list[ItemView] = Field(description="An Agent's Rules, or a Rule's Agents; at most 500.")
    more_items: int = 0


class ItemWritten(Model):
    item: ItemView
    changed: bool
    proposal: str | None = Field(
        default=None, description="If so, nothing that is served has changed."
    )


class Assignees(Model):
    connections: list[str]
    labels: list[str] = Field(
        description="For each, its name or, if a sign-in, its member and client."
    )


class VersionView(Model):
    version: int
    active: bool
    author: str
    who: str = Field(description="The author as people know it: an address, and a client or key.")
    at: datetime
    note: str
    held: bool = Field(default=False, description="It was never approved, and so never served.")
    based_on: int = Field(default=0, description="The version that was active before it, if known.")


class History(Paged):
    """Newest first."""

    items: list[VersionView]
    rollback_to: int = Field(
        default=0, description="On the first page: the version that the active one replaced, or 0."
    )
