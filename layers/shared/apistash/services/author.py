"""A principal that is allowed to write to an account, and the transaction of each write."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from pydantic import JsonValue

from apistash.access import room
from apistash.access.principals import Principal
from apistash.access.rules import Caller
from apistash.models.records.core import (
    Account,
    AuditEntry,
    Connection,
    Deletion,
    Head,
    Header,
    Record,
    Secret,
    new_id,
    now,
)
from apistash.models.records.webhook import Webhook
from apistash.models.space import Space
from apistash.store.failures import Stale, StoreFailure
from apistash.store.store import Store
from apistash.store.transaction import Transaction

SWEEP_SECONDS = 8

Subject = Head | Connection | Space | Secret | Webhook


@dataclass(frozen=True)
class Author:
    store: Store
    account: Account
    actor: str
    proof: tuple[Record, ...]
    # Whether a member's private space is held to its share of the plan. Not so for admins.
    rationed: bool = False
    # False for a management tool's caller, which is a model and can be talked into things.
    in_person: bool = True
    # The member behind the actor, for the audit log.
    person: Space | None = None
    # None for the identity provider, and for somebody who is still signing in.
    principal: Principal | None = None
    # Why an admin's write needs no review. It goes in the audit log.
    bypass: str = ""

    @classmethod
    def of(
        cls, store: Store, account: Account, principal: Principal, *, in_person: bool = True
    ) -> Self:
        rationed = principal.role in ("member", "connection")
        person = principal.connection.member if isinstance(principal, Caller) else None
        return cls(
            store, account, principal.actor, principal.proof, rationed, in_person, person, principal
        )

    @property
    def account_id(self) -> str:
        return self.account.tenant.id

    def begin(self) -> Transaction:
        """A transaction that commits only if the author and the plan are still as read."""
        transaction = self.store.transaction()
        transaction.check(self.account, *self.proof)
        return transaction

    def header_of(self, space: Space) -> Header:
        """Reads a space's header. If the space has just been deleted, the write starts again."""
        if (header := self.store.read(lambda snapshot: snapshot.header(space))) is None:
            raise Stale
        return header

    def use(self, transaction: Transaction, amounts: Mapping[str, int]) -> None:
        room.require_room(self.account, amounts)
        transaction.use(self.account, amounts)

    def use_in(self, transaction: Transaction, space: Space, amounts: Mapping[str, int]) -> None:
        """Holds what a change adds to a space to that space's own limits."""
        limits = room.space_limits(self.account, space, rationed=self.rationed)
        if growing := {what: n for what, n in amounts.items() if n > 0 and what in limits}:
            room.require_room_in(self.header_of(space), growing, limits)
            transaction.cap_space(space, {what: limits[what] for what in growing})

    def commit(
        self,
        transaction: Transaction,
        action: str,
        target: str,
        about: Subject | None = None,
        **details: JsonValue,
    ) -> None:
        transaction.commit(self.entry(action, target, about, **details))

    def entry(
        self, action: str, target: str, about: Subject | None, /, **details: JsonValue
    ) -> AuditEntry:
        """This author's audit entry. `about` is the thing changed, unless that is the account."""
        return entry_for(self.account_id, self.actor, action, target, **details).but(
            subject=about.id if about else self.account_id,
            space_id=about.space.id if isinstance(about, Head) else "",
            person=self.person,
        )

    def deletion(self) -> Deletion:
        return Deletion(at=now(), deleted_by=self.person.name if self.person else self.actor)

    def sweep(self) -> bool:
        """Removes what a deletion left. If this fails, a later sweep finishes the job."""
        with suppress(StoreFailure):
            return self.store.sweep(self.account_id, SWEEP_SECONDS)
        return False


def entry_for(log: str, actor: str, action: str, target: str, **details: JsonValue) -> AuditEntry:
    return AuditEntry(
        account=log,
        id=new_id(),
        at=now(),
        actor=actor,
        action=action,
        target=target,
        details=details,
    )
