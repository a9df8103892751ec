"""The store, as the use cases that write see it."""

from typing import TYPE_CHECKING, Self

from apistash.models.records.core import Receipt
from apistash.store import sweep, uploads, webhooks
from apistash.store.failures import StoreFailure
from apistash.store.reader import Reader
from apistash.store.receipts import Once
from apistash.store.transaction import Transaction

if TYPE_CHECKING:
    from apistash.store.usage.intake import Intake
    from apistash.store.usage.ledger import Ledger


class Store(Reader):
    _once: Once | None = None

    @classmethod
    def over(cls, reader: Reader) -> Self:
        """A store that shares a reader's client and caches."""
        store = cls.__new__(cls)
        vars(store).update(vars(reader))
        return store

    def transaction(self) -> Transaction:
        return self._once.transaction() if self._once else Transaction(self._dynamo)

    def once(self, receipt: Receipt) -> "Store":
        """This store, for one request whose change must not be made twice."""
        other = self.over(self)
        other._once = Once(self._dynamo, self._snapshots, receipt)
        return other

    @property
    def intake(self) -> "Intake":
        from apistash.store.usage.intake import Intake  # late, since few writes need either

        return Intake(self._dynamo)

    @property
    def ledger(self) -> "Ledger":
        from apistash.store.usage.ledger import Ledger

        if self._usage is None:
            raise StoreFailure("this store has no usage table")
        return Ledger(self._dynamo, self._usage.retention_days)

    def sweep(self, account: str | None, seconds: float) -> bool:
        return sweep.sweep(self._dynamo, self.vault, account, seconds)

    def expire(self, seconds: float) -> bool:
        return sweep.expire(self._dynamo, seconds)

    def erase_queue(self, webhook_id: str) -> None:
        for addresses in webhooks.remains(self.lists, webhook_id):
            self._dynamo.delete_many(addresses)

    def sweep_uploads(self, account: str | None, deadline: float) -> None:
        uploads.sweep(self._dynamo, account, deadline)
