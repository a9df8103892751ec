"""One write: conditional changes and their audit entry, applied together or not at all."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from apistash.models.kinds import KINDS
from apistash.models.plan import account_wide
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.store import layout, library
from apistash.store.catalogs import share_of
from apistash.store.dynamo import ConditionsFailed, Dynamo
from apistash.store.failures import Stale
from apistash.store.indexes import served_share
from apistash.store.layout import Address, Item
from apistash.store.texts import chunk_items, packed

# What a space's header counts that its account counts too.
USAGE = (*KINDS, "catalog_bytes", "stored_bytes")
# A header's count of the writes to its heads. It shows a change even if another has undone it.
WRITES = "writes"


@dataclass
class _Action:
    """All that a transaction does to one item, as DynamoDB allows only one action on each."""

    conditions: list[str] = field(default_factory=list)
    values: Item = field(default_factory=dict)
    put: Item | None = None
    add: Counter[str] = field(default_factory=Counter)
    counted: bool = False
    delete: bool = False

    def value(self, value: dict[str, Any]) -> str:
        self.values[name := f":v{len(self.values)}"] = value
        return name

    def require(self, clause: str) -> None:
        if clause not in self.conditions:
            self.conditions.append(clause)

    def require_count(self, what: str, amount: int) -> None:
        name = layout.counter(what)
        same = f"{name} = {self.value({'N': str(amount)})}"
        self.require(same if amount else f"(attribute_not_exists({name}) OR {same})")

    def require_room(self, what: str, limit: int) -> None:
        """Requires that the counter, with what this action adds to it, stays within a limit."""
        used, most = layout.counter(what), self.value({"N": str(limit - self.add[what])})
        self.require(f"(attribute_not_exists({used}) OR {used} <= {most})")

    def render(self, table: str, address: Address) -> dict[str, Any]:
        body: dict[str, Any] = {"TableName": table, "Key": address.key}
        adds = [
            f"{layout.counter(n)} {self.value({'N': str(by)})}" for n, by in self.add.items() if by
        ]
        if self.delete:
            kind = "Delete"
        elif self.put and not self.counted:
            kind, body["Item"] = "Put", body.pop("Key") | self.put
        elif self.put or adds:
            # An update, since a put would wipe the counters.
            sets = [f"#{name} = {self.value(value)}" for name, value in (self.put or {}).items()]
            clauses = (("SET", sets), ("ADD", adds))
            kind = "Update"
            body["UpdateExpression"] = " ".join(f"{op} {', '.join(of)}" for op, of in clauses if of)
            if self.put:
                body["ExpressionAttributeNames"] = {f"#{name}": name for name in self.put}
        else:
            kind = "ConditionCheck"
        if self.conditions:
            body["ConditionExpression"] = " AND ".join(self.conditions)
        if self.values:
            body["ExpressionAttributeValues"] = self.values
        return {kind: body}


class Transaction:
    def __init__(self, dynamo: Dynamo) -> None:
        self._dynamo = dynamo
        self._actions: dict[Address, _Action] = {}

    def __len__(self) -> int:
        return len(self._actions)

    def _on(self, address: Address) -> _Action:
        return self._actions.setdefault(address, _Action())

    def _as_read(self, record: r.Record) -> _Action:
        """Requires that a record has not changed since it was read, or that a new one is new."""
        action = self._on(layout.address_of(record))
        if record.revision:
            action.require(f"revision = {action.value({'S': record.revision})}")
        else:
            action.require("attribute_not_exists(pk)")
        return action

    def check(self, *records: r.Record) -> None:
        for record in records:
            self._as_read(record)

    def put(self, *records: r.Record) -> None:
        for record in records:
            action = self._as_read(record)
            action.put, action.counted = layout.encode(record), isinstance(record, r.Counted)

    def discard(self, record: r.Record) -> None:
        """Deletes whatever is at this record's address."""
        self._on(layout.address_of(record)).delete = True

    def overwrite(self, record: r.Record) -> None:
        self._on(layout.address_of(record)).put = layout.encode(record)

    def delete(self, record: r.Record) -> None:
        self._as_read(record).delete = True

    def delete_keys(self, hashes: Iterable[str]) -> None:
        for hash in hashes:
            self._on(layout.key(hash)).delete = True

    def require_no_key(self, hash: str) -> None:
        self._on(layout.key(hash)).require("attribute_not_exists(pk)")

    def put_text(self, item_id: str, text: bytes) -> None:
        for address, item in chunk_items(item_id, text):
            self._on(address).put = item

    def put_file(self, file: r.File, content: bytes) -> None:
        self.put(file)
        self.put_file_chunks(file, content, slice(None))

    def put_file_chunks(self, file: r.File, content: bytes, which: slice) -> None:
        for address, item in list(packed(layout.file_chunks(file), content))[which]:
            self._on(address).put = item

    def delete_file(self, file: r.File) -> None:
        for address in (layout.address_of(file), *layout.file_chunks(file)):
            self._on(address).delete = True

    def use(self, account: r.Account, amounts: Mapping[str, int], *, capped: bool = True) -> None:
        """Adds to an account's usage, if that stays within its plan."""
        action = self._on(layout.address_of(account))
        for what, amount in account_wide(amounts).items():
            action.add[what] += amount
            if capped and amount > 0:
                action.require_room(what, account.limits[what])

    def cap_space(self, space: Space, limits: Mapping[str, int]) -> None:
        """Requires that what `change_head` has added to a space stays within these limits."""
        for what, limit in limits.items():
            self.require_space(space).require_room(what, limit)

    def count_in(self, space: Space, what: str, amount: int, limit: int) -> None:
        """Adds to a counter in a space's header, if it stays within the limit."""
        self.require_space(space).add[what] += amount
        self.cap_space(space, {what: limit})

    def finish_migration(self, record: r.Header | r.Account, counts: Mapping[str, int]) -> None:
        """Marks a record as migrated, and sets these counters if they are still as read."""
        self.put(record.but(migrated=True))
        action = self._on(layout.address_of(record))
        for what, amount in counts.items():
            action.require_count(what, was := record.counts.get(what, 0))
            action.add[what] += amount - was

    def migrate_again(self) -> None:
        """Has the sweep look once more for accounts that are not migrated."""
        self.overwrite(r.Migration())

    def change_head(self, old: r.Head | None, new: r.Head | None) -> Counter[str]:
        """Writes a head with its pointer and its space's header. Returns the change in usage."""
        head = new or old
        assert head is not None
        if old is None or new is None or (old.space, old.name) != (new.space, new.name):
            pointer = r.Pointer(id=head.id, type=head.type, space=head.space, name=head.name)
            if old:
                self.delete(old)
            if new:
                new = new.but(revision="")
                self.overwrite(pointer)
            else:
                self._delete_links(head)
        if new:
            self.put(new)
        usage = Counter[str]()
        if new:
            usage.update(new.usage())
            self.require_space(new.space).add.update(counted(new) | {WRITES: 1})
        if old:
            usage.subtract(old.usage())
            self.require_space(old.space).add.subtract(counted(old) | {WRITES: -1})
        for each, sign in ((new, 1), (old, -1)):
            if each and (share := library.lent_share(each)):
                for space in (each.space, each.space.organization):
                    self.require_space(space).add.update({c: sign * n for c, n in share.items()})
        return usage

    def _delete_links(self, head: r.Head) -> None:
        """Deletes an item's pointer and its open proposals."""
        account = head.space.account
        self._on(layout.pointer(account, head.id)).delete = True
        for thread in head.proposals:
            self._on(layout.proposal(account, thread)).delete = True

    def delete_orphan(self, head: r.Head) -> None:
        """Deletes a head whose space has gone, and which therefore counts nowhere."""
        self.delete(head)
        self._delete_links(head)

    def keep_deleted(self, item: r.DeletedItem) -> None:
        self.put(item, item.expiry)

    def forget_deleted(self, item: r.DeletedItem) -> None:
        """Of an undelete, a purge and a sweep of one item, only one can commit this."""
        self.delete(item)
        self.discard(item.expiry)

    def erase(self, head: r.Head) -> None:
        """Leaves an item's versions and files to the sweep."""
        self.put(r.Trash(account=head.space.account, id=head.id, kind="item"))

    def require_space(self, space: Space) -> _Action:
        action = self._on(layout.header(space))
        action.require("attribute_exists(pk)")
        return action

    def delete_header(self, header: r.Header) -> dict[str, int]:
        """Removes a space if it still holds what the header says. Returns the change in usage."""
        action = self._as_read(header)
        action.delete = True
        held = {what: header.counts.get(what, 0) for what in USAGE}
        lent = {what: header.counts.get(what, 0) for what in library.COUNTERS}
        for what, amount in (held | lent).items():
            action.require_count(what, amount)
        if any(lent.values()):
            self.require_space(header.space.organization).add.subtract(lent)
        return {what: -amount for what, amount in held.items()}

    def commit(self, entry: r.AuditEntry | None) -> None:
        """Raises `Stale` if a condition failed. Every change that a person makes has an entry."""
        if entry:
            self.put(entry)
        tables = self._dynamo.tables
        actions = [action.render(tables[at.table], at) for at, action in self._actions.items()]
        try:
            self._dynamo.transact(actions, token=r.new_id())
        except ConditionsFailed as failed:
            # The entry is new to this write. If it is there, so is the write: a reply was lost.
            if not (entry and len(actions) - 1 in failed.positions):
                raise Stale from None


def counted(head: r.Head) -> dict[str, int]:
    """All that a head adds to its space's header."""
    return head.usage() | share_of(head) | served_share(head) | library.exposed_share(head)
