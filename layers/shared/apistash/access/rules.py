"""The access rules. Every door calls these, and none repeats them. See docs/access.md."""

import hashlib
import re
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from apistash.models import NAME
from apistash.models.errors import Refusal, unauthenticated
from apistash.models.fields import MAX_BOUND_TEAMS, SLUG
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.core import (
    Action,
    Connection,
    Head,
    Key,
    Member,
    Record,
    Tenant,
    Trial,
)
from apistash.models.space import Space

if TYPE_CHECKING:
    from apistash.models.records.core import Version

CUSTOM_PREFIX = "custom_"
MAX_TOOL_NAME = 64
_QUALIFIED_NAME = re.compile(f"(?:({SLUG})/)?({NAME})")


class Caller(NamedTuple):
    """A Connection as it stands at one moment."""

    tenant: Tenant
    connection: Connection
    teams: tuple[Space, ...]
    own: Space | None
    spaces: tuple[Space, ...]
    # The records that made it so. A write checks, as it commits, that they have not changed.
    proof: tuple[Record, ...]

    # Its member, if it has that member's rights.
    rights: Member | None = None

    @property
    def role(self) -> Literal["admin", "member", "connection"]:
        if self.connection.admin or (self.rights and self.rights.admin):
            return "admin"
        return "member" if self.rights else "connection"

    @property
    def person(self) -> str:
        """The same for all of one member's keys. A key with no member stands for itself."""
        return (self.connection.member or self.connection).id

    @property
    def maintained(self) -> list[Space]:
        return self.rights.maintained if self.rights else []

    @property
    def actor(self) -> str:
        """Its name in the audit log and in an item's history."""
        return f"connection:{self.connection.name}"


# Who is calling


def opens(key: Key, connection: Connection, now: datetime) -> bool:
    same = key.connection_id == connection.id and key.trust == connection.trust
    return same and not expired(key.expires, now)


def expired(expires: datetime | None, now: datetime) -> bool:
    return expires is not None and expires <= now


def member_left(connection: Connection, member: Member | None) -> bool:
    """References go by ID, so a later member with the same address is somebody else."""
    named = connection.ends_with
    return named is not None and (member is None or member.space.id != named.id)


def suspended(member: Member | None) -> bool:
    return member is not None and (member.suspended or member.deactivated)


def listed_teams(connection: Connection, member: Member | None) -> list[Space]:
    """The teams that can be bound. Past 50: its role's, those that it lists, and then by name."""
    if not (connection.follow_teams and connection.member and member):
        return connection.teams
    of_role = connection.assignment and connection.assignment.space.id
    in_turn = sorted(member.teams, key=lambda t: (t.id != of_role, t not in connection.teams))
    return in_turn[:MAX_BOUND_TEAMS]


def teams_left_out(caller: Caller) -> list[Space]:
    """The teams of its member that a Connection follows and is not bound to, being past 50."""
    member = next((record for record in caller.proof if isinstance(record, Member)), None)
    follows = caller.connection.follow_teams and caller.connection.member  # and not a holder
    followed = member.teams if member and follows else []
    bound = {team.id for team in caller.teams}
    return [team for team in followed if team.id not in bound]


def caller_of(
    tenant: Tenant,
    connection: Connection,
    member: Member | None,
    existing: Collection[str],
    now: datetime,
    proof: tuple[Record, ...],
) -> Caller:
    """`existing` holds the IDs of those of the Connection's spaces that still exist.

    `member` is the one that it ends with.
    """
    if tenant.id not in existing or member_left(connection, member):
        raise unauthenticated()
    if expired(connection.expires, now) or suspended(member):
        raise unauthenticated()
    proof = (*proof, connection, member) if member else (*proof, connection)
    member = member if connection.member else None  # a holder gives it nothing
    teams = bound_teams(connection, member, existing)
    root = tenant.space
    own = root if tenant.scope == "personal" else connection.member
    spaces = (root, *teams, connection.member) if connection.member else (root, *teams)
    rights = member if connection.member_rights else None
    return Caller(tenant, connection, teams, own, spaces, proof, rights)


def bound_teams(
    connection: Connection, member: Member | None, existing: Collection[str]
) -> tuple[Space, ...]:
    joined = {team.id for team in member.teams} if member else existing
    listed = listed_teams(connection, member)
    bound = (team for team in listed if team.id in existing and team.id in joined)
    return tuple(sorted(bound, key=lambda team: team.name))


def administers(caller: Caller, account: str) -> bool:
    return caller.role == "admin" and caller.tenant.slug == account


# What it can name and see


def split_name(name: str) -> tuple[str | None, str] | None:
    """'team/name' as its qualifier and bare name, or None if it is malformed."""
    match = _QUALIFIED_NAME.fullmatch(name)
    return (match[1], match[2]) if match else None


def space_named(caller: Caller, qualifier: str | None) -> Space | None:
    if qualifier is None:
        return caller.spaces[0]
    if qualifier == "me":
        return caller.connection.member
    return next((team for team in caller.teams if team.name == qualifier), None)


def can_name(caller: Caller, space: Space) -> bool:
    return any(space.id == named.id for named in caller.spaces)


def visible(caller: Caller, head: Head) -> bool:
    return head.exposed and can_name(caller, head.space)


def served(caller: Caller, head: Head | None) -> Head | None:
    """The item at the version that this caller is served, or None if it is served none."""
    if head is None or not can_name(caller, head.space):
        return None
    if (head.exposed or head.is_draft) and (trial := trial_for(caller, head)):
        return head.but(**trial.content(), active=trial.number, exposed=True)
    return head if head.exposed else None


def trial_for(caller: Caller, head: Head) -> Trial | None:
    """The trial that a caller is in. One that they began on themselves comes first."""
    if not head.trials:
        return None
    own = (trial for trial in head.trials if caller.person in trial.people)
    wider = (
        trial
        for trial in head.trials
        if any(team in caller.teams for team in trial.teams)
        or (caller.connection.member and _percentile(head, caller.person) < trial.percent)
    )
    return next(own, None) or next(wider, None)


def _percentile(head: Head, person: str) -> int:
    """A person's place from 0 to 99, which never changes for one item and differs between items."""
    return int.from_bytes(hashlib.sha256(f"{head.id} {person}".encode()).digest()[:8]) % 100


def was_live(head: Head, version: "Version") -> bool:
    """Whether the version has been the active one in the item's present space."""
    return not version.held and version.number >= head.first_live


def joins(patterns: Collection[str], role: str | None) -> bool:
    """Whether a Rule with these `agents` applies beside a role, or beside none."""
    return not patterns or (role is not None and _fits_any(role, patterns))


def _fits_any(name: str, patterns: Iterable[str]) -> bool:
    from apistash.models.patterns import fits  # late, since most starts match no pattern

    return any(fits(name, pattern) for pattern in patterns)


def capable(caller: Caller, type: ContentType) -> bool:
    return KINDS[type].capability in caller.connection.capabilities


def require_capability(caller: Caller, type: ContentType) -> None:
    if not capable(caller, type):
        needed = KINDS[type].capability
        raise Refusal("capability_denied", f"This Connection lacks the '{needed}' capability.")


# What it can call


def admitted(caller: Caller, tool: str) -> bool:
    """Whether a governed tool is offered."""
    if len(tool) > MAX_TOOL_NAME:
        return False
    policy = caller.connection.tools
    entries = filter(_admits_custom, policy) if tool.startswith(CUSTOM_PREFIX) else policy
    return capable(caller, "tools") and _fits_any(tool, entries)


def may_have_custom_tools(caller: Caller) -> bool:
    return capable(caller, "tools") and any(map(_admits_custom, caller.connection.tools))


def _admits_custom(entry: str) -> bool:
    return entry == "*" or entry.startswith(CUSTOM_PREFIX)


# What it can change


def granted(caller: Caller, action: Action, type: ContentType, space: Space) -> bool:
    if space.kind == "team" and granted_in_every_team(caller, action, type):
        return space.account == caller.tenant.id
    if not can_name(caller, space):
        return False
    label = "own" if space.scope == "mine" else space.label
    return any(
        grant.space == label
        and (space.kind != "team" or grant.team_id == space.id)
        and action in grant.actions
        and type in grant.types
        for grant in caller.connection.grants
    )


def granted_in_every_team(caller: Caller, action: Action, type: ContentType) -> bool:
    return caller.tenant.scope == "organization" and any(
        grant.space == "team:*" and action in grant.actions and type in grant.types
        for grant in caller.connection.grants
    )


def may_read_source(caller: Caller, head: Head, version: int | None) -> bool:
    if granted(caller, "update", head.type, head.space):
        return True
    return visible(caller, head) and version in (None, head.active)


def may_rename_or_delete(caller: Caller, head: Head) -> bool:
    """Keeps an author from freeing the name of what an admin hid, and exposing another under it."""
    return head.exposed or caller.connection.admin or not KINDS[head.type].keeps_hidden_name


def starts_exposed(type: ContentType, space: Space) -> bool:
    """Whether an item that a management tool creates is exposed."""
    where = KINDS[type].starts_exposed
    return where == "anywhere" or (where == "own space" and space.scope == "mine")


def stays_exposed(caller: Caller, head: Head) -> bool:
    """Whether an item is still exposed once a management tool has changed it."""
    hides = KINDS[head.type].unreviewed_change == "hides it"
    return head.exposed and (caller.connection.admin or not hides)


def needs_approval(type: ContentType, space: Space) -> bool:
    """Whether what a model saves there is served only once a person has approved or exposed it."""
    return KINDS[type].unreviewed_change == "is proposed" and space.scope != "mine"


def must_propose(head: Head) -> bool:
    """Whether a change through a management tool is a proposal, even where there is no review."""
    return head.exposed and needs_approval(head.type, head.space)


def granted_anywhere(caller: Caller, type: ContentType) -> bool:
    return any(type in grant.types for grant in caller.connection.grants)
