"""The `impact` operation, and the table of the operations that can break something."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_type_hints

from apistash.access import permissions
from apistash.services.admin.impact_models import AskImpact, Impact
from apistash.services.admin.impact_report import Report
from apistash.services.admin.session import AdminSession
from apistash.services.content import impact as content
from apistash.services.content import outbound_impact
from apistash.services.content import proposal_impact as proposals
from apistash.services.people import connection_impact, hand_over
from apistash.services.people import impact as people
from apistash.services.webhooks import views as webhooks

ASSESSORS: dict[str, Callable[[AdminSession, Any], Report]] = {
    "accounts/put": people.set_plan,
    "accounts/delete": people.delete_account,
    "teams/delete": people.delete_team,
    "members/put": people.put_member,
    "members/update": people.update_member,
    "members/suspend": people.suspend_member,
    "members/hand_over": hand_over.impact,
    "members/delete": people.delete_member,
    "connections/create": connection_impact.create,
    "connections/update": connection_impact.update,
    "connections/rotate": connection_impact.rotate,
    "connections/revoke": connection_impact.revoke,
    "content/put": content.put,
    "content/approve": content.approve,
    "content/expose": content.expose,
    "content/set": content.set_sharing,
    "content/rename": content.rename,
    "content/delete": content.delete,
    "content/purge": content.purge,
    "proposals/publish": proposals.publish,
    "proposals/reject": proposals.reject,
    "proposals/withdraw": proposals.withdraw,
    "hosts/update": outbound_impact.update_hosts,
    "secrets/set": outbound_impact.set_secret,
    "secrets/delete": outbound_impact.delete_secret,
    "webhooks/delete": webhooks.deletion_impact,
}


def assess(session: AdminSession, request: AskImpact) -> Impact:
    if session.principal.role == "connection" and request.operation != "proposals/withdraw":
        raise permissions.not_an_admin()
    if (assessor := ASSESSORS.get(request.operation)) is None:
        return Impact()
    if session.member:
        if not request.operation.startswith(("content/", "proposals/", "webhooks/")):
            raise permissions.only_an_admin("do that")
        session = replace(session, permission="change content")
    model = get_type_hints(assessor)["request"]
    report = assessor(session, model.parse(request.request | {"account": request.account}))
    return _without_connections(report.impact()) if session.member else report.impact()


def _without_connections(impact: Impact) -> Impact:
    """A member is told how many other people or Connections it concerns, and not which."""
    consequences = [
        each.but(names=[], more=len(each.names) + each.more)
        if each.kind in ("loses role", "loses item", "breaks tool")
        else each
        for each in impact.consequences
    ]
    return impact.but(consequences=consequences)
