"""The figures of the days from some day until today."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from apistash.access import permissions
from apistash.models.kinds import KINDS
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Head, now
from apistash.services.admin.session import AdminSession
from apistash.services.log_notes import SHORT_ID
from apistash.services.usage import models as m

USUAL_SPAN = timedelta(30)
UNKNOWN_CLIENT = "other"


class Window:
    """`fill` gives it its sheets. Several windows can share one read."""

    def __init__(self, session: AdminSession, since: datetime | None = None) -> None:
        self._session, today = session, now()
        earliest = today - session.store.ledger.retention
        self.first = max(since or today - USUAL_SPAN, earliest).astimezone(UTC).date()
        self.start = datetime.combine(self.first, time(), UTC)
        self.by_month = (today.date() - self.first).days >= sheets.MOST_DAYS
        self.periods = sheets.periods(self.first, today.date())
        self.sheets: Mapping[str, sheets.Sheet] = {}
        self.began: float | None = None

    @cached_property
    def _totals(self) -> sheets.Sheet:
        totals: sheets.Sheet = {}
        for period in self.periods:
            sheets.add(period, totals, self.sheets[period])
        return totals

    @cached_property
    def _people(self) -> sheets.Sheet:
        return sheets.after(sheets.PEOPLE, self.sheets[sheets.PEOPLE], self.start.timestamp())

    def loads(self, head: Head) -> int:
        return int(self._totals.get(head.id, {}).get(sheets.LOADS, 0))

    def is_used(self, head: Head) -> bool:
        return head.id in self._totals

    def people(self, head: Head) -> dict[str, list[int]]:
        """For each person who loaded it: when they last did, and which version."""
        return dict(self._people.get(head.id, {}))

    def counts(self, heads: Iterable[Head], kind: str) -> dict[str, int]:
        """These items' counts under one kind of label, the largest first."""
        sums: Counter[str] = Counter()
        for head in heads:
            for label, count in self._totals.get(head.id, {}).items():
                if label[:1] == kind:
                    sums[label[1:]] += count
        return dict(sorted(sums.items(), key=lambda pair: (-pair[1], pair[0])))

    def clients(self) -> set[str]:
        """The known clients that loaded anything, or synced. It needs the sheet of syncs."""
        labels = (label for counts in self._totals.values() for label in counts)
        loaded = {label[1:] for label in labels if label[:1] == sheets.CLIENT}
        syncs = sheets.after(sheets.SYNCS, self.sheets[sheets.SYNCS], self.start.timestamp())
        return (loaded | sheets.clients_in(syncs)) - {""}

    def row(self, head: Head) -> m.ItemUsage:
        return m.ItemUsage(
            **named(head),
            loads=self.loads(head),
            people=len(self.people(head)),
            components=self.counts([head], sheets.COMPONENT),
        )

    def figures(self, heads: Sequence[Head]) -> dict[str, Any]:
        """The fields of `Figures`, for these items together."""
        clients = self.counts(heads, sheets.CLIENT)
        return {
            "since": self.first,
            "counted_since": moment(self.began),
            "by_month": self.by_month,
            "periods": self._over_time(heads),
            "loads": sum(map(self.loads, heads)),
            "people": len({person for head in heads for person in self.people(head)}),
            "teams": self._by_team(heads),
            "clients": {client or UNKNOWN_CLIENT: count for client, count in clients.items()},
        }

    def _over_time(self, heads: Sequence[Head]) -> list[m.Period]:
        sums: dict[date, Counter[str]] = defaultdict(Counter)
        for period in self.periods:
            start = date.fromisoformat(f"{period[:7]}-01" if self.by_month else period)
            total, sheet = sums[max(start, self.first)], self.sheets[period]
            for head in heads:
                if counts := sheet.get(head.id):
                    total["loads"] += counts.get(sheets.LOADS, 0)
                    for trial in head.trials:
                        total["on_trial"] += counts.get(f"{sheets.VERSION}{trial.number}", 0)
        return [
            m.Period(start=start, loads=total["loads"], on_trial=total["on_trial"])
            for start, total in sums.items()
        ]

    def _by_team(self, heads: Sequence[Head]) -> dict[str, int]:
        """A maintainer is told of their own teams alone."""
        session = self._session
        names = {
            team.space.id[:SHORT_ID]: team.space.name
            for team in session.store.lists.teams(session.account_id)
            if permissions.manages(session.principal, team.space)
        }
        return {names[id]: n for id, n in self.counts(heads, sheets.TEAM).items() if id in names}


def fill(session: AdminSession, *windows: Window, only: str = "", more: Iterable[str] = ()) -> None:
    """Reads the windows' sheets, and `more` of them, for all items or for `only` one."""
    names = {sheets.PEOPLE, *more, *(period for each in windows for period in each.periods)}
    reading = session.store.ledger.read(session.account_id, names, only)
    for window in windows:
        window.sheets, window.began = reading


def managed_items(session: AdminSession) -> list[Head]:
    """The items whose figures the principal may see, by type, space and name."""
    lists, account = session.store.lists, session.account_id
    deleted = {trash.id for trash in lists.trash(account)}
    return [
        head
        for type in KINDS
        for head in lists.heads(account, type)
        if head.space.id not in deleted and permissions.manages(session.principal, head.space)
    ]


def named(head: Head) -> dict[str, Any]:
    return {"type": head.type, "space": head.space.label, "name": head.name}


def moment(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(int(seconds), UTC) if seconds else None
