"""One person's change to one item, and how it becomes a proposal on what the server has now."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from apistash import Json
from apistash.analysis.credentials import require_none, texts_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import FolderFile, files_of
from apistash.models.kinds import ContentType
from apistash.models.upstream import Upstream
from apistash.operations import ops
from apistash.services.versions.merge import combine
from apistash_cli.remote.api import Api, Refused
from apistash_cli.system.failure import Failure


class Subject(NamedTuple):
    type: ContentType
    # None stands for the account's own.
    space: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.type}:{self.space + '/' if self.space else ''}{self.name}"


@dataclass
class Edit:
    subject: Subject
    after: Definition
    # What it was made on. With None it replaces all that is there, or is a new item.
    before: Definition | None = None
    # By digest, the files of `after` that are new, and any others that are at hand.
    contents: dict[str, bytes] = field(default_factory=dict)
    # The commit that `after` was fetched from, if it was.
    upstream: Upstream | None = None

    def add(self, contents: Iterable[bytes]) -> None:
        self.contents |= {hashlib.sha256(each).hexdigest(): each for each in contents}

    def with_another(self, other: "Edit") -> "Edit":
        """Both changes, which were made in two files of one item."""
        both = Edit(self.subject, self.after, self.before, self.contents | other.contents)
        both.after = both.onto(other.after, lambda file: both.contents[file.sha256], wins=False)
        return both

    def onto(
        self, theirs: Definition, read: Callable[[FolderFile], bytes], *, wins: bool
    ) -> Definition:
        """Makes the same change to another definition. A clash fails, unless this edit `wins`."""
        if self.before is None or self.before == theirs:
            return self.after
        result = combine(self.before, self.after, theirs, read, lambda _: "ours" if wins else None)
        if result.clashes:
            places = ", ".join(" ".join(clash.place) for clash in result.clashes[:5])
            raise Clashing(f"{self.subject} was changed in the same place elsewhere ({places})")
        self.add(result.contents)
        return theirs.parse(result.value)


class Clashing(Failure):
    pass


@dataclass
class Start:
    """What a new proposal starts from: the live version, merged with the person's open one."""

    api: Api
    place: Json
    answer: Json

    @classmethod
    def find(cls, api: Api, account: str, subject: Subject) -> "Start | None":
        place: Json = subject._asdict() | {"account": account}
        try:
            return cls(api, place, api.admin(ops.proposals.start(**place)))
        except Refused as refusal:
            if refusal.code != "not_found":
                raise
            return None

    @property
    def definition(self) -> Definition:
        return model_of(self.place["type"]).parse(self.answer["definition"])

    @property
    def stored_files(self) -> set[str]:
        """The digests of the files that need not be sent."""
        unstored = {file["path"] for file in self.answer["merged_files"]}
        return {file.sha256 for file in files_of(self.definition) if file.path not in unstored}

    def read(self, file: FolderFile) -> bytes:
        [content] = _decoded(
            self.api.admin(ops.proposals.start(paths=[file.path], **self.place))["files"]
        )
        if hashlib.sha256(content).hexdigest() != file.sha256:
            raise Failure(f"{self.place['name']} changed while it was being read. Try again.")
        return content

    def with_edit(self, edit: Edit) -> Definition:
        """Merges the edit in. Where it clashes with the person's open proposal, the edit wins."""
        edit.add(_decoded(self.answer["merged_files"]))

        def read(file: FolderFile) -> bytes:
            return edit.contents[file.sha256] if file.sha256 in edit.contents else self.read(file)

        return edit.onto(self.definition, read, wins=self.answer["holds_proposal"])


def send(api: Api, account: str, edit: Edit, why: str, start: Start | None) -> Json:
    """Proposes the edit, and returns the answer of `proposals/create`."""
    if start is None and edit.before:
        raise Failure(f"{edit.subject} is not served to you any more, so it cannot be changed.")
    definition = start.with_edit(edit) if start else edit.after
    stored = start.stored_files if start else set()
    new = {f.path: edit.contents[f.sha256] for f in files_of(definition) if f.sha256 not in stored}
    if start is None:  # the server would refuse it too, but only after it was sent there
        require_none([*texts_of(new), *texts_of(definition.as_json())], ())
    request = ops.proposals.create(
        account=account,
        definition=definition.as_json(),
        files=[base64.b64encode(each).decode() for each in dict.fromkeys(new.values())],
        note=why,
        upstream=edit.upstream.model_dump() if edit.upstream else None,
        expected_version=start.answer["version"] if start else 0,
        **edit.subject._asdict(),
    )
    return api.admin(request)


def _decoded(files: Sequence[Json]) -> list[bytes]:
    return [base64.b64decode(file["content"]) for file in files]
