"""The admin API's requests and responses for backup and restore. See docs/operations.md."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import Field
from pydantic_core import to_json

from apistash.models.base import Input, Model
from apistash.models.errors import bad_field
from apistash.models.fields import KeyHash, Matching, Sha256, Slug, VersionNumber, entries
from apistash.models.records import core as r
from apistash.models.records.proposal import Proposal
from apistash.models.records.sign_in import Groups, Settings
from apistash.models.records.webhook import Webhook
from apistash.services.admin.models import Deleted, Paged, Paging

PLAIN_BYTES = 1_000_000

Section = Literal[
    "accounts", "teams", "members", "deleted", "items", "connections", "webhooks", "audit"
]
Id = Annotated[str, Matching("[0-9a-f]{24}", "an ID")]


class AccountEntry(Model):
    kind: Literal["account"] = "account"
    record: r.Account
    sign_in: Settings | None = None
    groups: Groups | None = None


class TeamEntry(Model):
    kind: Literal["team"] = "team"
    record: r.Team


class MemberEntry(Model):
    kind: Literal["member"] = "member"
    record: r.Member


class VersionEntry(Model):
    kind: Literal["version"] = "version"
    record: r.Version
    outline: dict[str, Any] | str = Field(description="A large one is its JSON, zlib and base64.")
    body: dict[str, Any] | str

    @classmethod
    def of(cls, record: r.Version, outline: dict[str, Any], body: dict[str, Any]) -> Self:
        """Escapes can make an Agent's JSON six times its size, and so too large for one request."""
        if record.outline.size + record.body.size <= PLAIN_BYTES:
            return cls(record=record, outline=outline, body=body)
        packed = [base64.b64encode(zlib.compress(to_json(t))).decode() for t in (outline, body)]
        return cls(record=record, outline=packed[0], body=packed[1])

    def texts(self) -> Iterator[bytes]:
        """As they are stored."""
        for given, ref in ((self.outline, self.record.outline), (self.body, self.record.body)):
            text = to_json(given)
            if isinstance(given, str):
                with suppress(ValueError, zlib.error):
                    text = zlib.decompressobj().decompress(base64.b64decode(given), 32 * 2**20)
            if r.TextRef.of(text) != ref:
                raise bad_field("a text does not match its digest", "entries")
            yield text


class FileEntry(Model):
    kind: Literal["file"] = "file"
    record: r.File
    content: str = Field(description="In base64.")

    def checked(self) -> bytes:
        with suppress(ValueError):
            data = base64.b64decode(self.content, validate=True)
            if (hashlib.sha256(data).hexdigest(), len(data)) == (
                self.record.sha256,
                self.record.size,
            ):
                return data
        raise bad_field("a file does not match its digest", "entries")


class ItemEntry(Model):
    kind: Literal["item"] = "item"
    record: r.Head
    proposals: list[Proposal] = []


class DeletedEntry(Model):
    kind: Literal["deleted"] = "deleted"
    record: r.DeletedItem


class ConnectionEntry(Model):
    kind: Literal["connection"] = "connection"
    record: r.Connection
    keys: list[r.Key]


class WebhookEntry(Model):
    kind: Literal["webhook"] = "webhook"
    record: Webhook


class LogEntry(Model):
    kind: Literal["audit"] = "audit"
    record: r.AuditEntry


Entry = Annotated[
    AccountEntry
    | TeamEntry
    | MemberEntry
    | FileEntry
    | VersionEntry
    | ItemEntry
    | DeletedEntry
    | ConnectionEntry
    | WebhookEntry
    | LogEntry,
    Field(discriminator="kind"),
]


class Backing(Input):
    format: int = Field(default=1, ge=1, description="That of the backup file.")


class ReadSection(Backing, Paging):
    section: Section
    account_id: Id | None = Field(default=None, description="Left out: the deployment's own.")


class Entries(Paged):
    items: list[Entry]


class WantedVersion(Input):
    item_id: Id
    number: VersionNumber


class ReadVersions(Input):
    wanted: Annotated[list[WantedVersion], entries(100)]


class Versions(Model):
    items: list[VersionEntry | None] = Field(
        description="As many of those wanted as fit, in order; null for one that was deleted."
    )


class ReadFiles(Input):
    item_id: Id
    wanted: Annotated[list[Sha256], entries(100)]


class Files(Model):
    items: list[FileEntry | None] = Field(
        description="As many of those wanted as fit, in order; null for one that was deleted."
    )


class Restoring(Backing):
    backup_id: KeyHash = Field(description="The backup's checksum.")


class WriteEntries(Restoring):
    account: Slug | None = Field(default=None, description="Whose entries these are.")
    entries: Annotated[list[Entry], entries(500)]


class Restored(Model):
    written: int = Field(description="How many of the entries are done. Send the rest again.")


class AbandonRestore(Input):
    keep_data: bool = Field(
        default=False, description="Keep the accounts, as incomplete as they are."
    )


class Abandoned(Deleted):
    done: bool = Field(description="If false, there are more accounts to delete. Send it again.")
