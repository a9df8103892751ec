"""Teams and members. Each owns a space, which comes and goes with it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic_core import to_json

from apistash.access import permissions
from apistash.models.addresses import require_deliverable
from apistash.models.errors import Refusal
from apistash.models.fields import CONTENT_TYPES
from apistash.models.kinds import ContentType
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin import models as m
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession, no_such, require_same, teams_named
from apistash.services.people import sign_out
from apistash.store.failures import Stale, StoreFailure

# The names in one audit entry, and the entries of one deletion. Together they fit a transaction.
ERASED_BYTES = 200_000
MAX_ENTRIES = 16


def list_teams(session: AdminSession, request: m.ListInAccount) -> m.Teams:
    teams: Iterable[r.Team] = session.store.lists.teams(session.account_id, request.cursor)
    if session.member:
        known = permissions.known_spaces(session.member)
        teams = (team for team in teams if team.space in known)
    page, more = session.page(teams, request, lambda team: finds(request.query, team.space.name))
    views = [
        m.TeamView(name=team.space.name, id=team.space.id, managed=team.managed) for team in page
    ]
    return m.Teams(items=views, next_cursor=more)


def put_team(session: AdminSession, request: m.PutTeam) -> m.Changed:
    session.require_organization("teams")
    account = session.account_id
    old = session.store.read(lambda snapshot: snapshot.team(account, request.name))
    require_same(request.id, old.space.id if old else None, "team", request.name)
    team = old or r.Team(
        space=Space(account=account, id=r.new_id(), kind="team", name=request.name)
    )
    return _put(session, "team", old, team.but(managed=team.managed or request.managed))


def delete_team(session: AdminSession, request: m.DeleteTeam) -> m.Deleted:
    return _delete(session, "team", opened_team(session, request), request.with_content)


def opened_team(session: AdminSession, request: m.DeleteTeam) -> r.Team:
    team = session.store.read(lambda snapshot: snapshot.team(session.account_id, request.name))
    if team is None:
        raise no_such("team", request.name)
    require_same(request.id, team.space.id, "team", request.name)
    return team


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


def put_member(session: AdminSession, request: m.PutMember) -> m.Changed:
    return _save_member(session, *as_put(session, request))


def update_member(session: AdminSession, request: m.UpdateMember) -> m.Changed:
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
    """`organization` means the account's own space, unless a team has that name."""
    root = session.author.account.tenant.space
    if root.label not in names or session.store.lists.teams_named(root.account, [root.label]):
        return teams_named(session, names)
    teams = teams_named(session, [name for name in names if name != root.label])
    return sorted([root, *teams], key=lambda space: space.name or space.label)


def _save_member(session: AdminSession, old: r.Member | None, new: r.Member) -> m.Changed:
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
    return _put(session, "member", old, new, **details)


def delete_member(session: AdminSession, request: m.DeleteMember) -> m.Deleted:
    member = opened_member(session, request)
    deleted = _delete(session, "member", member, request.with_content)
    with suppress(StoreFailure):  # they no longer work, and a sweep removes what this leaves
        sign_out.end_all(session.store, session.author.account.tenant.slug, member.space)
    return deleted


def _put(
    session: AdminSession, noun: str, old: r.Record | None, new: r.Team | r.Member, **details: Any
) -> m.Changed:
    if new == old:
        return m.Changed(changed=False)
    author = session.author
    transaction = author.begin()
    transaction.put(new)
    if old is None:
        transaction.put(r.Header(space=new.space))
        author.use(transaction, {f"{noun}s": 1})
    action = f"{noun}.{'update' if old else 'create'}"
    author.commit(transaction, action, new.space.name, new.space, **details)
    return m.Changed(changed=True)


def content_of(
    session: AdminSession, space: Space, with_content: bool
) -> tuple[r.Header, list[r.Head]]:
    """What would go with a space. If there is any, `with_content` must allow that."""
    if (header := session.store.read(lambda snapshot: snapshot.header(space))) is None:
        raise Stale
    if (held := _held(header)) and not with_content:
        noun = "team" if space.kind == "team" else "member"
        what = ", ".join(f"{type}: {count}" for type, count in held.items())
        raise Refusal("not_empty", f"The {noun} {space.name} still owns content ({what}).")
    return header, [
        head for type in held for head in session.store.lists.heads_in(space, type, drafts=True)
    ]


def _held(header: r.Header) -> dict[ContentType, int]:
    return {type: count for type in CONTENT_TYPES if (count := header.counts.get(type))}


def _delete(
    session: AdminSession, noun: str, owner: r.Team | r.Member, with_content: bool
) -> m.Deleted:
    author, space = session.author, owner.space
    header, heads = content_of(session, space, with_content)
    transaction = author.begin()
    transaction.delete(owner)
    if isinstance(owner, r.Member):
        transaction.overwrite(r.Removed(account=space.account, user=space.name))
    author.use(transaction, transaction.delete_header(header) | {f"{noun}s": -1})
    # A team's items are kept as deleted items. A member's are erased, with any deleted earlier.
    kept = author.deletion() if isinstance(owner, r.Team) else None
    held = _held(header)
    if has_remains := bool(held) or not kept:
        trash = r.Trash(account=space.account, id=space.id, kind="space", space=space, kept=kept)
        transaction.put(trash)
    entry, *more = (
        author.entry(f"{noun}.delete", space.name, space).but(details=held, erased=erased)
        for erased in islice(_erased(heads), MAX_ENTRIES)
    )
    transaction.put(*more)
    transaction.commit(entry)
    return m.Deleted(swept=author.sweep() if has_remains else True)


def _erased(heads: list[r.Head]) -> Iterator[dict[str, str]]:
    """The items' IDs by TYPE/NAME, in at least one part, each small enough for an audit entry."""
    part: dict[str, str] = {}
    size = 0
    for head in heads:
        if size > ERASED_BYTES:
            yield part
            part, size = {}, 0
        part[name := f"{head.type}/{head.name}"] = head.id
        size += len(to_json([name, head.id]))
    yield part
