"""Who has asked for an item, and would lose it."""

from collections.abc import Iterator
from datetime import timedelta

from apistash.models.patterns import Patterns
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Head, now
from apistash.models.space import Space
from apistash.services.admin.impact_report import Report
from apistash.services.admin.session import AdminSession
from apistash.services.log_notes import SHORT_ID

RECENTLY = timedelta(days=30)


def recent_people(session: AdminSession, only: str = "") -> sheets.Sheet:
    """For each item, or `only` one: the people who have lately loaded it or asked for it."""
    reading = session.store.ledger.read(session.account_id, [sheets.PEOPLE], only)
    people = reading.sheets[sheets.PEOPLE]
    return sheets.after(sheets.PEOPLE, people, (now() - RECENTLY).timestamp())


def report_losers(report: Report, session: AdminSession, old: Head, new: Head | None) -> None:
    """Names those whose asking no longer gets them the item. `new` is None for a deletion."""
    if not (old.is_lent or (old.optional and old.exposed)):
        return
    users = list(_users(session, old))
    if not (new and new.exposed):
        report.name("loses item", "These people use it, and lose it:", (name for name, _ in users))
    elif new.name != old.name:
        askers = (name for name, teams in users if old.optional or old.space not in teams)
        report.name("loses item", "These people must ask for it again, by its new name:", askers)
    elif old.is_lent and not new.is_lent:
        others = (name for name, teams in users if old.space not in teams)
        report.name("loses item", "These people outside its team use it, and lose it:", others)


def _users(session: AdminSession, head: Head) -> Iterator[tuple[str, list[Space]]]:
    """Each one's address or key, and their teams."""
    lists, recent = session.store.lists, recent_people(session, head.id).get(head.id, {})
    for member in lists.members(session.account_id):
        is_listed = Patterns(member.use).matching(head.type, head.relative_name)
        if is_listed or member.space.id[:SHORT_ID] in recent:
            yield member.space.name, member.teams
    for connection in lists.connections(session.account_id):
        if connection.id[:SHORT_ID] in recent:
            yield connection.name, connection.teams
