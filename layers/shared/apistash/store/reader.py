"""The store, as the functions that only read see it. It loads none of the code that writes."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from apistash.models.kinds import FINDABLE_TYPES, KINDS
from apistash.store.cache import MIB, Cache
from apistash.store.catalogs import CatalogEntries
from apistash.store.dynamo import Dynamo
from apistash.store.files import Files
from apistash.store.indexes import Heads
from apistash.store.layout import Table, UsageTable
from apistash.store.library import Lent
from apistash.store.lists import Listing
from apistash.store.snapshot import Snapshot, Snapshots
from apistash.store.texts import Texts
from apistash.store.vault import Vault, no_client

T = TypeVar("T")


class Reader:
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
        self.lent = {type: Lent(self._dynamo, type) for type in FINDABLE_TYPES}
        # What a search has made of each version. See services/library/search.py.
        self.searched: Cache[tuple[str, int, str], Any] = Cache(32 * MIB)
        self.texts = Texts(self._dynamo)
        self.files = Files(self._dynamo)
        self.lists = Listing(self._dynamo)
        self.vault = vault or Vault(no_client, "")

    def read(self, view: Callable[[Snapshot], T]) -> T:
        return self._snapshots.read(view)
