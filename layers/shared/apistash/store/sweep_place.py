"""Where the scheduled sweep stopped, and the lists that it reads from there, in small pages."""

from collections.abc import Iterator

from apistash.models.records.core import Account, Record, SweepPlace
from apistash.models.records.proposal import Proposal
from apistash.store import layout, sign_ins
from apistash.store.layout import Address
from apistash.store.lists import Listing
from apistash.store.snapshot import Snapshot


def read(snapshot: Snapshot) -> SweepPlace:
    return snapshot.get(layout.address_of(SweepPlace()), SweepPlace) or SweepPlace()


def accounts_after(lists: Listing, slug: str, page: int) -> Iterator[Account]:
    return lists.under(Account, layout.account(), slug, page)


def records(
    lists: Listing, account: Account, place: SweepPlace, page: int
) -> Iterator[tuple[str, Record]]:
    """The records past this place, each with the `after` that leads past it."""
    id = account.tenant.id
    kinds: dict[str, tuple[type[Record], Address]] = {
        "proposals": (Proposal, layout.proposal(id, closed=True)),
        **sign_ins.lapsing(id),
    }
    model, prefix = kinds[place.kind]
    for record in lists.under(model, prefix, place.after, page):
        yield lists.position(record).removeprefix(prefix.sk), record
