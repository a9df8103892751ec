"""The sheets in which uses are added up, and which of them a period needs. Pure.

A sheet maps an ID to its figures, and is split into shards by that ID. There are four kinds:

- A day's or a month's, named by its date: for each item, a count under each label.
- PEOPLE: for each item, when each person last loaded it, and at which version. Every period ends
  today, so this one sheet says how many different people any period had.
- CONNECTIONS: when each last called.
- SYNCS: for each Connection, when each of its sign-ins last synced for each client, and with which
  version of the command.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from apistash.models.kinds import ASKED
from apistash.models.records.usage_log import Use

Sheet = dict[str, Any]

PEOPLE, CONNECTIONS, SYNCS = "people", "connections", "syncs"
# These keep only the last of each thing, as its time and a version.
_LATEST = (PEOPLE, SYNCS)
SHARDS = 16
# A longer period is read, and drawn, by months.
MOST_DAYS = 93

# The labels of an item's counts. All but the first are followed by a name or a number.
LOADS, VERSION, COMPONENT, TEAM, CLIENT = "", "v", "c", "t", "k"


class Place(NamedTuple):
    name: str
    shard: int


def shard_of(id: str) -> int:
    return zlib.crc32(id.encode()) % SHARDS


def periods(first: date, last: date) -> list[str]:
    """The names of the sheets that cover these days exactly. `last` is today."""
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    if len(days) <= MOST_DAYS:
        return [day.isoformat() for day in days]
    names = (f"{day:%Y-%m}" if day.replace(day=1) >= first else day.isoformat() for day in days)
    return list(dict.fromkeys(names))


def end_of(period: str) -> datetime:
    """When a day or a month is over."""
    if len(period) == len("2030-01-31"):
        return datetime.fromisoformat(period).replace(tzinfo=UTC) + timedelta(1)
    later = datetime.fromisoformat(f"{period}-01").replace(tzinfo=UTC) + timedelta(31)
    return later.replace(day=1)


def sheets_of(uses: Iterable[Use]) -> dict[Place, Sheet]:
    """Sheets that hold these uses and nothing else."""
    sheets: dict[Place, Sheet] = defaultdict(dict)
    for use in sorted(uses, key=lambda use: use.at):
        who, day = use.caller, datetime.fromtimestamp(use.at, UTC).date().isoformat()
        sheets[Place(CONNECTIONS, shard_of(who.connection))][who.connection] = int(use.at)
        if use.is_sync:
            syncs = sheets[Place(SYNCS, shard_of(who.connection))].setdefault(who.connection, {})
            syncs[f"{who.sign_in} {use.client}"] = [use.at, use.command]
        for item, version, component in use.loads:
            shard, labels = shard_of(item), [COMPONENT + component]
            if not component:
                labels = [LOADS, f"{VERSION}{version}", CLIENT + use.client]
                labels += (TEAM + team for team in who.teams)
            if component in ("", ASKED):
                people = sheets[Place(PEOPLE, shard)].setdefault(item, {})
                people[who.person] = [int(use.at), version]
            for period in (day, day[:7]) if component != ASKED else ():
                counts = sheets[Place(period, shard)].setdefault(item, {})
                for label in labels:
                    counts[label] = counts.get(label, 0) + 1
    return sheets


def syncs_of(connection: Sheet, sign_in: str) -> dict[str, tuple[float, str]]:
    """From a Connection's entry in SYNCS: a sign-in's last time and version, by client."""
    entries = ((key.partition(" "), last) for key, last in connection.items())
    return {client: (at, version) for (id, _, client), (at, version) in entries if id == sign_in}


def clients_in(syncs: Sheet) -> set[str]:
    return {key.partition(" ")[2] for connection in syncs.values() for key in connection}


def add(name: str, sheet: Sheet, more: Sheet) -> None:
    """Adds one sheet of this name to another."""
    for id, new in more.items():
        if name == CONNECTIONS:
            sheet[id] = max(sheet.get(id, 0), new)
            continue
        old = sheet.setdefault(id, {})
        for key, value in new.items():
            if name not in _LATEST:
                old[key] = old.get(key, 0) + value
            elif key not in old or old[key][0] <= value[0]:
                old[key] = value


def after(name: str, sheet: Sheet, moment: float) -> Sheet:
    """PEOPLE, CONNECTIONS or SYNCS, without what happened before a moment."""
    if name == CONNECTIONS:
        return {id: at for id, at in sheet.items() if at >= moment}
    recent = (
        (id, {person: last for person, last in people.items() if last[0] >= moment})
        for id, people in sheet.items()
    )
    return {id: people for id, people in recent if people}


def thinned(name: str, sheet: Sheet) -> Sheet:
    """A smaller sheet, for one that no longer fits a row. What matters least is left out."""
    if name == CONNECTIONS:
        return after(name, sheet, sorted(sheet.values())[len(sheet) // 10] + 1)
    if name in _LATEST:
        times = sorted(last[0] for people in sheet.values() for last in people.values())
        return after(name, sheet, times[len(times) // 10] + 1)
    for kind in (TEAM, CLIENT, VERSION, COMPONENT):
        if any(label[:1] == kind for counts in sheet.values() for label in counts):
            return {
                id: {label: count for label, count in counts.items() if label[:1] != kind}
                for id, counts in sheet.items()
            }
    by_use = sorted(sheet, key=lambda id: sheet[id].get(LOADS, 0))
    return {id: sheet[id] for id in by_use[len(by_use) // 10 + 1 :]}
