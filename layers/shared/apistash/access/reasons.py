"""Why the rules decide as they do, in words for an administrator. No caller is ever told these."""

from collections.abc import Collection
from datetime import datetime
from functools import partial

from apistash.access import library, rules
from apistash.access.rules import Caller
from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.fields import MAX_BOUND_TEAMS
from apistash.models.kinds import KINDS
from apistash.models.patterns import Patterns
from apistash.models.records.core import Connection, Head, Member
from apistash.models.space import Space


def why_blocked(connection: Connection, member: Member | None, now: datetime) -> str | None:
    reasons = []
    whose = "member" if connection.member else "holder"
    if (named := connection.ends_with) and rules.member_left(connection, member):
        reasons.append(f"Its {whose}, {named.name}, has left the account.")
    if member and rules.suspended(member):
        by = "an admin" if member.suspended else "the identity provider"
        return f"Its {whose}, {member.space.name}, was suspended by {by}."
    if rules.expired(connection.expires, now):
        reasons.append(f"It expired at {connection.expires:%Y-%m-%d %H:%M} UTC.")
    return " ".join(reasons) or None


def why_hidden(caller: Caller, head: Head) -> list[str]:
    """Empty exactly when the caller can load the item."""
    reasons = []
    if not rules.capable(caller, head.type):
        reasons.append(f"The Connection lacks the '{KINDS[head.type].capability}' capability.")
    if not head.exposed:
        reasons.append("It is not exposed.")
    if not rules.can_name(caller, head.space):
        reasons += _why_out_of_reach(caller, head.space)
    if KINDS[head.type].callable and not _admits(caller, name := mcp_name(head.space, head.name)):
        reasons.append(f"The Connection's tool policy does not admit {name}.")
    return reasons


def why_asking_is_needed(caller: Caller, head: Head) -> str:
    """For an item that the caller may ask for. Empty if it is synced without that."""
    if library.is_usual(caller, head):
        return ""
    is_listed = Patterns(library.own_list(caller)).matching(head.type, head.relative_name)
    asks = f"Its member's own list {'does' if is_listed else 'does not'}."
    asks = asks if caller.connection.member else ""
    if library.borrowed(caller, head):
        why = "It is another team's and in the library, so bootstrap does not know it, and"
    else:
        why = "It is optional, so"
        if KINDS[head.type].joins_roles:
            why += " bootstrap leaves it out, and"
    return f"{why} it is synced only where a project or a person asks for it. {asks}".rstrip()


def idle_settings(caller: Caller) -> list[str]:
    """What a Connection was given that does nothing as things stand."""
    connection = caller.connection
    idle = [
        f"The team {team.name} is not bound: it was deleted, or the member is not in it."
        for team in connection.teams
        if team not in caller.teams
    ]
    if (connection.follow_teams or connection.member_rights) and not connection.member:
        idle.append("Following teams and having a member's rights both need a member.")
    if connection.follow_teams and len(caller.teams) == MAX_BOUND_TEAMS:
        idle.append(
            f"It follows at most {MAX_BOUND_TEAMS} teams: those that it lists, and then by name."
        )
    governed = rules.capable(caller, "tools") and connection.tools
    if (connection.tools or connection.grants) and not governed:
        idle.append("Management tools need both the 'tools' capability and a tool policy.")
    for grant in connection.grants:
        if grant.space == "own" and caller.own is None:
            idle.append("The 'own' grant does nothing, as the Connection has no member.")
        if grant.team_id and all(team.id != grant.team_id for team in caller.teams):
            idle.append(f"The grant in {grant.space} does nothing, as that team is not bound.")
    return list(dict.fromkeys(idle))


def idle_policy(caller: Caller, tools: Collection[str]) -> list[str]:
    """The policy's entries that admit none of these tools, and the grants that no tool can use."""
    connection = caller.connection
    if not (rules.capable(caller, "tools") and connection.tools):
        return []
    idle = [
        f"The tool policy's entry {entry} admits no tool that it can see."
        for entry in connection.tools
        if not any(map(partial(rules.admitted, _with(caller, tools=[entry])), tools))
    ]
    granted = {(t, action) for g in connection.grants for t in g.types for action in g.actions}
    for type, action in sorted(granted):
        noun = KINDS[type].noun
        word = noun.lower().replace(" ", "_")
        means = [f"{action}_{word}"]
        if action == "update":
            means += (f"rename_{word}", f"activate_{word}_version")
        if not any(rules.admitted(caller, tool) for tool in means if tool in tools):
            idle.append(
                f"The grant to {action} {noun}s does nothing, as the tool policy does not admit "
                f"{means[0]}."
            )
    return idle


def _admits(caller: Caller, tool: str) -> bool:
    """By its policy alone, so that a missing capability does not hide this cause."""
    able = caller if rules.capable(caller, "tools") else _with(caller, capabilities=["tools"])
    return rules.admitted(able, tool)


def _with(caller: Caller, **settings: object) -> Caller:
    return caller._replace(connection=caller.connection.but(**settings))


def _why_out_of_reach(caller: Caller, space: Space) -> list[str]:
    name, connection = space.name, caller.connection
    if space.kind == "user":
        return [f"It is in the private space of {name}, who is not the Connection's member."]
    if connection.member and space in connection.teams:
        return [f"The Connection lists the team {name}, but {connection.member.name} is not in it."]
    outsiders = [
        f"Its member, {each.space.name}, is not in that team."
        for each in caller.proof
        if isinstance(each, Member) and space not in each.teams
    ]
    return [f"The Connection is not bound to the team {name}.", *outsiders]
