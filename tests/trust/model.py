"""A second, simple statement of the access rules, with no store, cache or protocol.

It imports nothing of the product, but it is not independent of it: the product's authors wrote it
from the same requirements, having seen the code. So it finds slips and stale answers, and cannot
find a requirement that both misread. docs/testing.md lists what it leaves out.

References are Python objects, so that a later thing of the same name is another thing. Times are
whole hours since the history began.
"""

import re
from dataclasses import dataclass, field, replace

CAPABILITIES = ("agents", "prompts", "resources", "tools")
REVIEWED = ("rules", "skills")  # outside its own space, a model only proposes changes to these
TYPES = (*CAPABILITIES, *REVIEWED)
FINDABLE = ("agents", "rules", "skills", "prompts")
ANYBODY = "a member's key"  # with or without their rights
ROLES = ("connection", "member", "admin", "operator")
# A Rule's text decides its scope here: its globs, and the roles that it applies beside.
SCOPES = {
    "one": {"globs": [], "agents": []},
    "two": {"globs": ["*.py"], "agents": []},
    "three": {"globs": [], "agents": ["a", "red/*"]},
    "four": {"globs": ["*.py"], "agents": ["*b"]},
}


@dataclass(eq=False)
class Space:
    label: str
    items: dict = field(default_factory=dict)  # by (type, name)
    # The rest are a member's.
    use: list = field(default_factory=list)
    teams: list = field(default_factory=list)
    maintains: list = field(default_factory=list)
    admin: bool = False
    suspended_by: set = field(default_factory=set)  # "an admin", "the provider", or both

    @property
    def kind(self):
        return self.label.partition(":")[0]

    @property
    def name(self):
        return self.label.partition(":")[2]


@dataclass(frozen=True)
class Content:
    text: str
    name: str = ""  # a Skill's own, which is in its SKILL.md
    other_file: str = ""  # a Skill's, which management tools here leave alone


@dataclass
class Version:
    content: Content
    vetted: bool  # a person saved or approved it
    held: bool = False  # it was never approved, and so never served
    by: object = None  # the member, or else the Connection, whose tool saved it


@dataclass(eq=False)
class Item:
    versions: list
    exposed: bool
    active: int = 1
    proposals: dict = field(default_factory=dict)  # each person's, as its version and its base
    undecided: bool = False  # a model saved it unexposed, and no admin has ruled on that
    hidden_by_admin: bool = False
    optional: bool = False
    library: bool = False

    @property
    def current(self):
        return self.versions[self.active - 1]

    @property
    def text(self):
        return self.current.content.text

    def save(self, content, *, vetted, held=False, by=None):
        """Returns whether that made a version."""
        if changed := content != self.current.content:
            self.versions.append(Version(content, vetted, held, by))
            self.active = len(self.versions)
        return changed

    @property
    def waiting(self):
        return max((version for version, _ in self.proposals.values()), default=0)

    def content(self, number):
        return self.versions[number - 1].content

    def propose(self, text, by):
        """A tool's change. It revises the person's proposal, after any merge that that needs."""
        ours, base = self.proposals.get(by, (0, 0))
        if ours and base != self.active and self._merges(ours, base):
            self._revise(self.content(ours).text, by)
            ours, base = self.proposals.get(by, (0, 0))
        is_current = ours and base == self.active
        if text != (self.content(ours).text if is_current else self.text):
            self._revise(text, by)

    def _merges(self, ours, base):
        return self.text in (self.content(base).text, self.content(ours).text)

    def _revise(self, text, by):
        """If that is what is live, the proposal is withdrawn."""
        self.proposals.pop(by, None)
        if text != self.text:
            self.versions.append(Version(replace(self.current.content, text=text), False, True, by))
            self.proposals[by] = len(self.versions), self.active

    def expose(self, exposed, by_member=False):
        """A person's decision. None leaves it as it is, and so does a member after an admin."""
        if exposed is not None and not (by_member and self.hidden_by_admin):
            self.exposed, self.undecided = exposed, False
            self.hidden_by_admin = not (exposed or by_member)
            self.current.held &= not exposed

    def await_an_admin(self):
        """A Custom Tool that a member has changed."""
        self.exposed, self.undecided = False, True

    def only_an_admin_exposes(self, type):
        return self.hidden_by_admin or type == "tools"

    def approve(self, number):
        if proposed := number != self.active:
            self.active = number
            self.end_proposal(number)
        elif self.undecided:
            self.expose(True)
        self.current.vetted = True
        self.current.held &= not (self.exposed or proposed)

    def end_proposal(self, number):
        self.proposals = {by: each for by, each in self.proposals.items() if each[0] != number}

    def is_outdated(self, number):
        return number != self.active and (number, self.active) not in self.proposals.values()

    def take_name(self, name, number):
        """Activates a version. A Skill's that holds another name is copied under this one."""
        old = self.versions[number - 1]
        self.active = number
        if old.content.name not in ("", name):
            self.versions.append(Version(replace(old.content, name=name), old.vetted, old.held))
            self.active = len(self.versions)


@dataclass(eq=False)
class Account:
    slug: str
    root: Space
    spaces: dict = field(default_factory=dict)  # teams and members, by label
    connections: dict = field(default_factory=dict)
    plan: dict = field(default_factory=dict)  # only what the operator has limited
    sign_ins: dict = field(default_factory=dict)  # their Connections, by (member, client)
    # What a sign-in is given, and each team (or None for any) with its role.
    settings: dict = field(
        default_factory=lambda: {"capabilities": CAPABILITIES[:3], "policy": [], "grants": []}
    )
    roles: list = field(default_factory=list)
    deleted: list = field(default_factory=list)  # of (space, type, name, item), the newest last

    @property
    def usage(self):
        spaces = [self.root, *self.spaces.values()]
        held = [type for space in spaces for type, _ in space.items]
        return {type: held.count(type) for type in TYPES} | {
            "teams": len(self.all("team")),
            "members": len(self.all("user")),
            "connections": len(self.connections) + len(self.sign_ins),
        }

    def no_room_for(self, what):
        """The error of adding one more, if there is one. A full plan refuses nothing else."""
        full = what in self.plan and self.usage[what] >= self.plan[what]
        return "capacity_exceeded" if full else None

    def delete(self, space, type, name):
        self.deleted.append((space, type, name, item := space.items.pop((type, name))))
        item.proposals = {}

    def remove(self, space):
        """A team's items can be brought back. All of a member's are erased."""
        del self.spaces[space.label]
        for place, item in space.items.items():
            self.deleted.append((space, *place, item))
            item.proposals = {}
        self.deleted = [
            each for each in self.deleted if space.kind == "team" or each[0] is not space
        ]

    def has(self, space):
        return space is self.root or self.spaces.get(space.label) is space

    def all(self, kind):
        return [space for space in self.spaces.values() if space.kind == kind]


@dataclass(eq=False)
class Connection:
    account: Account
    member: Space | None
    teams: list
    capabilities: list
    policy: list
    grants: list  # of (where, types, actions), `where` being a word or a team
    assignment: Item | None
    admin: bool
    expires: int | None
    follow_teams: bool = False
    member_rights: bool = False
    keys: list = field(default_factory=list)  # the newest first

    @property
    def exists(self):
        return self in self.account.connections.values()

    @property
    def member_left(self):
        return self.member is not None and not self.account.has(self.member)

    def rotate(self, secret, now, overlap):
        """Only the newest of the old keys can outlive a rotation."""
        kept = self.keys[:1] if overlap else []
        for key in kept:
            key.ends = now + overlap
        self.keys = [Key(secret, self), *kept]
        return self.keys[0]

    @property
    def bound(self):
        teams = self.member.teams if self.follow_teams and self.member else self.teams
        teams = [team for team in teams if self.account.has(team)]
        teams = [team for team in teams if self.member is None or team in self.member.teams]
        return sorted(teams, key=lambda team: team.name)

    @property
    def own(self):
        return self.account.root if self.account.root.kind == "personal" else self.member

    @property
    def reach(self):
        """The spaces that it can name, by the prefix that it names them with."""
        mine = {"me/": self.member} if self.member else {}
        return {"": self.account.root} | mine | {f"{team.name}/": team for team in self.bound}

    def sees(self, type):
        return {
            prefix + name: item
            for prefix, space in self.reach.items()
            for (kind, name), item in space.items.items()
            if kind == type and item.exposed
        }

    def reads(self, type):
        return ("agents" if type in REVIEWED else type) in self.capabilities

    def served(self, type):
        """The organization's, then the teams' by name, then its own, and by name within each."""

        def order(entry):
            prefix, _, name = entry[0].rpartition("/")
            return prefix == "me", prefix, name

        return dict(sorted(self.sees(type).items(), key=order)) if self.reads(type) else {}

    def askable(self):
        """All that it may ask for, by TYPE:NAME, each with why it must ask, if it must."""
        found = {
            f"{type}:{name}": (item, "optional" if item.optional else None)
            for type in FINDABLE
            for name, item in self.served(type).items()
        }
        for team in self.account.all("team"):
            for (type, name), item in () if team in self.bound else team.items.items():
                if item.library and item.exposed and self.reads(type):
                    found[f"{type}:{team.name}/{name}"] = item, "library"
        return found

    def rules_beside(self, role):
        """The Rules that apply beside this role, or beside none."""

        def applies(patterns):
            wanted = "|".join(pattern.replace("*", ".*") for pattern in patterns)
            return not patterns or (role is not None and re.fullmatch(wanted, role))

        rules = [pair for pair in self.served("rules").items() if not pair[1].optional]
        return {name: item for name, item in rules if applies(SCOPES[item.text]["agents"])}

    def admits(self, tool):
        starts = (entry.removesuffix("*") for entry in self.policy)
        return "tools" in self.capabilities and any(
            tool.startswith(start) and (not tool.startswith("custom_") or start in ("", "custom_"))
            for start in starts
        )

    def _granted(self, action, type):
        return [
            where for where, types, actions in self.grants if type in types and action in actions
        ]

    def may(self, action, type, space):
        granted = self._granted(action, type)
        if space.kind == "team":
            return "team:*" in granted or (space in granted and space in self.bound)
        return ("own" if space is self.own else "organization") in granted

    def can_create(self, space):
        return {type: self.may("create", type, space) for type in CAPABILITIES}

    def addressed(self, action, type, prefix):
        """The space that a management tool's name means, or else the error of a write."""
        if type == "resources" and prefix in ("", "me/"):
            return self.own or "permission_denied"
        if prefix not in ("", "me/") and "team:*" in self._granted(action, type):
            return self.account.spaces.get(f"team:{prefix[:-1]}", "not_found")
        return self.reach.get(prefix, "permission_denied")

    @property
    def person(self):
        return self.member or self

    def write(self, verb, type, prefix, name, text, version, new_name):
        """Does what a management tool would. Returns its error, if it has one."""
        action = verb if verb in ("create", "delete") else "update"
        if isinstance(space := self.addressed(action, type, prefix), str):
            return space
        if not self.may(action, type, space):
            return "permission_denied"
        item, held = space.items.get((type, name)), type in REVIEWED and space is not self.own
        if verb == "create":
            exposed = type in ("agents", "prompts") or (type != "tools" and space is self.own)
            if error := "already_exists" if item else self.account.no_room_for(type):
                return error
            content = Content(text, name if type == "skills" else "")
            space.items[type, name] = Item(
                [Version(content, False, held, self.person)], exposed, undecided=not exposed
            )
            return None
        if item is None or (verb == "activate" and version > len(item.versions)):
            return "not_found"
        if verb == "activate":
            item.undecided |= version != item.active and not item.exposed
            item.active = version
        elif verb == "update":
            if version != item.active:
                return "version_conflict"
            content = replace(item.current.content, text=text)
            if held and item.exposed:
                item.propose(text, self.person)
            elif item.save(content, vetted=False, held=held, by=self.person):
                item.exposed &= type != "tools" or self.admin
                item.undecided = not item.exposed
        elif type not in ("resources", "tools") and not item.exposed and not self.admin:
            return "permission_denied"
        elif verb == "delete":
            self.account.delete(space, type, name)
        elif space.items.setdefault((type, new_name), item) is not item:
            return "already_exists"
        elif new_name != name:
            del space.items[type, name]
        return None

    def source(self, type, prefix, name, version):
        """The text that a management read gives, or else its error."""
        if not self.reads(type):
            return "capability_denied"
        if isinstance(space := self.addressed("update", type, prefix), str):
            no_own_space = type == "resources" and prefix in ("", "me/")
            return "permission_denied" if no_own_space else "not_found"
        item = space.items.get((type, name))
        if item is None or (version or 0) > len(item.versions):
            return "not_found"
        shown = item in self.sees(type).values() and version in (None, item.active)
        asked = item.versions[(version or item.active) - 1]
        if (shown or self.may("update", type, space)) and (
            not asked.held or asked is item.current or asked.by is self.person
        ):
            return asked.content.text
        return "not_found"


class SignIn(Connection):
    """A member's Connection for one client. It holds no settings: the account's apply, as now."""

    admin, expires, follow_teams = False, None, True
    capabilities = property(lambda self: self.account.settings["capabilities"])
    policy = property(lambda self: self.account.settings["policy"])
    grants = property(lambda self: self.account.settings["grants"])

    def __init__(self, account, member, client):
        self.account, self.member, self.client, self.keys = account, member, client, []

    @property
    def exists(self):
        return self in self.account.sign_ins.values()

    @property
    def assignment(self):
        roles = self.account.roles
        return next((role for team, role in roles if team is None or team in self.bound), None)


@dataclass(eq=False)
class Key:
    """A key or, with a `use`, a sign-in's token: the "command"'s, the "agent"'s or a "client"'s."""

    secret: str
    connection: Connection
    ends: int | None = None  # a token's hour, or a rotation's overlap
    use: str = ""

    def ended_by(self, now):
        """Why it no longer works, or None while it does."""
        connection = self.connection
        causes = {
            "revoked": not connection.exists,
            "rotated": self not in connection.keys,
            "member left": connection.member_left,
            "hour over" if self.use else "overlap over": self.ends is not None and now >= self.ends,
            "expired": connection.expires is not None and now >= connection.expires,
        }
        if connection.member and (by := connection.member.suspended_by):
            causes[f"suspended by {' and '.join(sorted(by))}"] = True
        return next((cause for cause, holds in causes.items() if holds), None)

    @property
    def role(self):
        connection = self.connection
        has_rights = self.use == "command" if self.use else connection.member_rights
        member = connection.member if has_rights else None
        if connection.admin or (member and member.admin):
            return "admin"
        return "member" if member else "connection"

    def refused_to_administer(self, account, now, needs="admin"):
        """The error of an admin operation on this account, if there is one.

        It `needs` a role or, where a member may do it, the space that it is about.
        """
        if self.ended_by(now) or self.use == "client":  # which works at its own address alone
            return "unauthenticated"
        least = "member" if isinstance(needs, Space) else needs
        if needs == ANYBODY:
            least = "connection" if self.connection.member else "member"
        if self.connection.account is not account or ROLES.index(self.role) < ROLES.index(least):
            return "permission_denied"
        if not isinstance(needs, Space) or self.manages(needs):
            return None
        return "permission_denied" if needs in self.known else "not_found"

    @property
    def known(self):
        """The spaces that a member knows of."""
        account, member = self.connection.account, self.connection.member
        return [account.root, member, *filter(account.has, member.teams)]

    def manages(self, space):
        member = self.connection.member
        return self.role == "admin" or (
            space is member
            or (space in member.maintains and (space in member.teams or space.kind != "team"))
        )

    def may_suggest_on(self, type, item):
        """Whether it reads the item's active version, without managing its space."""
        has_source = self.role != "connection" or type not in ("resources", "tools")
        askable = (each for each, _ in self.connection.askable().values())
        return has_source and item in (*self.connection.served(type).values(), *askable)

    def lists(self, type, space, item):
        """Whether the admin API shows it this item."""
        served = self.connection.served(type).values()
        return self.manages(space) or item in served
