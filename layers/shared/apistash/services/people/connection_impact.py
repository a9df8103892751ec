"""What creating, changing, rotating or revoking a Connection breaks."""

from datetime import datetime

from apistash.access import rules
from apistash.models.records import core as r
from apistash.services.admin.impact_report import Report, is_own
from apistash.services.admin.session import AdminSession
from apistash.services.admin.standings import Standing, standings
from apistash.services.people import connections
from apistash.services.people.connection_views import old_keys_ends
from apistash.services.people.models import connections as m
from apistash.services.webhooks.views import warn_of_pausing


def create(session: AdminSession, request: m.CreateConnection) -> Report:
    report = Report(f"Create the Connection {request.name}")
    [new] = standings(session, [connections.as_created(session, request)])
    _dead_key(report, new.connection)
    _no_role(report, new)
    return report


def update(session: AdminSession, request: m.UpdateConnection) -> Report:
    connection = connections.usable(session, request.name, request.id, request.revision)
    report = Report(f"Change the Connection {request.name}", connection.id)
    changed = connection.but(**connections.changes_to(session, connection, request))
    old, new = standings(session, [connection, changed])
    if old.works:
        _dead_key(report, changed)
    if changed.trust != connection.trust:
        _new_trust(report, connection, changed)
    if changed.assignment != connection.assignment or not old.role_problems():
        _no_role(report, new)
    if not (new.works and changed.admin):
        report.own_access(session, [connection])
    elif changed.expires and changed.expires != connection.expires and is_own(session, changed):
        report.say("ends access", f"Your own access ends at {_time(changed.expires)}.")
    return report


def rotate(session: AdminSession, request: m.Rotation) -> Report:
    connection = connections.rotatable(session, request)
    report = Report(f"Replace the key of {request.name}", connection.id)
    _dead_key(report, connection)
    if not request.overlap_seconds:
        report.say("ends access", "The key in use stops working at once.")
    if ends := old_keys_ends(session, [connection]).get(connection.id):
        told = f"The key from before the last rotation stops working now, not at {_time(ends)}."
        report.say("ends access", told)
    if is_own(session, connection):
        report.say(
            "ends access", "You are using this Connection. Keep the new key, to get back in."
        )
    return report


def revoke(session: AdminSession, request: m.OneConnection) -> Report:
    connection = connections.opened(session, request.name, request.id)
    report = Report(f"Revoke the Connection {request.name}", connection.id)
    report.say("ends access", "It is deleted with its settings, and its key stops working at once.")
    warn_of_pausing(session, report, [connection])
    report.own_access(session, [connection])
    report.returns(connection.managed)
    return report


def _dead_key(report: Report, connection: r.Connection) -> None:
    if connection.expires and rules.expired(connection.expires, r.now()):
        told = f"Its expiry, {_time(connection.expires)}, has passed, so its key will not work."
        report.say("ends access", told)


def _new_trust(report: Report, old: r.Connection, new: r.Connection) -> None:
    if old.key_hashes:
        report.say("ends access", "Its key stops working at once, since `trust` takes its place.")
    if old.trust and not new.trust:
        told = "No job can use it any more. It has no key until you run `connections rotate`."
        report.say("ends access", told)


def _no_role(report: Report, standing: Standing) -> None:
    if problems := standing.role_problems():
        report.say("loses role", " ".join(["It cannot start as its assigned role.", *problems]))


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
