"""Notes what a laptop says that a session was given, for the usage function to count."""

from collections.abc import Iterable

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.kinds import ASKED
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.log_notes import note_client, note_load
from apistash.services.session.served import read_askable
from apistash.services.sync import check_models as m
from apistash.store.indexes import Heads


def used(call: Call, request: m.Used) -> m.Noted:
    note_used(call, request, read_askable(call, m.TYPES, lambda *_: None)[1])
    return m.Noted(answered=len(request.items))


def note_used(call: Call, report: m.Used, served: Iterable[Head]) -> None:
    """Only what the key is served counts. A laptop's copy may be older, but not newer."""
    by_name = {(head.type, head.relative_name): head for head in served}
    note_client(call.notes, report.client)
    for items, part in ((report.items, ""), (report.asked, ASKED)):
        for item in items:
            if head := by_name.get((item.type, item.name)):
                note_load(call.notes, head.but(active=min(item.version, head.active)), [part])


def holding(call: Call, caller: Caller, used: m.Used | None, assigned: Head | None) -> set[Heads]:
    """The indexes in which the reported items would be. Counting them takes their IDs."""
    found: set[Heads] = set()
    for item in (*used.items, *used.asked) if used else ():
        is_role = assigned and (item.type, item.name) == (assigned.type, assigned.relative_name)
        if not is_role and (parts := rules.split_name(item.name)):
            is_own = rules.space_named(caller, parts[0])
            found.add((call.store.heads if is_own else call.store.lent)[item.type])
    return found
