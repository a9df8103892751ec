"""Turns the names in a Connection's settings into references to what has those names now."""

from typing import Any

from apistash.models.records import core as r
from apistash.models.specs import AssignmentSpec, GrantSpec
from apistash.services.admin.session import AdminSession, no_such, teams_named


def settings_by_id(session: AdminSession, settings: dict[str, Any]) -> dict[str, Any]:
    """A spec's fields as a record's: each name replaced by a reference to what has it now."""
    fields = dict(settings)
    if "user" in fields:
        user = fields.pop("user")
        fields["member"] = user and session.store.read(lambda s: session.space(s, f"user:{user}"))
    if fields.get("member"):
        fields["holder"] = None
    if holder := fields.get("holder"):
        fields["holder"] = session.store.read(lambda s: session.space(s, f"user:{holder}"))
    if "teams" in fields:
        fields["teams"] = teams_named(session, fields["teams"])
    if labels := sorted(fields.get("plans", ())):
        session.require_organization("space to plan for")
        fields["plans"] = session.store.read(lambda s: [session.space(s, each) for each in labels])
    if "capabilities" in fields:
        fields["capabilities"] = sorted(fields["capabilities"])
    if fields.get("trust"):
        fields["trust"] = r.Trust(**dict(fields["trust"]))
    if "grants" in fields:
        fields["grants"] = grants_by_id(session, fields["grants"])
    if fields.get("assignment"):
        fields["assignment"] = assignment_by_id(session, fields["assignment"])
    return fields


def grants_by_id(session: AdminSession, specs: list[GrantSpec]) -> list[r.Grant]:
    if any(spec.space != "own" for spec in specs):
        session.require_organization("space to grant but 'own'")
    names = [
        spec.space[5:]
        for spec in specs
        if spec.space.startswith("team:") and spec.space != "team:*"
    ]
    ids = {team.label: team.id for team in teams_named(session, names)}
    return [r.Grant(**dict(spec), team_id=ids.get(spec.space)) for spec in specs]


def assignment_by_id(session: AdminSession, spec: AssignmentSpec) -> r.Assignment:
    head = session.store.read(lambda s: s.head(session.space(s, spec.space), "agents", spec.name))
    if head is None:
        raise no_such("Agent", f"{spec.space}/{spec.name}" if spec.space else spec.name)
    return r.Assignment(id=head.id, space=head.space, name=head.name)
