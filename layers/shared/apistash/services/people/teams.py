"""The admin operations on teams."""

from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin import models
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession, no_such, require_same
from apistash.services.people.models import accounts as m
from apistash.services.people.spaces import delete_owner, save_owner


def list_teams(session: AdminSession, request: models.ListInAccount) -> m.Teams:
    stored = session.store.lists.teams(session.account_id, request.cursor)
    teams = (team for team in stored if session.knows(team.space))
    page, more = session.page(teams, request, lambda team: finds(request.query, team.space.name))
    views = [
        m.TeamView(name=team.space.name, id=team.space.id, managed=team.managed) for team in page
    ]
    return m.Teams(items=views, next_cursor=more)


def put_team(session: AdminSession, request: m.PutTeam) -> models.Changed:
    session.require_organization("teams")
    account = session.account_id
    old = session.store.read(lambda snapshot: snapshot.team(account, request.name))
    require_same(request.id, old.space.id if old else None, "team", request.name)
    team = old or r.Team(
        space=Space(account=account, id=r.new_id(), kind="team", name=request.name)
    )
    return save_owner(session, old, team.but(managed=team.managed or request.managed))


def delete_team(session: AdminSession, request: m.DeleteTeam) -> models.Deleted:
    return delete_owner(session, opened_team(session, request), request.with_content)


def opened_team(session: AdminSession, request: m.DeleteTeam) -> r.Team:
    team = session.store.read(lambda snapshot: snapshot.team(session.account_id, request.name))
    if team is None:
        raise no_such("team", request.name)
    require_same(request.id, team.space.id, "team", request.name)
    return team
