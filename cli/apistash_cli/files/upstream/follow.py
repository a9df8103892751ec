"""Finds what has moved in an item's upstream, and merges that with the changes made here."""

import hashlib
from dataclasses import dataclass
from typing import Literal, NamedTuple

from apistash import Json
from apistash.analysis.merge import Clash
from apistash.models.definitions.folder import FolderFile
from apistash.models.definitions.renaming import renamed
from apistash.models.upstream import Upstream
from apistash.operations import ops
from apistash.services.versions.merge import combine
from apistash_cli.files.desired import stored_key
from apistash_cli.files.read.source import Source
from apistash_cli.files.state import State
from apistash_cli.files.upstream.repository import HISTORY, Repositories
from apistash_cli.files.upstream.sources import Checkout, folder_of
from apistash_cli.remote import folder_files
from apistash_cli.system.failure import Failure

NOTE = "Update from upstream"
Side = Literal["ours", "theirs"]


class Proposed(NamedTuple):
    # Its ID, unless a clash is left.
    proposal: str | None
    clashes: list[Clash]


@dataclass(frozen=True)
class Moved:
    item: Json
    was: Upstream
    checkout: Checkout
    # The item as upstream has it now.
    source: Source

    @classmethod
    def of(cls, item: Json, repositories: Repositories) -> "Moved | None":
        """Fetches the item's upstream. None if no commit there has changed the item."""
        was = Upstream.parse(item["upstream"])
        repository = repositories.at(was.repository)
        if (commit := repository.tip(was.ref, HISTORY)) == was.commit:
            return None
        checkout = Checkout.of(repository, was.ref, commit, was.path)
        source = checkout.read(item["type"], was.path, was.split)
        if source.definition.digest() == was.digest:
            return None
        # Also shows that the item really came from there, before anything is copied out of it.
        try:
            repository.require(was.commit, was.ref)
        except Failure as failure:
            how = "Its history was rewritten. Read it, and `push` that address with --propose"
            raise Failure(f"{failure}. {how}.") from None
        return cls(item, was, checkout, source)

    def log(self) -> list[str]:
        return self.checkout.repository.log(*self._range())

    def diff(self) -> str:
        return self.checkout.repository.diff(*self._range())

    def _range(self) -> tuple[str, str, str]:
        return self.was.commit, self.checkout.commit, folder_of(self.was.path)

    def propose(self, now: State, take: Side | None) -> Proposed:
        """Proposes the merge. `take` is the side that wins where both changed the same lines."""
        item, where = self.item, now.where(stored_key(self.item))
        self._require_no_other_proposal(now)
        ours, blobs = now.definition(item), dict(self.source.blobs)
        base = ours
        if ours.digest() != self.was.digest:
            old = Checkout.of(
                self.checkout.repository, self.was.ref, self.was.commit, self.was.path
            )
            source = old.read(item["type"], self.was.path, self.was.split)
            base, blobs = source.definition, blobs | dict(source.blobs)

        def read(file: FolderFile) -> bytes:
            if file.sha256 in blobs:
                return folder_files.unchanged(blobs[file.sha256], file.sha256)
            return folder_files.fetch(now.api, where, item["version"], [file])[file.path]

        merged = combine(base, ours, self.source.definition, read, lambda _: take)
        if merged.clashes:
            return Proposed(None, merged.clashes)
        blobs |= {hashlib.sha256(each).hexdigest(): each for each in merged.contents}
        definition, made = renamed(ours.parse(merged.value), item["name"], read)
        blobs |= {hashlib.sha256(each).hexdigest(): each for each in made}
        if new := {digest: blobs[digest] for digest in definition.file_sizes() if digest in blobs}:
            folder_files.stage(now.api, where, new, quiet=True)
        assert self.source.upstream is not None
        request = ops.content.put(
            definition=definition.as_json(),
            upstream=self.source.upstream.model_dump(),
            expected_version=item["version"],
            note=f"{NOTE}: {self.was.commit[:7]} to {self.checkout.commit[:7]}",
            propose=True,
            **where,
        )
        return Proposed(now.api.admin(request)["proposal"], [])

    def _require_no_other_proposal(self, now: State) -> None:
        """A person has one proposal for an item, which this one would replace."""
        for each in now.api.pages(ops.proposals.list(account=now.slug, space=self.item["space"])):
            is_own = each["yours"] and stored_key(each) == stored_key(self.item)
            if is_own and not each["note"].startswith(NOTE):
                raise Failure(f"Your proposal {each['id']} is open. Publish or withdraw it first.")
