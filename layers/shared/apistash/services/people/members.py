"""The admin operations on members: their teams, their rights, suspension and removal."""

from contextlib import suppress
from typing import Any

from apistash.access import permissions
from apistash.models.addresses import require_deliverable
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin import models
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession, no_such, require_same, teams_named
from apistash.services.people import sign_out
from apistash.services.people.models import accounts as m
from apistash.services.people.spaces import delete_owner, save_owner
from apistash.store.failures import StoreFailure


def list_members(session: AdminSession, request: m.ListMembers) -> m.Members:
    teams = teams_named(session, [request.team] if request.team else [])
    own = session.member and session.member.rights
    page, more = session.page(
        [own] if own else session.store.lists.members(session.account_id, request.cursor),
        request,
        lambda each: finds(request.query, each.space.name) and all(t in each.teams for t in teams),
    )
    return m.Members(items=_member_views(session, page), next_cursor=more)


def get_member(session: AdminSession, request: m.OneMember) -> m.MemberView:
    return _member_views(session, [opened_member(session, request)])[0]


def opened_member(session: AdminSession, request: m.OneMember | m.DeleteMember) -> r.Member:
    member = session.store.read(lambda snapshot: snapshot.member(session.account_id, request.user))
    if member is None or not permissions.is_own(session.principal, member.space):
        raise no_such("member", request.user)
    require_same(request.id, member.space.id, "member", request.user)
    return member


def _member_views(session: AdminSession, members: list[r.Member]) -> list[m.MemberView]:
    existing = session.store.lists.existing(
        t for each in members for t in (*each.teams, *each.maintains)
    )
    return [
        m.MemberView(
            user=member.space.name,
            id=member.space.id,
            teams=[team.name for team in member.teams if team.id in existing],
            maintains=[s.name or s.label for s in member.maintains if s.id in existing],
            **member.model_dump(include={"managed", "admin", "suspended", "deactivated"}),
        )
        for member in members
    ]


def put_member(session: AdminSession, request: m.PutMember) -> models.Changed:
    return _save_member(session, *as_put(session, request))


def update_member(session: AdminSession, request: m.UpdateMember) -> models.Changed:
    return _save_member(session, *as_updated(session, request))


def as_put(session: AdminSession, request: m.PutMember) -> tuple[r.Member | None, r.Member]:
    """The member before and after the request. Nothing is written."""
    old = session.store.read(lambda snapshot: snapshot.member(session.account_id, request.user))
    member = old or _new_member(session, request.user)
    new = member.in_teams(teams_named(session, request.teams))
    return old, _with_rights(session, new, request).but(managed=member.managed or request.managed)


def as_updated(session: AdminSession, request: m.UpdateMember) -> tuple[r.Member | None, r.Member]:
    """Like `as_put`. Leaving a team ends maintaining it, even if `maintains` still lists it."""
    old = session.store.read(lambda snapshot: snapshot.member(session.account_id, request.user))
    require_same(request.id, old.space.id if old else None, "member", request.user)
    if old is None and request.leave is not None:
        raise no_such("member", request.user)
    member = old or _new_member(session, request.user)
    left = {team.id for team in teams_named(session, request.leave or [])}
    kept = session.store.lists.existing(member.teams) - left
    member = _with_rights(session, member, request)
    no_teams = [space.label for space in member.maintains if space.kind != "team"]
    joined = [name for name in request.join if name not in no_teams]
    names = [team.name for team in member.teams if team.id in kept] + joined
    return old, member.in_teams(teams_named(session, names))


def _new_member(session: AdminSession, user: str) -> r.Member:
    session.require_organization("members")
    require_deliverable(user)
    return r.Member(space=Space(account=session.account_id, id=r.new_id(), kind="user", name=user))


def _with_rights(
    session: AdminSession, member: r.Member, request: m.PutMember | m.UpdateMember
) -> r.Member:
    rights = request.given("maintains", "admin")
    if "maintains" in rights:
        rights["maintains"] = _to_maintain(session, rights["maintains"])
    return member.but(**rights)


def _to_maintain(session: AdminSession, names: list[str]) -> list[Space]:
    """The spaces of these names. `organization` is the account's, unless a team is so named."""
    root = session.author.account.tenant.space
    if root.label not in names or session.store.lists.teams_named(root.account, [root.label]):
        return teams_named(session, names)
    teams = teams_named(session, [name for name in names if name != root.label])
    return sorted([root, *teams], key=lambda space: space.name or space.label)


def _save_member(session: AdminSession, old: r.Member | None, new: r.Member) -> models.Changed:
    before = old or r.Member(space=new.space)
    details: dict[str, Any] = {"teams": [team.name for team in new.teams]}
    if new.maintains != before.maintains:
        details["maintains"] = [space.name or space.label for space in new.maintains]
    if new.admin != before.admin:
        details["admin"] = new.admin
    if old:
        details["joined"] = [team.name for team in new.teams if team not in old.teams]
        left = [team for team in old.teams if team not in new.teams]
        existing = session.store.lists.existing(left)
        details["left"] = [team.name for team in left if team.id in existing]
    return save_owner(session, old, new, **details)


def suspend_member(session: AdminSession, request: m.SuspendMember) -> models.Changed:
    """Ends their access, and keeps what they own."""
    member, author = opened_member(session, request), session.author
    if member.suspended == request.suspended:
        return models.Changed(changed=False)
    transaction = author.begin()
    transaction.put(member.but(suspended=request.suspended))
    action = "member.suspend" if request.suspended else "member.resume"
    author.commit(transaction, action, request.user, member.space)
    return models.Changed(changed=True)


def delete_member(session: AdminSession, request: m.DeleteMember) -> models.Deleted:
    member = opened_member(session, request)
    deleted = delete_owner(session, member, request.with_content)
    with suppress(StoreFailure):  # they no longer work, and a sweep removes what this leaves
        sign_out.end_all(session.store, session.author.account.tenant.slug, member.space)
    return deleted
