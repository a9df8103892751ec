"""What an admin does about SCIM: its token, and the teams of its groups."""

import time

from apistash.models.errors import Refusal
from apistash.models.records.core import now
from apistash.services.admin import models
from apistash.services.admin.session import AdminSession
from apistash.services.people.groups import Grouping, write_members
from apistash.services.people.models import scim as m

SYNC_SECONDS = 8


def get_scim(session: AdminSession, _: models.InAccount) -> m.ScimView:
    account, grouping = session.author.account, Grouping.read(session.author)
    groups = [
        m.GroupView(
            name=group.name,
            external_id=group.external_id,
            teams=sorted(team.name for team in grouping.teams_of(group)),
        )
        for group in grouping.sent.groups
    ]
    return m.ScimView(token_made=account.scim_at if account.scim_hash else None, groups=groups)


def set_token(session: AdminSession, request: m.SetScimToken) -> models.Changed:
    session.require_organization("members to provision")
    hash = request.key_hash
    key, operator = session.store.read(lambda snapshot: (snapshot.key(hash), snapshot.operator()))
    if key or (operator and operator.key_hash == hash):
        raise Refusal("already_exists", "That is already a key. Make a new token.")
    return _keep(session, hash, "account.scim_token")


def end_token(session: AdminSession, _: models.InAccount) -> models.Changed:
    return _keep(session, "", "account.scim_end")


def _keep(session: AdminSession, hash: str, action: str) -> models.Changed:
    author = session.author
    if hash == author.account.scim_hash:
        return models.Changed(changed=False)
    transaction = author.begin()
    transaction.put(author.account.but(scim_hash=hash, scim_at=now()))
    author.commit(transaction, action, author.account.tenant.slug)
    return models.Changed(changed=True)


def sync_teams(session: AdminSession, _: models.InAccount) -> m.TeamsSynced:
    """Applies the mapping of groups to teams now, as the provider sends only changed groups."""
    author, deadline = session.author, time.monotonic() + SYNC_SECONDS
    grouping = Grouping.read(author)
    # With no token the groups are out of date, and must not undo what has happened since.
    teams = grouping.teams_given(grouping.teams_by_group) if author.account.scim_hash else set()
    members = session.store.lists.members(session.account_id) if teams else ()
    placed = ((each, grouping.placed(each, each.scim_groups, teams)) for each in members)
    changes = [(old, new) for old, new in placed if new.teams != old.teams]
    written = write_members(author, grouping.sent, changes, deadline)
    return m.TeamsSynced(changed=written > 0, members=written, more=written < len(changes))
