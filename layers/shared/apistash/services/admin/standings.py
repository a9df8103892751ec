"""Reads many Connections with all that their access depends on, to show it or to try a change."""

from collections.abc import Sequence
from dataclasses import dataclass

from apistash.access import reasons, rules
from apistash.access.rules import Caller
from apistash.access.sign_in import settled
from apistash.models.records import core as r
from apistash.models.space import Space
from apistash.services.admin.session import AdminSession

ROLE_DELETED = "It was deleted. A new Agent of the same name does not inherit the assignment."


@dataclass(frozen=True)
class Standing:
    """One Connection's access. Replace a field to see what the rules would say after a change."""

    tenant: r.Tenant
    connection: r.Connection
    # The person whose leaving ends it: its member, or else its holder.
    member: r.Member | None
    # The IDs of the account's own space and of its teams.
    spaces: frozenset[str]
    # Its assigned Agent, unless that is gone.
    role: r.Head | None

    @property
    def member_left(self) -> bool:
        return rules.member_left(self.connection, self.member)

    @property
    def works(self) -> bool:
        ended = self.member_left or rules.suspended(self.member)
        return not (ended or rules.expired(self.connection.expires, r.now()))

    def caller(self) -> Caller:
        """The caller that it would be if not expired or suspended. Its member must still exist."""
        lasting = self.connection.but(expires=None)
        member = self.member and self.member.but(suspended=False, deactivated=False)
        return rules.caller_of(self.tenant, lasting, member, self.spaces, r.now(), ())

    def role_problems(self) -> list[str]:
        """Why it cannot start as its assigned Agent. Empty if it can, or has none."""
        if self.connection.assignment is None or self.member_left:
            return []
        if self.role is None:
            return [ROLE_DELETED]
        return reasons.why_hidden(self.caller(), self.role)

    @property
    def has_role(self) -> bool:
        return self.works and self.role is not None and not self.role_problems()


def every_connection(session: AdminSession) -> list[r.Connection]:
    """The account's Connections, each sign-in with the role and tools that it has now."""
    lists, account = session.store.lists, session.account_id
    connections = list(lists.connections(account))
    users = (each.member.name for each in connections if each.client and each.member)
    return _with_settings(session, connections, lists.members_named(account, users))


def _with_settings(
    session: AdminSession,
    connections: Sequence[r.Connection],
    members: dict[str, r.Member],
    deleted: Space | None = None,
) -> list[r.Connection]:
    if not any(each.client for each in connections):
        return list(connections)
    settings = session.sign_in_settings()
    # A member's record still lists a team that was deleted, and that team's role no longer counts.
    teams = session.store.lists.existing(
        role.team for role in settings.roles if role.team and role.team != deleted
    )
    settings = settings.but(
        roles=[each for each in settings.roles if not each.team or each.team.id in teams]
    )
    return [
        settled(c, settings, members.get(c.member.name)) if c.client and c.member else c
        for c in connections
    ]


def standings(
    session: AdminSession,
    connections: Sequence[r.Connection],
    *,
    changed: r.Member | None = None,
    deleted: Space | None = None,
) -> list[Standing]:
    """Reads the Connections' standings, perhaps as if a member were changed or a team deleted."""
    lists, tenant = session.store.lists, session.author.account.tenant
    spaces = frozenset({tenant.id, *(team.space.id for team in lists.teams(tenant.id))})
    spaces -= {deleted.id} if deleted else set()
    members = lists.members_named(tenant.id, (c.ends_with.name for c in connections if c.ends_with))
    members |= {changed.space.name: changed} if changed else {}
    connections = _with_settings(session, connections, members, deleted)
    assignments = [c.assignment for c in connections if c.assignment]
    pointers = lists.pointers_to(tenant.id, (each.id for each in assignments)).values()
    existing = lists.existing(pointer.space for pointer in pointers)
    roles = lists.heads_at(pointer for pointer in pointers if pointer.space.id in existing)
    return [
        Standing(
            tenant,
            each,
            members.get(each.ends_with.name) if each.ends_with else None,
            spaces,
            roles.get(each.assignment.id) if each.assignment else None,
        )
        for each in connections
    ]
