"""The catalog of the Agents that a caller can see."""

from collections.abc import Callable
from operator import itemgetter
from typing import TypeVar

from apistash.access.rules import Caller
from apistash.models.records.core import Head
from apistash.models.space import CatalogEntry
from apistash.services.call import Call
from apistash.services.session.served import as_served, read_indexed
from apistash.store.snapshot import Snapshot

T = TypeVar("T")


def read_with_catalog(
    call: Call, view: Callable[[Snapshot, Caller], T]
) -> tuple[T, list[CatalogEntry]]:
    """A view's answer and the caller's catalog, which is empty without the capability."""
    caller, answer, [entries] = read_indexed(call, [call.store.catalog], view)
    return answer, catalog_for(caller, entries)


def catalog_for(caller: Caller, indexed: list[CatalogEntry | Head]) -> list[CatalogEntry]:
    """The catalog's entries in order, each at the version that this caller is served."""
    entries = [entry for entry in indexed if isinstance(entry, dict)]
    if len(entries) < len(indexed):
        on_trial = as_served(caller, [entry for entry in indexed if not isinstance(entry, dict)])
        entries += (head.space.entry(head.name, head.description) for head in on_trial)
    return sorted(entries, key=itemgetter("name"))
