"""Connections as administrators see them: each reference under the name that it has now."""

from collections.abc import Collection, Sequence
from datetime import datetime

from apistash.access import permissions, rules
from apistash.models.records import core as r
from apistash.models.specs import AssignmentSpec, GrantSpec
from apistash.services.admin.actors import label_of
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession, revision_of
from apistash.services.admin.standings import Standing, standings
from apistash.services.people.connections import opened
from apistash.services.people.models import connections as m


def list_connections(session: AdminSession, request: m.ListConnections) -> m.Connections:
    member = request.user and session.store.read(lambda s: session.space(s, f"user:{request.user}"))
    connections = session.store.lists.connections(session.account_id, request.cursor)
    page, more = session.page(
        (each for each in connections if permissions.is_own(session.principal, each.member)),
        request,
        lambda each: (
            (not member or each.member == member)
            and finds(request.query, each.name, each.member.name if each.member else "")
        ),
    )
    return m.Connections(items=_views(session, page, listing=True), next_cursor=more)


def get_connection(session: AdminSession, request: m.OneConnection) -> m.ConnectionView:
    return _views(session, [opened(session, request.name, request.id)])[0]


def old_keys_ends(
    session: AdminSession, connections: Sequence[r.Connection]
) -> dict[str, datetime]:
    """By a Connection's ID: when the key that it had before its last rotation stops working."""
    keys = session.store.lists.keys(hash for each in connections for hash in each.key_hashes[1:])
    return {
        key.connection_id: key.expires
        for key in keys.values()
        if key.expires and not rules.expired(key.expires, r.now())
    }


def _views(
    session: AdminSession, connections: Sequence[r.Connection], *, listing: bool = False
) -> list[m.ConnectionView]:
    ends = old_keys_ends(session, connections)
    planned = session.store.lists.existing(space for each in connections for space in each.plans)
    views = [
        _view(each, ends.get(each.connection.id), planned)
        for each in standings(session, connections)
        # A removed member's sign-in is over, even if the removal was cut off before it was deleted.
        if not (listing and each.connection.client and each.member_left)
    ]
    return [_for_its_member(view) for view in views] if session.member else views


def _for_its_member(view: m.ConnectionView) -> m.ConnectionView:
    """Leaves out the name of an assigned Agent that is hidden from the member, and why."""
    if not view.assignment_problems:
        return view
    told = ["Its assigned role is unavailable. Ask an admin."]
    return view.but(assignment=None, assignment_deleted=False, assignment_problems=told)


def _view(
    standing: Standing, old_key_ends: datetime | None, planned: Collection[str]
) -> m.ConnectionView:
    connection, teams = standing.connection, standing.spaces
    role = standing.role or connection.assignment
    state = "member_left" if standing.member_left else "active" if standing.works else "expired"
    if rules.suspended(standing.member) and not standing.member_left:
        state = "suspended"
    return m.ConnectionView.model_validate(
        dict(connection)
        | {
            "revision": revision_of(connection),
            "label": label_of(standing.connection),
            "state": state,
            "user": connection.member and connection.member.name,
            "holder": connection.holder and connection.holder.name,
            "teams": [team.name for team in connection.teams if team.id in teams],
            "grants": [
                GrantSpec(space=grant.space, types=grant.types, actions=grant.actions)
                for grant in connection.grants
                if grant.team_id is None or grant.team_id in teams
            ],
            "assignment": role and AssignmentSpec(space=role.space.label, name=role.name),
            "assignment_deleted": role is not None and standing.role is None,
            "assignment_problems": standing.role_problems(),
            "plans": [space.label for space in connection.plans if space.id in planned],
            "old_key_ends": old_key_ends,
        }
    )
