"""What a file holds once it is read, and how a file that cannot be read is told of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from apistash import Json
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import FolderFile
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS, ContentType
from apistash.models.upstream import Upstream
from apistash_cli.remote.folder_files import unchanged
from apistash_cli.system.disk import cause_of
from apistash_cli.system.failure import Failure

MAX_FILE_BYTES = 4 * 1024 * 1024
UNREADABLE = (Failure, OSError, Refusal)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    definition: Definition
    # A native file says which Agent it is. Any other only suggests a name.
    native: bool = False
    space: str | None = None
    exposed: bool | None = None
    sharing: dict[str, bool] = field(default_factory=dict)
    # Why each component is always-on or conditional, by its key.
    reasons: dict[str, str] = field(default_factory=dict)
    # The same Agent without --split.
    unsplit: Agent | None = None
    warnings: list[str] = field(default_factory=list)
    # A folder's files, by their SHA-256. One that was made while reading has its bytes here.
    blobs: Mapping[str, Path | bytes] = field(default_factory=dict)
    # The folder that holds those files as they are, if one does.
    folder: Path | None = None
    # For a rule or a skill that was read as an Agent: the type that `push` would give it.
    pushed_as: ContentType | None = None
    # The files of such a skill that the Agent lacks, with the reasons.
    left_out: dict[Path, str] = field(default_factory=dict)
    # The documents that its `@path` imports brought in.
    included: list[Path] = field(default_factory=list)
    # The commit of the repository that it was fetched from, if it was.
    upstream: Upstream | None = None
    # Why this file, unchanged, may be read otherwise than release 0.2 stored it.
    reread: str = ""

    @property
    def type(self) -> ContentType:
        return next(k.type for k in KINDS.values() if isinstance(self.definition, model_of(k.type)))

    @property
    def noun(self) -> str:
        return KINDS[self.type].noun

    def content_of(self, file: FolderFile) -> bytes:
        """Reads one of a folder's files. It fails if the file has changed since it was listed."""
        return unchanged(self.blobs[file.sha256], file.sha256)

    def reread_as(self, reason: str) -> "Source":
        return replace(self, reread=f"{self.reread}, and {reason}" if self.reread else reason)

    def as_workspace_entry(self) -> Json:
        placed = {"name": self.name, "space": self.space, "exposed": self.exposed} | self.sharing
        return self.definition.as_json() | {k: v for k, v in placed.items() if v is not None}


def reason_for(error: Exception, path: Path) -> str:
    """The cause of an error without the path, which the report gives beside it."""
    reason = cause_of(error).removeprefix(f"{path}:").strip()
    return f"line {reason}" if reason[:1].isdigit() else reason
