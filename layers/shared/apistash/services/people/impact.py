"""What deleting an account, a team or a member breaks, and what leaving a team does."""

from collections.abc import Callable
from dataclasses import replace

from apistash.access.rules import Caller
from apistash.models.kinds import KINDS
from apistash.models.plan import label_of
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin import models as m
from apistash.services.admin.impact_report import Report, standings_where
from apistash.services.admin.session import AdminSession
from apistash.services.people import members


def delete_account(session: AdminSession, request: m.InAccount) -> Report:
    account = session.author.account
    report = Report(f"Delete the account {request.account}")
    counted = (*KINDS, "teams", "members", "connections")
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
    team = members.opened_team(session, request)
    space = team.space
    report = _erasing(session, f"Delete the team {space.name}", team, request.with_content)
    bound = standings_where(session, lambda each: space in each.teams or each.follow_teams)
    report.roles_lost(bound, lambda each: replace(each, spaces=each.spaces - {space.id}))
    names = (each.connection.name for each in bound if space in each.caller().teams)
    report.name("ends access", "These Connections lose their access through it:", names)
    report.returns(team.managed)
    return report


def delete_member(session: AdminSession, request: m.DeleteMember) -> Report:
    member = members.opened_member(session, request)
    report = _erasing(session, f"Remove {request.user}", member, request.with_content)
    ended = [s.connection for s in standings_where(session, lambda c: c.ends_with == member.space)]
    names = (each.name for each in ended)
    report.name("ends access", "The keys of these Connections stop working for good:", names)
    report.own_access(session, ended)
    report.returns(member.managed)
    return report


def suspend_member(session: AdminSession, request: m.SuspendMember) -> Report:
    member = members.opened_member(session, request)
    report = Report(f"Suspend {request.user}", member.space.id)
    if request.suspended:
        ended = [
            s.connection for s in standings_where(session, lambda c: c.ends_with == member.space)
        ]
        told = "These Connections stop working until they are resumed:"
        report.name("ends access", told, (each.name for each in ended))
        report.undoable.add(told)
        report.own_access(session, ended)
    return report


def hand_over(session: AdminSession, request: m.HandOver) -> Report:
    member = members.opened_member(session, request)
    report = Report(
        f"Hand the content of {request.user} to the team {request.team}", member.space.id
    )
    members.teams_named(session, [request.team])
    names = (f"{h.type}/{h.name}" for h in members.content_of(session, member.space, True)[1])
    report.name("shares", "These stop being private, with all their versions:", names)
    return report


def update_member(session: AdminSession, request: m.UpdateMember) -> Report:
    report = _leaving(session, request.user, lambda team: team in (request.leave or ()))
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
    return _leaving(session, request.user, lambda team: team not in request.teams)


def _leaving(session: AdminSession, user: str, leaves: Callable[[str], bool]) -> Report:
    member = session.store.read(lambda snapshot: snapshot.member(session.account_id, user))
    report = Report(f"Change the teams or rights of {user}", member.space.id if member else None)
    if member and any(leaves(team.name) for team in member.teams):
        after = member.but(teams=[team for team in member.teams if not leaves(team.name)])
        theirs = standings_where(session, lambda each: each.member == member.space)
        report.roles_lost(theirs, lambda each: replace(each, member=after))
    return report


def _erasing(
    session: AdminSession, summary: str, owner: r.Team | r.Member, with_content: bool
) -> Report:
    report = Report(summary, owner.space.id)
    heads = members.content_of(session, owner.space, with_content)[1]
    for type, kind in KINDS.items():
        names = (head.name for head in heads if head.type == type)
        if isinstance(owner, r.Team):
            told = f"These {kind.noun}s are deleted. For 30 days an admin can undelete them:"
            report.name("deletes", told, names)
        else:
            report.name("erases", f"These {kind.noun}s are erased, with every version:", names)
    if isinstance(owner, r.Member):
        deleted = (each.head for each in session.store.lists.deleted(session.account_id))
        names = (head.name for head in deleted if head.space == owner.space)
        report.name("erases", "What they deleted can no longer be brought back:", names)
    if not heads:
        report.say("erases", f"{_described(owner.space)} is empty, so no content is erased.")
    return report


def _described(space: Space) -> str:
    return "Its space" if space.kind == "team" else "Their private space"
