"""The store, as the use cases see it."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Any, TypeVar

from apistash.models.kinds import KINDS
from apistash.models.records.core import Receipt
from apistash.store.catalogs import CatalogEntries
from apistash.store.dynamo import Dynamo
from apistash.store.failures import StoreFailure
from apistash.store.files import Files
from apistash.store.indexes import Heads
from apistash.store.layout import Table, UsageTable
from apistash.store.lists import Listing
from apistash.store.receipts import Once
from apistash.store.snapshot import Snapshot, Snapshots
from apistash.store.sweep import expire, sweep
from apistash.store.texts import Texts
from apistash.store.transaction import Transaction
from apistash.store.vault import Vault, no_client

if TYPE_CHECKING:
    from apistash.store.usage.intake import Intake
    from apistash.store.usage.ledger import Ledger

T = TypeVar("T")


class Store:
    """One for each function instance, since it holds that instance's caches."""

    def __init__(
        self,
        client: Any,
        tables: Mapping[Table, str],
        vault: Vault | None = None,
        usage: UsageTable | None = None,
    ) -> None:
        self._dynamo = Dynamo(client, tables, usage.name if usage else "")
        self._usage = usage
        self._snapshots = Snapshots(self._dynamo)
        self.catalog = CatalogEntries(self._dynamo)
        self.heads = {type: Heads(self._dynamo, type) for type in KINDS}
        self.texts = Texts(self._dynamo)
        self.files = Files(self._dynamo)
        self.lists = Listing(self._dynamo)
        self.vault = vault or Vault(no_client, "")
        self._once: Once | None = None

    def read(self, view: Callable[[Snapshot], T]) -> T:
        return self._snapshots.read(view)

    def transaction(self) -> Transaction:
        return self._once.transaction() if self._once else Transaction(self._dynamo)

    def once(self, receipt: Receipt) -> "Store":
        """This store, for one request whose change must not be made twice."""
        other = copy(self)
        other._once = Once(self._dynamo, self._snapshots, receipt)
        return other

    @property
    def intake(self) -> "Intake":
        from apistash.store.usage.intake import Intake  # late, to stay out of a task's cold start

        return Intake(self._dynamo)

    @property
    def ledger(self) -> "Ledger":
        from apistash.store.usage.ledger import Ledger

        if self._usage is None:
            raise StoreFailure("this store has no usage table")
        return Ledger(self._dynamo, self._usage.retention_days)

    def sweep(self, account: str | None, seconds: float) -> bool:
        return sweep(self._dynamo, self.vault, account, seconds)

    def expire(self, seconds: float) -> bool:
        return expire(self._dynamo, seconds)
