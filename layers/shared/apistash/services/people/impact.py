"""What deleting an account, a team or a member breaks, and what leaving a team does."""

from collections import defaultdict
from collections.abc import Iterator

from apistash.access.rules import Caller
from apistash.models.kinds import KINDS
from apistash.models.plan import label_of
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin import actors, models
from apistash.services.admin.impact_report import Report, standings_where
from apistash.services.admin.session import AdminSession
from apistash.services.admin.standings import Standing, standings
from apistash.services.people import members, spaces, teams
from apistash.services.people.models import accounts as m
from apistash.services.webhooks.views import warn_of_pausing


def delete_account(session: AdminSession, request: models.InAccount) -> Report:
    account = session.author.account
    report = Report(f"Delete the account {request.account}")
    counted = (*KINDS, "teams", "members", "connections", "webhooks")
    held = (f"{label_of(what)}: {n:,}" for what in counted if (n := account.counts.get(what)))
    report.name("erases", "All that it holds is erased:", held)
    return report


def set_plan(session: AdminSession, request: m.PutAccount) -> Report:
    report, account = Report(f"Change the plan of {request.account}"), session.account
    if account and request.plan:
        over = (
            f"{label_of(what)}: {used:,} of {most:,}"
            for what, most in request.plan.over(account.limits).items()
            if most < min(used := account.counts.get(what, 0), account.limits[what])
        )
        report.name("over plan", "It holds more than this already, and can add none:", over)
    return report


def delete_team(session: AdminSession, request: m.DeleteTeam) -> Report:
    team = teams.opened_team(session, request)
    space = team.space
    report = _erasing(session, f"Delete the team {space.name}", team, request.with_content)
    everybody = session.store.lists.members(session.account_id)
    inside = (member.space.name for member in everybody if space in member.teams)
    report.name(
        "ends access", "These members are in it, and will not be in a new one of its name:", inside
    )
    before = standings_where(session, lambda each: space in each.teams or each.follow_teams)
    _roles(report, before, standings(session, [s.connection for s in before], deleted=space))
    names = (actors.label_of(each.connection) for each in before if space in each.caller().teams)
    report.name("ends access", "These Connections lose their access through it:", names)
    told = "These sign-in settings name it. They stop working, even with a new team of its name:"
    report.name("ends access", told, _settings_naming(session, space))
    report.returns(team.managed)
    return report


def delete_member(session: AdminSession, request: m.DeleteMember) -> Report:
    member = members.opened_member(session, request)
    report = _erasing(session, f"Remove {request.user}", member, request.with_content)
    _losing_access(session, report, member, "The keys of these Connections stop working for good:")
    report.returns(member.managed)
    return report


def suspend_member(session: AdminSession, request: m.SuspendMember) -> Report:
    member = members.opened_member(session, request)
    report = Report(f"Suspend {request.user}", member.space.id)
    if request.suspended:
        told = "These Connections stop working until they are resumed:"
        _losing_access(session, report, member, told)
        report.undoable.add(told)
    return report


def _losing_access(session: AdminSession, report: Report, member: r.Member, told: str) -> None:
    ended = [s.connection for s in standings_where(session, lambda c: c.ends_with == member.space)]
    report.name("ends access", told, map(actors.label_of, ended))
    warn_of_pausing(session, report, ended, member.space)
    report.own_access(session, ended)


def update_member(session: AdminSession, request: m.UpdateMember) -> Report:
    report = _changing(session, *members.as_updated(session, request))
    who = session.principal
    if (
        request.admin is False
        and isinstance(who, Caller)
        and not who.connection.admin
        and who.rights
        and who.rights.space.name == request.user
    ):
        report.say("ends access", "You give up your own admin rights, and cannot take them back.")
    return report


def put_member(session: AdminSession, request: m.PutMember) -> Report:
    return _changing(session, *members.as_put(session, request))


def _changing(session: AdminSession, old: r.Member | None, new: r.Member) -> Report:
    report = Report(
        f"Change the teams or rights of {new.space.name}", old.space.id if old else None
    )
    if old is None or set(old.teams) == set(new.teams):
        return report
    before = standings_where(session, lambda each: each.member == old.space)
    after = standings(session, [each.connection for each in before], changed=new)
    _roles(report, before, after)
    teamless = (
        was.connection.name
        for was, now in zip(before, after, strict=True)
        if was.caller().teams and not (now.caller().teams or now.connection.follow_teams)
    )
    told = "These keys do not follow their member's teams, and are left with no team:"
    report.name("ends access", told, teamless)
    left = [team for team in old.maintains if team in old.teams and team not in new.teams]
    existing = session.store.lists.existing(left)
    told = "They stop maintaining these teams, even if they are added again:"
    report.name("ends access", told, (team.name for team in left if team.id in existing))
    return report


def _roles(report: Report, before: list[Standing], after: list[Standing]) -> None:
    """Reports who loses a role, and which sign-ins get another because their teams change."""
    later = {each.connection.id: each for each in after}
    report.roles_lost(before, lambda each: later[each.connection.id])
    given = defaultdict(list)
    for was, now in zip(before, after, strict=True):
        if was.has_role and now.has_role and now.role and now.role != was.role:
            given[now.role.relative_name].append(actors.label_of(now.connection))
    for role, names in sorted(given.items()):
        report.name("changes role", f"These sign-ins start as {role} from now on:", names)


def _settings_naming(session: AdminSession, team: Space) -> Iterator[str]:
    settings = session.sign_in_settings()
    for role in settings.roles:
        if team in (role.team, role.agent.space):
            whom = f"the team {role.team.name}" if role.team else "everybody"
            yield f"sign_in.assignments: {role.agent.space.prefix}{role.agent.name} for {whom}"
    yield from (
        f"sign_in.groups: {g}" for g, at in settings.groups.items() if settings.teams[at] == team
    )
    if any(grant.team_id == team.id for grant in settings.grants):
        yield f"sign_in.connection.grants: {team.label}"


def _erasing(
    session: AdminSession, summary: str, owner: r.Team | r.Member, with_content: bool
) -> Report:
    report = Report(summary, owner.space.id)
    heads = spaces.content_of(session, owner.space, with_content)[1]
    for type, kind in KINDS.items():
        names = (head.name for head in heads if head.type == type and not head.is_draft)
        if isinstance(owner, r.Team):
            told = f"These {kind.noun}s are deleted. For 30 days an admin can undelete them:"
            report.name("deletes", told, names)
        else:
            report.name("erases", f"These {kind.noun}s are erased, with every version:", names)
    proposals = (each for head in heads for each in session.store.lists.proposals_on(head))
    told = "These proposals are erased, and their trials end:"
    report.name("erases", told, (f"{p.id} for {p.name} by {p.authors[0].name}" for p in proposals))
    if isinstance(owner, r.Member):
        deleted = (each.head for each in session.store.lists.deleted(session.account_id))
        names = (head.name for head in deleted if head.space == owner.space)
        report.name("erases", "What they deleted can no longer be brought back:", names)
    if not heads:
        report.say("erases", f"{_described(owner.space)} is empty, so no content is erased.")
    return report


def _described(space: Space) -> str:
    return "Its space" if space.kind == "team" else "Their private space"
