"""Makes a request act once, by storing a receipt in the transaction of its change."""

from apistash.models.records import core as r
from apistash.store.dynamo import Dynamo
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshots
from apistash.store.transaction import Transaction


class AlreadyDone(Exception):
    """Another copy of this request has made its change, so this one made none."""


class Once:
    """The transactions of one request. The one that has an audit entry stores the receipt."""

    def __init__(self, dynamo: Dynamo, snapshots: Snapshots, receipt: r.Receipt) -> None:
        self._dynamo, self._snapshots = dynamo, snapshots
        self.receipt: r.Receipt | None = receipt
        self.lost_a_race = False

    def transaction(self) -> Transaction:
        # Asked as the next attempt begins, so that the last one cleans up as after any lost race.
        receipt = self.receipt
        if receipt and self.lost_a_race and self._snapshots.read(lambda s: s.holds(receipt)):
            raise AlreadyDone
        return _Receipted(self._dynamo, self)


class _Receipted(Transaction):
    def __init__(self, dynamo: Dynamo, once: Once) -> None:
        super().__init__(dynamo)
        self._once = once

    def commit(self, entry: r.AuditEntry | None) -> None:
        if entry is None or self._once.receipt is None:
            super().commit(entry)
            return
        self.put(self._once.receipt)
        try:
            super().commit(entry)
        except Stale:
            self._once.lost_a_race = True
            raise
        self._once.receipt = None
