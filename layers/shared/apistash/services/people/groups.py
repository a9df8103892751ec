"""Keeps members' teams in step with the groups that the provider sent by SCIM."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from apistash.models.records.core import Member
from apistash.models.records.sign_in import Group, Groups, Settings
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.store import sign_ins

# A member and an audit entry each, in a transaction of at most 100 items.
MEMBERS_PER_WRITE = 40


@dataclass(frozen=True)
class Grouping:
    """An account's groups, and the teams that its settings map them to."""

    settings: Settings
    sent: Groups
    # The IDs of the mapped teams that have not been deleted.
    existing: Collection[str]

    @classmethod
    def read(cls, author: Author) -> Self:
        tenant = author.account.tenant
        settings, sent = author.store.read(
            lambda s: (sign_ins.settings(s, tenant), sign_ins.groups(s, tenant.id))
        )
        return cls(settings, sent, author.store.lists.existing(settings.teams))

    def teams_of(self, group: Group) -> set[Space]:
        """A group's teams. Settings name a group by name or, as Entra ID's tokens do, by ID."""
        return self._mapped({group.name, group.external_id})

    def teams_listed(self, listed: frozenset[str]) -> set[Space]:
        """The teams of a token's groups. SCIM tells which name and which ID are one group."""
        known = (g for g in self.sent.groups if listed & ({g.name, g.external_id} - {""}))
        return self._mapped(listed).union(*map(self.teams_of, known))

    def _mapped(self, names: Iterable[str]) -> set[Space]:
        mapped, teams = self.settings.groups, self.settings.teams
        named = (teams[mapped[name]] for name in names if name in mapped)
        return {team for team in named if team.id in self.existing}

    @cached_property
    def teams_by_group(self) -> dict[str, set[Space]]:
        return {group.id: self.teams_of(group) for group in self.sent.groups}

    def teams_given(self, group_ids: Iterable[str]) -> set[Space]:
        return {team for id in group_ids for team in self.teams_by_group.get(id, ())}

    def placed(self, member: Member, group_ids: Iterable[str], decided: set[Space]) -> Member:
        """The member in these groups, and in those `decided` teams that the groups give.

        Other teams are left alone, as an admin or a sign-in's list of groups may have given them.
        """
        ids = sorted(id for id in group_ids if id in self.teams_by_group)
        teams = set(member.teams) - decided | self.teams_given(ids) & decided
        if teams != set(member.teams):
            member = member.in_teams(sorted(teams, key=lambda team: team.name))
        return member.but(scim_groups=ids)


def moves(old: Member, new: Member) -> dict[str, list[str]]:
    """What an audit entry says of a member's teams."""
    return {
        "teams": [team.name for team in new.teams],
        "joined": [team.name for team in new.teams if team not in old.teams],
        "left": [team.name for team in old.teams if team not in new.teams],
    }


def write_members(
    author: Author,
    as_read: Groups,
    changes: Sequence[tuple[Member, Member]],
    deadline: float,
    **details: str,
) -> int:
    """Writes each (old, new) pair's new member until the deadline. Returns how many it wrote."""
    for start in range(0, len(changes), MEMBERS_PER_WRITE):
        if start and time.monotonic() > deadline:
            return start
        transaction, entries = author.begin(), []
        transaction.check(as_read)
        for old, new in changes[start : start + MEMBERS_PER_WRITE]:
            transaction.put(new)
            entry = author.entry("member.update", new.space.name, new.space)
            entries.append(entry.but(details=moves(old, new) | details))
        transaction.put(*entries[1:])
        transaction.commit(entries[0])
    return len(changes)
