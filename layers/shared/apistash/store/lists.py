"""Lists and bulk look-ups. None is a snapshot, so access is checked again after each."""

from __future__ import annotations  # so that naming a record does not load its module

from collections.abc import Iterable, Iterator

from apistash.models.kinds import ContentType
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.store import layout
from apistash.store.dynamo import Dynamo
from apistash.store.layout import Address, R


class Listing:
    """Where a method takes `after`, the list goes on from past that record's `position`."""

    def __init__(self, dynamo: Dynamo) -> None:
        self._dynamo = dynamo

    @staticmethod
    def position(record: r.Record) -> str:
        return layout.address_of(record).sk

    def accounts(self, after: str = "") -> Iterator[r.Account]:
        return self._list(r.Account, layout.account(), after)

    def teams(self, account: str, after: str = "") -> Iterator[r.Team]:
        return self._list(r.Team, layout.team(account), after)

    def members(self, account: str, after: str = "") -> Iterator[r.Member]:
        return self._list(r.Member, layout.member(account), after)

    def removed(self, account: str) -> Iterator[r.Removed]:
        return self._list(r.Removed, layout.removed(account))

    def connections(self, account: str, after: str = "") -> Iterator[r.Connection]:
        return self._list(r.Connection, layout.connection(account), after)

    def secrets(self, account: str, after: str = "") -> Iterator[r.Secret]:
        return self._list(r.Secret, layout.secret(account), after)

    def heads(
        self, account: str, type: ContentType, after: str = "", *, drafts: bool = False
    ) -> Iterator[r.Head]:
        """By space, then name. Includes those of deleted spaces that are yet to be swept."""
        heads = self._list(r.Head, layout.heads(account, type), after)
        return (head for head in heads if drafts or not head.is_draft)

    def heads_in(
        self, space: Space, type: ContentType, after_name: str = "", *, drafts: bool = False
    ) -> Iterator[r.Head]:
        heads = self._list(r.Head, layout.head(space, type), after_name)
        return (head for head in heads if drafts or not head.is_draft)

    def proposals(
        self, account: str, after_thread: str = "", *, closed: bool = False
    ) -> Iterator[r.Proposal]:
        return self._list(r.Proposal, layout.proposal(account, closed=closed), after_thread)

    def pointers(self, account: str, after: str = "") -> Iterator[r.Pointer]:
        return self._list(r.Pointer, layout.pointer(account), after, page=200)

    def trash(self, account: str | None) -> Iterator[r.Trash]:
        return self._list(r.Trash, layout.trash(account))

    def deleted(self, account: str, after: str = "") -> Iterator[r.DeletedItem]:
        """Newest first. Includes those that have expired, and are yet to be swept."""
        return self._list(r.DeletedItem, layout.deleted(account), after, backward=True)

    def expiries(self) -> Iterator[r.Expiry]:
        """Oldest first, a few at a time, since a sweep stops at the first that is not due."""
        return self._list(r.Expiry, layout.expiry(), page=10)

    def deleted_at(self, expiry: r.Expiry) -> r.DeletedItem | None:
        address = layout.deleted(expiry.account, layout.in_time(expiry.at, expiry.id))
        return next(iter(self._find(r.DeletedItem, [address])), None)

    def proposals_on(self, *heads: r.Head) -> list[r.Proposal]:
        """The open ones. A write that checks a head also checks that they have not changed."""
        addresses = (layout.proposal(h.space.account, each) for h in heads for each in h.proposals)
        return sorted(self._find(r.Proposal, addresses), key=lambda each: each.at)

    def versions(self, item_id: str, after: str = "") -> Iterator[r.Version]:
        """Newest first."""
        return self._list(r.Version, layout.version(item_id), after, backward=True)

    def files(self, item_id: str) -> Iterator[r.File]:
        return self._list(r.File, layout.file(item_id))

    def uploads(self, account: str | None) -> Iterator[r.Upload]:
        return self._list(r.Upload, layout.upload(account))

    def files_with(self, item_id: str, digests: Iterable[str]) -> dict[str, r.File]:
        found = self._find(r.File, (layout.file(item_id, sha256) for sha256 in digests))
        return {file.sha256: file for file in found}

    def audit(self, account: str, after: str = "") -> Iterator[r.AuditEntry]:
        """Newest first."""
        return self._list(r.AuditEntry, layout.audit(account), after, backward=True, page=500)

    def teams_named(self, account: str, names: Iterable[str]) -> dict[str, r.Team]:
        found = self._find(r.Team, (layout.team(account, name) for name in names))
        return {team.space.name: team for team in found}

    def members_named(self, account: str, users: Iterable[str]) -> dict[str, r.Member]:
        found = self._find(r.Member, (layout.member(account, user) for user in users))
        return {member.space.name: member for member in found}

    def existing(self, spaces: Iterable[Space]) -> set[str]:
        """The IDs of those spaces that still exist."""
        return set(self.headers(spaces))

    def headers(self, spaces: Iterable[Space]) -> dict[str, r.Header]:
        return {each.space.id: each for each in self._find(r.Header, map(layout.header, spaces))}

    def pointers_to(self, account: str, ids: Iterable[str]) -> dict[str, r.Pointer]:
        found = self._find(r.Pointer, (layout.pointer(account, id) for id in ids))
        return {pointer.id: pointer for pointer in found}

    def heads_at(self, pointers: Iterable[r.Pointer]) -> dict[str, r.Head]:
        found = self._find(r.Head, (layout.head(p.space, p.type, p.name) for p in pointers))
        return {head.id: head for head in found}

    def keys(self, hashes: Iterable[str]) -> dict[str, r.Key]:
        return {key.hash: key for key in self._find(r.Key, map(layout.key, hashes))}

    def versions_numbered(
        self, wanted: Iterable[tuple[str, int]]
    ) -> dict[tuple[str, int], r.Version]:
        found = self._find(r.Version, (layout.version(*pair) for pair in wanted))
        return {(version.item_id, version.number): version for version in found}

    def under(
        self, model: type[R], prefix: Address, after: str = "", page: int | None = None
    ) -> Iterator[R]:
        """For the store's other modules. Use cases know no addresses."""
        return self._list(model, prefix, after, page=page)

    def _list(
        self,
        model: type[R],
        prefix: Address,
        after: str = "",
        backward: bool = False,
        page: int | None = None,
    ) -> Iterator[R]:
        for item in self._dynamo.query(prefix, after, backward=backward, page=page):
            yield layout.decode(model, item)

    def _find(self, model: type[R], addresses: Iterable[Address]) -> list[R]:
        items = self._dynamo.get_many(list(addresses))
        return [layout.decode(model, item) for item in items.values()]
