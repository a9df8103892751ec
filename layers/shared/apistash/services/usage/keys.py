"""When each Connection last called, and whether it is stopped."""

from collections.abc import Iterator, Sequence

from apistash.access import pace, permissions
from apistash.models.records import usage_sheets as sheets
from apistash.models.records.core import Connection, now
from apistash.services.admin.actors import label_of
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession
from apistash.services.usage import models as m
from apistash.services.usage.devices import devices_of
from apistash.services.usage.window import moment
from apistash.store import sign_ins

# Only a Connection that called this recently can be stopped, so no other's stop is read.
STOPPABLE_SECONDS = 600


def last_uses(session: AdminSession, request: m.ListLastUses) -> m.LastUses:
    def wanted(connection: Connection) -> bool:
        user = connection.member.name if connection.member else ""
        is_named = request.names is None or connection.name in request.names
        found = finds(request.query, connection.name, user)
        return is_named and found and request.user in (None, user)

    page, more = session.page(own_connections(session, request.cursor), request, wanted)
    names = [sheets.CONNECTIONS, sheets.SYNCS] if request.devices else [sheets.CONNECTIONS]
    read = session.store.ledger.read(session.account_id, names).sheets
    items = described(session, page, read[sheets.CONNECTIONS])
    if request.devices:
        found = devices_of(session, page, read[sheets.SYNCS])
        items = [use.but(devices=found.get(c.id, [])) for use, c in zip(items, page, strict=True)]
    return m.LastUses(items=items, next_cursor=more)


def own_connections(session: AdminSession, after: str = "") -> Iterator[Connection]:
    """All of them for an admin."""
    connections = session.store.lists.connections(session.account_id, after)
    return (each for each in connections if permissions.is_own(session.principal, each.member))


def described(
    session: AdminSession, connections: Sequence[Connection], last_calls: sheets.Sheet
) -> list[m.LastUse]:
    tenant, lately = session.author.account.tenant, now().timestamp() - STOPPABLE_SECONDS
    settings = session.store.read(lambda snapshot: sign_ins.settings(snapshot, tenant))
    stops = session.store.ledger.stops(
        c.id for c in connections if last_calls.get(c.id, 0) > lately
    )

    def one(connection: Connection) -> m.LastUse:
        if connection.client:
            connection = connection.but(calls_per_minute=settings.calls_per_minute)
        limit, stop = pace.limit_of(connection), stops.get(connection.id)
        return m.LastUse(
            name=connection.name,
            label=label_of(connection),
            user=connection.member.name if connection.member else None,
            client=connection.client,
            created_at=connection.created_at,
            last_used=moment(last_calls.get(connection.id)),
            calls_per_minute=limit,
            stopped_until=stop.until if stop and pace.holds(stop, limit, now()) else None,
        )

    return [one(connection) for connection in connections]
