"""An account's sheets of usage: folding the inbox into them, and reading the two together.

A fold can touch more than a transaction holds, so it goes in rounds. A round first records which
rows of the inbox it covers. Each sheet then takes them, and keeps the round's number so that it
never takes them twice. The rows are deleted last. A round that is cut off is finished by the next
fold, and a reader adds whatever a sheet has not taken yet, so figures are exact throughout.
"""

import zlib
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from pydantic_core import from_json, to_json

from apistash.models.base import Model
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Stop, now
from apistash.models.records.usage_log import Use
from apistash.models.records.usage_sheets import Place, Sheet
from apistash.store import layout
from apistash.store.dynamo import Dynamo
from apistash.store.failures import Stale
from apistash.store.layout import Address, Item
from apistash.store.usage import rows

MOST_INBOX_ROWS, MOST_INBOX_BYTES = 5_000, 8_000_000
MOST_SHEET_BYTES = 390_000


class Round(Model):
    number: int = 0
    # The sort keys of the inbox's rows that it covers.
    rows: list[str] = []
    # When the account's first use was.
    began: float | None = None


class Reading(NamedTuple):
    # By name, each with all the shards that were asked for.
    sheets: dict[str, Sheet]
    began: float | None


class Ledger:
    def __init__(self, dynamo: Dynamo, retention_days: int) -> None:
        self._dynamo = dynamo
        self.retention = timedelta(retention_days)

    def read(self, account: str, names: Collection[str], only: str = "") -> Reading:
        """The named sheets, with all that is still in the inbox. `only` is the one ID wanted."""
        shards = [sheets.shard_of(only)] if only else range(sheets.SHARDS)
        places = [Place(name, shard) for name in names for shard in shards]
        round, inbox = self._round(account)[0], self._inbox(account)
        stored = self._stored(account, places)
        if self._round(account)[0].number != round.number:
            raise Stale
        covered = set(round.rows)
        in_round = sheets.sheets_of(_uses(inbox, inbox.keys() & covered))
        later = sheets.sheets_of(_uses(inbox, inbox.keys() - covered))
        whole: dict[str, Sheet] = {name: {} for name in names}
        for place in places:
            sheet = _unpacked(item := stored.get(place))
            if _round_of(item) < round.number:
                sheets.add(place.name, sheet, in_round.get(place, {}))
            sheets.add(place.name, sheet, later.get(place, {}))
            whole[place.name] |= {id: sheet[id] for id in sheet if not only or id == only}
        return Reading(whole, round.began or _earliest(inbox))

    def stops(self, connection_ids: Iterable[str]) -> dict[str, Stop]:
        found = self._dynamo.get_many([layout.stop(id) for id in connection_ids])
        return {
            stop.connection_id: stop for stop in (layout.decode(Stop, i) for i in found.values())
        }

    def waiting(self) -> Iterator[str]:
        """The accounts that have something in the inbox."""
        after = ""
        while first := next(self._dynamo.query(rows.inbox(), after, page=1), None):
            yield (account := first["sk"]["S"].partition(" ")[0])
            after = f"{account} ~"

    def fold(self, account: str) -> int:
        """Finishes the last round or makes a new one. Returns how many rows that folded."""
        round, read = self._round(account)
        left = self._dynamo.get_many([rows.inbox()._replace(sk=key) for key in round.rows])
        inbox = {at.sk: _uses_in(item) for at, item in left.items()}
        if not inbox:
            if not (inbox := self._inbox(account)):
                return 0
            began = round.began or _earliest(inbox)
            round = Round(number=round.number + 1, rows=list(inbox), began=began)
            data = {"data": {"S": round.as_bytes().decode()}}
            rows.commit(self._dynamo, [rows.put(self._dynamo, rows.round_of(account), data, read)])
        more = sheets.sheets_of(_uses(inbox, inbox))
        stored = self._stored(account, more)
        for place, addition in more.items():
            if _round_of(item := stored.get(place)) < round.number:
                sheets.add(place.name, sheet := _unpacked(item), addition)
                new = self._packed(place.name, sheet) | {"round": {"N": str(round.number)}}
                at = rows.sheet(account, *place)
                rows.commit(self._dynamo, [rows.put(self._dynamo, at, new, item)])
        self._dynamo.delete_many([rows.inbox()._replace(sk=key) for key in inbox])
        return len(inbox)

    def _round(self, account: str) -> tuple[Round, Item | None]:
        item = self._dynamo.get_many([at := rows.round_of(account)]).get(at)
        return Round.model_validate_json(rows.text_in(item)) if item else Round(), item

    def _inbox(self, account: str) -> dict[str, list[Use]]:
        """As much of the inbox as one round takes. Any more shows once that round is done."""
        found, room = {}, MOST_INBOX_BYTES
        for item in islice(self._dynamo.query(rows.inbox(account)), MOST_INBOX_ROWS):
            found[item["sk"]["S"]] = _uses_in(item)
            if (room := room - len(item["data"]["S"])) < 0:
                break
        return found

    def _stored(self, account: str, places: Iterable[Place]) -> dict[Place, Item]:
        wanted: dict[Address, Place] = {rows.sheet(account, *place): place for place in places}
        return {wanted[at]: item for at, item in self._dynamo.get_many(list(wanted)).items()}

    def _packed(self, name: str, sheet: Sheet) -> Item:
        last_change = now()
        if name in (sheets.PEOPLE, sheets.CONNECTIONS, sheets.SYNCS):
            sheet = sheets.after(name, sheet, (now() - self.retention).timestamp())
        else:
            last_change = sheets.end_of(name)
        while len(packed := zlib.compress(to_json(sheet))) > MOST_SHEET_BYTES:
            sheet = sheets.thinned(name, sheet)
        return {"data": {"B": packed}} | rows.discard_at((last_change + self.retention).timestamp())


def _round_of(item: Item | None) -> int:
    return int(item["round"]["N"]) if item else 0


def _unpacked(item: Item | None) -> Sheet:
    if item is None:
        return {}
    layout.require_known_format(item)
    sheet: Sheet = from_json(zlib.decompress(item["data"]["B"]))
    return sheet


def _uses_in(item: Item) -> list[Use]:
    return [Use.model_validate(each) for each in from_json(rows.text_in(item))]


def _uses(inbox: dict[str, list[Use]], keys: Iterable[str]) -> Iterator[Use]:
    return (use for key in keys for use in inbox[key])


def _earliest(inbox: dict[str, list[Use]]) -> float | None:
    return min((use.at for use in _uses(inbox, inbox)), default=None)
