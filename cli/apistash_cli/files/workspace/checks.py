"""Checks a whole file against the account, so that a bad one is refused before the first write."""

from collections import Counter
from collections.abc import Callable, Iterator

from apistash.access import rules
from apistash.models.errors import Place
from apistash.models.kinds import KINDS
from apistash.models.patterns import fits
from apistash.models.records import core
from apistash.models.sign_in_spec import SignInConnection
from apistash.models.specs import AssignmentSpec, ConnectionSpec, GrantSpec, MemberSpec
from apistash.models.tool_names import TOOL_NAMES
from apistash_cli.files.desired import stored_key
from apistash_cli.files.state import State
from apistash_cli.files.workspace.capacity import excesses
from apistash_cli.files.workspace.outcome import Outcome
from apistash_cli.text.data_file import Problem


class Checks:
    def __init__(self, outcome: Outcome, now: State, name_of: Callable[[str, int], str]) -> None:
        """`name_of` says what to call an entry, given its type and index."""
        self._name_of = name_of
        self._outcome, self._now, self._file = outcome, now, outcome.workspace
        self._teams = {*self._file.teams, *outcome.stays.teams}
        self._members = outcome.members

    def errors(self) -> Iterator[Problem]:
        file, account = self._file, self._now.account
        if file.space:
            yield from (*self._content(), *excesses(self._outcome, self._now))
            return
        if account and account["scope"] != file.scope:
            yield ("scope",), f"is fixed once created, and this account's is {account['scope']}"
            return
        if (
            file.plan
            and account
            and file.plan.over(account["limits"]) != account["limits"]
            and self._now.caller["role"] != "operator"
        ):
            yield ("plan",), "only the operator key can change a plan"
        for field in ("teams", "members", "review"):
            if file.scope == "personal" and getattr(file, field):
                yield (field,), f"a personal account has no {field}"
        for index, member in enumerate(file.members):
            yield from self._known_teams(("members", index, "teams"), member.teams)
            unknown = self._known_teams(("members", index, "maintains"), member.maintains)
            yield from (p for p in unknown if member.maintains[int(p[0][-1])] != "organization")
        for index, each in enumerate(file.review or ()):
            yield from self._known_space(("review", index, "space"), each.space)
        yield from self._content()
        for index, connection in enumerate(file.connections):
            yield from self._connection(("connections", index), connection)
        yield from self._sign_in()
        yield from self._pruned_owners()
        yield from excesses(self._outcome, self._now)

    def warnings(self) -> Iterator[Problem]:
        for type in KINDS:
            for index, entry in enumerate(self._file.content(type)):
                key = type, self._file.label_of(entry.space), entry.name
                if key not in self._outcome.listed:
                    told = f"the own file of {key[1]} lists '{key[2]}', so it is left alone"
                    yield (type, index), f"{told}. Remove it here, or pass --reclaim"
        for index, member in enumerate(self._file.members):
            yield from self._of_member(("members", index), member)
        if self._file.sign_in:
            yield from _idle(("sign_in", "connection"), self._file.sign_in.connection)
        for index, spec in enumerate(self._file.connections):
            place = ("connections", index)
            bound = self._outcome.teams_bound(spec)
            for team in spec.teams:
                if team not in bound:
                    yield (
                        (*place, "teams"),
                        f"{spec.user} is not in {team}, so '{spec.name}' will not see that team",
                    )
            yield from _idle(place, spec)
            if rules.expired(spec.expires, core.now()):
                yield (*place, "expires"), "has passed, so the key will be refused"
            if spec.assignment and not self._outcome.has_role(spec):
                told = f"'{spec.name}' cannot see {spec.assignment.name}, so it will get no role"
                yield (*place, "assignment"), told

    def _of_member(self, place: Place, member: MemberSpec) -> Iterator[Problem]:
        if self._now.members.get(member.user, {}).get("suspended"):
            yield place, f"{member.user} is suspended, which only `members resume` undoes"
        for team in member.maintains:
            if team not in (*self._members[member.user], "organization"):
                yield (*place, "maintains"), f"counts only while {member.user} is in {team}"

    def _known_teams(self, place: Place, teams: list[str]) -> Iterator[Problem]:
        for index, team in enumerate(teams):
            yield from self._known_space((*place, index), f"team:{team}")

    def _known_space(self, place: Place, space: str | None) -> Iterator[Problem]:
        kind, _, name = (space or self._file.scope).partition(":")
        if self._file.scope == "personal" and kind != "personal":
            yield (
                place,
                "a personal account has one space, with no teams and no members; leave this out",
            )
        elif kind == "personal" and self._file.scope != "personal":
            yield place, "must be organization, team:NAME or user:EMAIL"
        elif kind == "team" and name != "*" and name not in self._teams:
            yield place, f"unknown team '{name}'; list it under teams"
        elif kind == "user" and name not in self._members:
            yield place, f"unknown member '{name}'; list it under members"

    def _content(self) -> Iterator[Problem]:
        for type in KINDS:
            first: dict[tuple[str, str], int] = {}
            for index, spec in enumerate(self._file.content(type)):
                if not self._file.space:
                    yield from self._known_space((type, index, "space"), spec.space)
                space = self._file.label_of(spec.space)
                if (earlier := first.setdefault((space, spec.name), index)) != index:
                    told = f"{self._name_of(type, earlier)} is also '{spec.name}' in {space}"
                    yield (type, index), f"duplicate name: {told}"

    def _connection(self, place: Place, spec: ConnectionSpec) -> Iterator[Problem]:
        if spec.user:
            yield from self._known_space((*place, "user"), f"user:{spec.user}")
        if spec.holder:
            yield from self._known_space((*place, "holder"), f"user:{spec.holder}")
        yield from self._known_teams((*place, "teams"), spec.teams)
        yield from self._known_grants(place, spec.grants)
        for index, space in enumerate(spec.plans):
            yield from self._known_space((*place, "plans", index), space)
        if spec.assignment:
            yield from self._known_agent((*place, "assignment"), spec.assignment)

    def _sign_in(self) -> Iterator[Problem]:
        if (spec := self._file.sign_in) is None:
            return
        if self._file.scope == "personal":
            yield ("sign_in",), "a personal account has no members to sign in"
            return
        for group, team in spec.groups.items():
            yield from self._known_space(("sign_in", "groups", group), f"team:{team}")
        yield from self._known_grants(("sign_in", "connection"), spec.connection.grants)
        for index, role in enumerate(spec.assignments):
            place = ("sign_in", "assignments", index)
            if role.team:
                yield from self._known_space((*place, "team"), f"team:{role.team}")
            yield from self._known_agent((*place, "agent"), role.agent)

    def _known_grants(self, place: Place, grants: list[GrantSpec]) -> Iterator[Problem]:
        for index, grant in enumerate(grants):
            if grant.space != "own":
                yield from self._known_space((*place, "grants", index, "space"), grant.space)

    def _known_agent(self, place: Place, agent: AssignmentSpec) -> Iterator[Problem]:
        key = ("agents", self._file.label_of(agent.space), agent.name)
        if key not in self._outcome.listed and key not in self._outcome.stays.items:
            listed = self._outcome.listed.values()
            renamed = (item for item in listed if item.old and stored_key(item.old) == key)
            if item := next(renamed, None):
                hint = f"; its file renames it to '{item.name}'"
            elif key[1] in self._now.review:
                hint = "; a new one counts once its proposal is published"
            else:
                hint = ""
            yield place, f"there is no Agent '{key[2]}' in {key[1]}{hint}"

    def _pruned_owners(self) -> Iterator[Problem]:
        goes = self._outcome.goes
        owners = {f"team:{name}": "teams" for name in goes.teams}
        owners |= {f"user:{user}": "members" for user in goes.members}
        for space, held in Counter(space for _, space, _ in self._outcome.stays.items).items():
            if space in owners:
                told = f"--prune would remove {space}, which owns content that no apply made"
                yield (owners[space],), f"{told} ({held}); list it again, or delete that content"


def _idle(place: Place, spec: ConnectionSpec | SignInConnection) -> Iterator[Problem]:
    """Warns of the entries of a tool policy that admit no tool."""
    if spec.tools and "tools" not in spec.capabilities:
        yield (*place, "tools"), "admits nothing without the 'tools' capability"
    for index, entry in enumerate(spec.tools):
        known = any(fits(name, entry) for name in TOOL_NAMES)
        if not (known or entry.startswith(rules.CUSTOM_PREFIX)):
            yield (*place, "tools", index), f"no tool matches '{entry}'"
