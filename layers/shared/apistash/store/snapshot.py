"""Reads everything mutable that a call depends on, at one moment, usually in one request.

A view is a pure function of a `Snapshot`. Running it shows which records it needs. It is first
rehearsed on the records that this instance last saw, only to guess that list; then the list is read
and the view runs for real. If it asks for a record that was not read, its answer is dropped and the
new list is read. So a wrong guess costs a request, and never an answer.
"""

from __future__ import annotations  # so that naming a record does not load its module

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from apistash.models.errors import Refusal
from apistash.models.kinds import ContentType
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.store import layout
from apistash.store.cache import MIB, Cache
from apistash.store.dynamo import Dynamo
from apistash.store.failures import StoreFailure
from apistash.store.layout import Address, Item, R

T = TypeVar("T")
Wanted = dict[Address, type[r.Record]]
Find = Callable[[Address], r.Record | None]

MAX_READS = 16


class Snapshot:
    def __init__(
        self,
        find: Find,
        last_seen: Find = lambda _: None,
        was_read: Callable[[Address], bool] = lambda _: True,
    ) -> None:
        self._find, self._last_seen, self._was_read = find, last_seen, was_read
        self.asked: Wanted = {}
        # A view takes the time from here, and so depends on nothing but its snapshot.
        self.now = r.now()

    def _get(self, address: Address, model: type[R]) -> R | None:
        self.asked[address] = model
        return cast("R | None", self._find(address))

    def get(self, address: Address, model: type[R]) -> R | None:
        """For the store's other modules. Use cases know no addresses."""
        return self._get(address, model)

    def recall(self, address: Address, model: type[R]) -> R | None:
        """A record as this instance last read it. Another record must show that it is current."""
        return cast("R | None", self._last_seen(address))

    def presumed(self, usual: R) -> R | None:
        """The record in this one's place or, if that has not been read yet, this one.

        A view that asked for an unread record is run again anyway. So a guess gives no answer, but
        lets the view go on and show what else it will need.
        """
        found = self.in_place_of(usual)
        return found if found or self._was_read(layout.address_of(usual)) else usual

    def holds(self, record: r.Record) -> bool:
        """Whether anything is stored in this record's place."""
        return self.in_place_of(record) is not None

    def in_place_of(self, record: R) -> R | None:
        """What is stored at this record's address."""
        return self._get(layout.address_of(record), type(record))

    def operator(self) -> r.Operator | None:
        return self._get(layout.operator(), r.Operator)

    def restore(self) -> r.Restore | None:
        return self._get(layout.restore(), r.Restore)

    def migration(self) -> r.Migration:
        return self._get(layout.migration(), r.Migration) or r.Migration()

    def key(self, hash: str) -> r.Key | None:
        return self._get(layout.key(hash), r.Key)

    def browser_pass(self, hash: str) -> r.Pass | None:
        return self._get(layout.browser_pass(hash), r.Pass)

    def receipt(self, id: str) -> r.Receipt | None:
        return self._get(layout.receipt(id), r.Receipt)

    def account(self, slug: str) -> r.Account | None:
        return self._get(layout.account(slug), r.Account)

    def team(self, account: str, name: str) -> r.Team | None:
        return self._get(layout.team(account, name), r.Team)

    def member(self, account: str, user: str) -> r.Member | None:
        return self._get(layout.member(account, user), r.Member)

    def was_removed(self, account: str, user: str) -> bool:
        return self._get(layout.removed(account, user), r.Removed) is not None

    def connection(self, account: str, name: str) -> r.Connection | None:
        return self._get(layout.connection(account, name), r.Connection)

    def stop(self, connection_id: str) -> r.Stop | None:
        return self._get(layout.stop(connection_id), r.Stop)

    def secret(self, account: str, name: str) -> r.Secret | None:
        return self._get(layout.secret(account, name), r.Secret)

    def header(self, space: Space) -> r.Header | None:
        found = self._get(address := layout.header(space), r.Header)
        return found if found or self._was_read(address) else self.presumed(r.Header(space=space))

    def head(
        self, space: Space, type: ContentType, name: str, *, drafts: bool = False
    ) -> r.Head | None:
        head = self._get(layout.head(space, type, name), r.Head)
        return head if head and (drafts or not head.is_draft) else None

    def proposal(self, account: str, thread: str, *, closed: bool = False) -> r.Proposal | None:
        return self._get(layout.proposal(account, thread, closed=closed), r.Proposal)

    def upload(self, account: str, target: str) -> r.Upload | None:
        return self._get(layout.upload(account, target), r.Upload)

    def head_by_id(self, account: str, id: str, *, drafts: bool = False) -> r.Head | None:
        pointer = self._get(layout.pointer(account, id), r.Pointer)
        return (
            self.head(pointer.space, pointer.type, pointer.name, drafts=drafts) if pointer else None
        )


class Snapshots:
    def __init__(self, dynamo: Dynamo) -> None:
        self._dynamo = dynamo
        self._last_seen: Cache[Address, tuple[Item, r.Record]] = Cache(24 * MIB)

    def read(self, view: Callable[[Snapshot], T]) -> T:
        rehearsal = Snapshot(self._recall, self._recall, lambda _: False)
        with suppress(Refusal):
            view(rehearsal)
        wanted = rehearsal.asked
        for _ in range(MAX_READS):
            records = self._read(wanted)
            snapshot = Snapshot(records.get, self._recall, records.__contains__)
            wanted = snapshot.asked
            try:
                answer = view(snapshot)
            except Refusal:
                if wanted.keys() <= records.keys():
                    raise
            else:
                if wanted.keys() <= records.keys():
                    return answer
        raise StoreFailure("what a call needs kept changing")

    def _recall(self, address: Address) -> r.Record | None:
        return seen[1] if (seen := self._last_seen.get(address)) else None

    def _read(self, wanted: Wanted) -> dict[Address, r.Record | None]:
        records: dict[Address, r.Record | None] = dict.fromkeys(wanted)
        if "usage" not in self._dynamo.tables:
            wanted = {at: model for at, model in wanted.items() if at.table != "usage"}
        items = self._dynamo.snapshot(list(wanted)) if wanted else []
        for (address, model), item in zip(wanted.items(), items, strict=True):
            if not item:
                self._last_seen.forget(address)
            elif (seen := self._last_seen.get(address)) and seen[0] == item:
                records[address] = seen[1]  # the very same bytes need no second parse
            else:
                records[address] = record = layout.decode(model, item)
                # As objects, a record takes about eight times its JSON.
                self._last_seen.put(address, (item, record), 2500 + 9 * len(item["data"]["S"]))
        return records
