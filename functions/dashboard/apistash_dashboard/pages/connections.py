"""Connections: their settings and their keys."""

from apistash import Json
from apistash.operations import ops
from apistash.services.people.models.connections import ConnectionView
from apistash_dashboard.editor import choices, merge
from apistash_dashboard.pages import usage
from apistash_dashboard.web import keys
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit

# Stands for an assignment whose Agent is gone, so that saving other settings leaves it alone.
DELETED = "deleted"
OVERLAPS = {"0": "Ends now", "3600": "Works for an hour", "86400": "Works for a day"}
_SWITCHES = ("admin", "follow_teams", "member_rights")
_SETS = ("teams", "capabilities", "tools")


def _list(visit: Visit) -> Reply:
    page = listed(visit, ops.connections.list(query=visit.query["search"].strip()))
    return visit.show("connections", page=page, uses=usage.last_uses(visit, page.items))


def _editor(visit: Visit, connection: ConnectionView | None, form: Form) -> Reply:
    teams, agents = choices.teams(visit), choices.agents(visit)
    if connection and connection.assignment and connection.assignment_deleted:
        agents.labels[DELETED] = f"{connection.assignment.name} (deleted)"
    offered = {
        "teams": teams,
        "agents": agents,
        "places": choices.places(visit, teams, len(form.all("grants"))),
        "members": choices.members(visit),
        "uses": usage.last_uses(visit, [connection] if connection else []),
    }
    return visit.show("connection", connection=connection, form=form, overlaps=OVERLAPS, **offered)


def _new(visit: Visit) -> Reply:
    member = visit.query["user"] and visit.ask(ops.members.get(user=visit.query["user"]))
    theirs = {"user": member.user, "teams": member.teams} if member else {}
    blank = Form.of({"capabilities": ["agents"]} | theirs)
    return _editor(visit, None, visit.refused("save") or blank)


def _opened(visit: Visit) -> Json:
    """The Connection that the form was opened on, and not a later one of the same name."""
    return {"name": visit.query["name"], **visit.form.given("id")}


def _show(visit: Visit) -> Reply:
    connection = visit.ask(ops.connections.get(**_opened(visit)))
    form = _as_form(connection)
    form = visit.refused("save") or form.but(base=merge.as_base(_settings(form)), id=connection.id)
    return _editor(visit, connection, form)


def _as_form(connection: ConnectionView) -> Form:
    assigned = (
        connection.assignment and f"{connection.assignment.space}/{connection.assignment.name}"
    )
    return Form.of(
        connection.model_dump(include={"user", "teams", "capabilities", "grants", *_SWITCHES})
        | {
            "tools": " ".join(connection.tools),
            "calls_per_minute": connection.calls_per_minute,
            "assignment": DELETED if connection.assignment_deleted else assigned,
            "expires": connection.expires and connection.expires.isoformat()[:16],
        }
    )


def _settings(form: Form) -> Json:
    """The settings in a form. Lists are sorted, so that the boxes' order is not seen as an edit."""
    space, _, name = form["assignment"].strip().rpartition("/")
    return {
        "user": form["user"].strip() or None,
        "teams": sorted(form.all("teams")),
        "capabilities": sorted(form.all("capabilities")),
        "tools": list(dict.fromkeys(form["tools"].replace(",", " ").split())),
        "grants": [
            {"space": row["space"].strip()} | {n: sorted(row.all(n)) for n in ("types", "actions")}
            for row in form.rows("grants")
        ],
        "assignment": {"name": name} | ({"space": space} if space else {}) if name else None,
        "expires": f"{form['expires']}Z" if form["expires"] else None,
        "calls_per_minute": form.number("calls_per_minute"),
    } | {name: name in form for name in _SWITCHES}


def _create(visit: Visit) -> Reply:
    return keys.issue(
        visit, ops.connections.create(**_settings(visit.form), name=visit.form["name"].strip())
    )


def _save(visit: Visit) -> Reply:
    form, connection = visit.form, visit.ask(ops.connections.get(**_opened(visit)))
    theirs = _settings(_as_form(connection))
    new = merge.settings(visit, _settings(form), theirs, _SETS)
    changes = {name: value for name, value in new.items() if value != theirs[name]}
    request = ops.connections.update(**_opened(visit), revision=connection.revision)
    return write(visit, request.but(**changes), "saved")


def _rotate(visit: Visit) -> Reply:
    shown, overlap = _opened(visit) | visit.form.given("revision"), visit.form.number("overlap")
    return keys.issue(visit, ops.connections.rotate(**shown, overlap_seconds=overlap or 0))


def _revoke(visit: Visit) -> Reply:
    return write(
        visit, ops.connections.revoke(**_opened(visit)), "revoked", visit.url("connections")
    )


LIST = Page(_list)
NEW = Page(_new, save=_create)
ONE = Page(_show, save=merge.retrying(_save), rotate=_rotate, revoke=_revoke)
