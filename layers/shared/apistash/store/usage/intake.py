"""Takes in log lines, once each: into the inbox, and into their Connections' calls per minute.

One transaction stores some lines and marks them as seen, so a line that is delivered again, in any
batch, changes nothing.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pydantic_core import to_json

from apistash.models.records.core import Stop, new_id, now
from apistash.models.records.usage_log import Logged, Use
from apistash.store import layout
from apistash.store.dynamo import Dynamo
from apistash.store.failures import until_settled
from apistash.store.layout import Address
from apistash.store.usage import rows

# A row of marks covers this much of one log stream, which keeps it to a few kilobytes.
SEEN_SPAN_SECONDS = 10
# CloudWatch Logs goes on retrying a delivery for a day, and Lambda for six hours more.
SEEN_KEPT_SECONDS = 3 * 86_400
CALLS_KEPT_SECONDS = 3_600
# One line can add three rows to a transaction, which takes 100.
MOST_ROWS, MOST_BYTES = 97, 100_000


class Intake:
    def __init__(self, dynamo: Dynamo) -> None:
        self._dynamo = dynamo

    def take(self, lines: Iterable[Logged]) -> int:
        """Stores the lines that were not stored before, and returns how many those are."""
        distinct = {(line.stream, line.id): line for line in lines}.values()
        return sum(until_settled(partial(self._take, some)) for some in _transactions(distinct))

    def calls(self, connection_id: str, first: float, last: float) -> dict[int, int]:
        """How many calls a Connection made in each second of the minutes around these times."""
        minutes = range(int(first) // 60, int(last) // 60 + 1)
        found = self._dynamo.get_many([rows.calls(connection_id, minute) for minute in minutes])
        return {
            int(at.sk) * 60 + int(name[2:]): int(value["N"])
            for at, item in found.items()
            for name, value in item.items()
            if name.startswith("n_")
        }

    def stop(self, stop: Stop) -> bool:
        """Returns False, and does nothing, if these calls have led to a stop already."""
        at = layout.address_of(stop)
        read = self._dynamo.get_many([at]).get(at)
        if read and layout.decode(Stop, read).through >= stop.through:
            return False
        item = layout.encode(stop) | rows.discard_at(stop.until.timestamp() + CALLS_KEPT_SECONDS)
        rows.commit(self._dynamo, [rows.put(self._dynamo, at, item, read)])
        return True

    def _take(self, lines: Sequence[Logged]) -> int:
        read = self._dynamo.get_many([_seen_row(line) for line in lines])
        seen = {at: set(rows.text_in(item).split()) for at, item in read.items()}
        new = [line for line in lines if _mark(line) not in seen.get(_seen_row(line), ())]
        marks: dict[Address, set[str]] = {}
        for line in new:
            marks.setdefault(at := _seen_row(line), seen.get(at, set())).add(_mark(line))
        kept = rows.discard_at(now().timestamp() + SEEN_KEPT_SECONDS)
        actions = [
            rows.put(self._dynamo, at, {"data": {"S": " ".join(sorted(ids))}} | kept, read.get(at))
            for at, ids in marks.items()
        ]
        if new:
            rows.commit(self._dynamo, [*actions, *self._inbox(new), *self._counters(new)])
        return len(new)

    def _inbox(self, lines: Sequence[Logged]) -> Iterator[rows.Action]:
        """Of the calls that loaded nothing, it keeps each device's last one, and its last sync."""
        by_account: dict[str, dict[object, Use]] = defaultdict(dict)
        for number, use in enumerate(sorted((line.use for line in lines), key=lambda u: u.at)):
            who = use.caller
            alike = who.connection, who.sign_in, use.client if use.is_sync else None
            by_account[who.account][number if use.loads else alike] = use
        for account, uses in by_account.items():
            data = to_json([use.model_dump(exclude_defaults=True) for use in uses.values()])
            yield rows.put(
                self._dynamo, rows.inbox(account, new_id()), {"data": {"S": data.decode()}}
            )

    def _counters(self, lines: Sequence[Logged]) -> Iterator[rows.Action]:
        by_row: dict[Address, Counter[int]] = defaultdict(Counter)
        for line in lines:
            if at := _calls_row(line):
                by_row[at][int(line.use.at) % 60] += 1
        kept = {":kept": {"N": str(int(now().timestamp()) + CALLS_KEPT_SECONDS)}}
        for at, seconds in by_row.items():
            additions = ", ".join(f"n_{second} :n{second}" for second in seconds)
            amounts = {f":n{second}": {"N": str(count)} for second, count in seconds.items()}
            yield {
                "Update": {
                    "TableName": self._dynamo.tables["usage"],
                    "Key": at.key,
                    "UpdateExpression": f"SET discard_at = :kept ADD {additions}",
                    "ExpressionAttributeValues": kept | amounts,
                }
            }


def _transactions(lines: Iterable[Logged]) -> Iterator[list[Logged]]:
    some: list[Logged] = []
    touched: set[object] = set()
    size = 0
    for line in lines:
        some.append(line)
        touched |= {_seen_row(line), _calls_row(line), line.use.caller.account}
        size += len(line.use.as_bytes())
        if len(touched) > MOST_ROWS or size > MOST_BYTES:
            yield some
            some, touched, size = [], set(), 0
    if some:
        yield some


def _seen_row(line: Logged) -> Address:
    return rows.seen(line.stream, int(line.use.at) // SEEN_SPAN_SECONDS)


def _calls_row(line: Logged) -> Address | None:
    limited = line.paced and line.use.caller.limit
    return rows.calls(line.use.caller.connection, int(line.use.at) // 60) if limited else None


def _mark(line: Logged) -> str:
    return hashlib.sha256(line.id.encode()).hexdigest()[:16]
