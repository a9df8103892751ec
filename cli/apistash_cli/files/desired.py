"""An item as files say that it should be. `push`, `apply` and `resources upload` all make these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.kinds import KINDS, ContentType
from apistash.models.upstream import Upstream
from apistash_cli.files import seen
from apistash_cli.files.read.location import repository_of
from apistash_cli.files.read.source import Source

ItemKey = tuple[ContentType, str, str]


@dataclass(eq=False)
class Desired:
    type: ContentType
    space: str
    # The name that its file gives.
    name: str
    definition: Definition
    # The file that it was read from. An entry that is written out in a workspace has none.
    source: Source | None = None
    # None leaves an old item as it is, and exposes a new one.
    exposed: bool | None = None
    # Those of `optional` and `library` that are to be set. The others stay as they are.
    sharing: dict[str, bool] = field(default_factory=dict)
    # The stored item that it stands for, once they have been matched.
    old: Json | None = None
    # Set if it goes by another name on the server, because its own was taken or was changed there.
    alias: str = ""
    # For a workspace file's item: that file, and what reads the entry from git.
    workspace: Path | None = None
    read_history: Callable[["Desired"], list[str]] | None = None

    @property
    def key(self) -> ItemKey:
        return self.type, self.space, self.alias or self.name

    @property
    def label(self) -> str:
        return f"{self.space}/{self.alias or self.name}"

    @property
    def differs(self) -> bool:
        """Whether its stored item's active version has other content."""
        return self.old is not None and self.old["digest"] != self.definition.digest()

    @property
    def is_renamed(self) -> bool:
        return self.old is not None and self.old["name"] != self.key[2]

    @property
    def blobs(self) -> Mapping[str, Path | bytes]:
        return self.source.blobs if self.source else {}

    @property
    def upstream(self) -> Upstream | None:
        return self.source.upstream if self.source else None

    @property
    def stored_upstream(self) -> Upstream | None:
        return Upstream.parse(self.old["upstream"]) if self.old and self.old["upstream"] else None

    @property
    def other_live_commit(self) -> str:
        """The commit of the same source that is live, if it gave the item something else."""
        new, old = self.upstream, self.stored_upstream
        return old.commit if new and old and new.is_same_source(old) and new.is_news_to(old) else ""

    @property
    def word(self) -> str:
        return KINDS[self.type].word

    @cached_property
    def origin(self) -> str:
        return origin_of(self.source.path) if self.source else ""

    @cached_property
    def place(self) -> str:
        return place_of(self.source.path) if self.source else ""

    @property
    def written_at(self) -> Path:
        """Its file or, if it is written out in a workspace file, that file and its name."""
        return self.source.path if self.source else Path(f"{self.workspace}#{self.name}")

    @cached_property
    def in_git(self) -> list[str]:
        """The digests that its files gave in their last commits, oldest first."""
        if self.read_history:
            return self.read_history(self)
        return seen.in_git(self.source, self.definition) if self.source else []

    def came_from(self, origin: str) -> bool:
        """Whether this is its file, also from before that file's folder became a repository."""
        return origin in (self.origin, self.place)

    def has_moved_from(self, origin: str) -> bool:
        """Whether another file that this machine could hold, in the same repository, is gone."""
        if not (self.source and origin) or origin == self.origin:
            return False
        if (path := Path(origin.replace("~/", f"{Path.home()}/", 1))).is_absolute():
            return not path.exists()
        root = repository_of(self.source.path.resolve())
        return bool(root and path.parts[0] == root.name and not (root.parent / path).exists())


def origin_of(path: Path) -> str:
    """What an item remembers of its file. It is the same in each checkout of a repository."""
    path = path.resolve()
    if root := repository_of(path):
        return path.relative_to(root.parent).as_posix()[-1024:]
    return place_of(path)


def place_of(path: Path) -> str:
    """The origin of a file outside any repository."""
    return path.resolve().as_posix().replace(f"{Path.home().as_posix()}/", "~/", 1)[-1024:]


def stored_key(item: Json) -> ItemKey:
    return item["type"], item["space"], item["name"]
