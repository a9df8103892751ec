"""The use of each item, and of one item in detail."""

from collections import defaultdict

from apistash.access import permissions
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Head
from apistash.services.admin.session import AdminSession
from apistash.services.content.lookup import existing_item
from apistash.services.log_notes import SHORT_ID
from apistash.services.usage import models as m
from apistash.services.usage.window import Window, fill, managed_items, moment, named

MOST_NAMES = 100


def list_usage(session: AdminSession, request: m.ListUsage) -> m.Usages:
    space = request.space and session.store.read(lambda s: session.space(s, request.space))
    if space:
        permissions.require_managing(session.principal, space)
    heads = [
        head
        for head in managed_items(session)
        if request.type in (None, head.type)
        and request.name in (None, head.name)
        and (not space or head.space == space)
    ]
    start = int(request.cursor or 0)
    page = heads[start : (end := start + request.limit)]
    fill(session, window := Window(session, request.since))
    more = str(end) if end < len(heads) else None
    return m.Usages(items=[window.row(head) for head in page], next_cursor=more)


def get_usage(session: AdminSession, request: m.GetUsage) -> m.ItemFigures:
    head = existing_item(session, request)
    permissions.require_managing(session.principal, head.space)
    fill(session, window := Window(session, request.since), only=head.id)
    ever = window.sheets[sheets.PEOPLE].get(head.id, {})
    return m.ItemFigures(
        **window.figures([head]),
        item=m.Named(**named(head)),
        last_used=moment(max((at for at, _ in ever.values()), default=None)),
        components=window.counts([head], sheets.COMPONENT),
        versions=_versions(session, window, head),
    )


def _versions(session: AdminSession, window: Window, head: Head) -> list[m.VersionUsage]:
    """The live version, those on trial, and any other that was loaded. Newest first."""
    loads = {int(number): n for number, n in window.counts([head], sheets.VERSION).items()}
    on_trial = {trial.number for trial in head.trials}
    people: dict[int, list[str]] = defaultdict(list)
    for person, (_, version) in window.people(head).items():
        people[version].append(person)
    names = _names(session) if people else {}
    return [
        m.VersionUsage(
            version=version,
            live=version == head.active,
            on_trial=version in on_trial,
            loads=loads.get(version, 0),
            people=len(people[version]),
            who=sorted(names[each] for each in people[version] if each in names)[:MOST_NAMES],
        )
        for version in sorted({head.active, *on_trial, *loads} - {0}, reverse=True)
    ]


def _names(session: AdminSession) -> dict[str, str]:
    """Each person's address, or their key's name. A member may not list others, so gets none."""
    if session.member:
        return {}
    lists, account = session.store.lists, session.account_id
    keys = {each.id[:SHORT_ID]: each.name for each in lists.connections(account)}
    return keys | {each.space.id[:SHORT_ID]: each.space.name for each in lists.members(account)}
