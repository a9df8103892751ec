"""All that a login is served or may ask for, and which role and Rules a session gets. Pure."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from apistash import Json
from apistash.models.patterns import Patterns, fits

# The types that this release can install.
TYPES: Final = ("agents", "rules", "skills", "prompts", "plugins")
AGENTS, RULES, SKILLS, PROMPTS, PLUGINS = TYPES
# The fields of a definition that decide where an item goes.
FACTS = ("globs", "load_when", "agents", "folder")
OPTIONAL, BORROWED = "optional", "library"


class Item(NamedTuple):
    type: str
    name: str
    version: int
    # Changes whenever its definition does.
    stamp: str
    # Its FACTS, and its size in a list as `listed`. None until all of it is downloaded.
    facts: Json | None = None
    # If this version is served in a trial, its proposal's ID.
    trial: str = ""
    # OPTIONAL or BORROWED, if it is synced only where it is asked for.
    when_asked: str = ""
    # These two are set only in one place's view of the manifest. See asking.py.
    is_asked: bool = False
    is_disarmed: bool = False

    @property
    def id(self) -> str:
        return f"{self.type}:{self.name}"

    @property
    def is_ready(self) -> bool:
        return self.facts is not None

    def fact(self, name: str) -> Any:
        return self.facts.get(name) if self.facts else None

    @property
    def is_always_on(self) -> bool:
        return self.type == RULES and not (self.fact("globs") or self.fact("load_when"))

    def joins(self, role: str) -> bool:
        """Whether a Rule is for a reader with this role, or with none."""
        patterns = self.fact("agents")
        return not patterns or (bool(role) and any(fits(role, each) for each in patterns))

    def matches(self, only: tuple[str, ...]) -> bool:
        """Whether `--only` lets it through. A pattern can start with a type: `skills:pdf*`."""
        return not only or self.is_asked or bool(Patterns(only).matching(self.type, self.name))


def type_in(id: str) -> str:
    """An item's ID is TYPE:NAME."""
    return id.partition(":")[0]


def name_in(id: str) -> str:
    return id.partition(":")[2]


class Role(NamedTuple):
    # One of `bootstrap`'s, or "project_role_unavailable".
    status: str
    name: str = ""
    # The project's role, if the key's assignment has won over it.
    passed_over: str = ""

    @property
    def selected(self) -> str:
        return self.name if self.status == "selected" else ""


class Asking(NamedTuple):
    # The patterns on the person's own list, and those of them whose items may run.
    use: Sequence[str] = ()
    agreed: Sequence[str] = ()
    # The characters that a session's lists may take. 0 for any number.
    list_budget: int = 0
    # Whether a project's role wins over the assigned one.
    role_is_default: bool = False


class Manifest(NamedTuple):
    # The server's digest of the rest. It is sent back to ask whether anything changed.
    state: str
    account: str
    connection: str
    assigned: Role
    content_workflow: Json | None
    items: list[Item]
    # When the request that it answers was sent.
    asked_at: float
    asking: Asking = Asking()

    @classmethod
    def answered(cls, answer: Json, asked_at: float, earlier: "Manifest | None") -> "Manifest":
        """The server's answer, with what is already known of the items that have not changed."""
        known = {item.stamp: item.facts for item in earlier.items} if earlier else {}
        items = [
            Item(
                *(i["type"], i["name"], i["version"], i["stamp"], known.get(i["stamp"])),
                trial=i.get("proposal", ""),
                when_asked=i.get("when_asked", ""),
            )
            for i in answer["items"]
        ]
        role = Role(answer["role"]["status"], answer["role"].get("name", ""))
        whose = answer["account"], answer["connection"]
        asking = Asking(*(answer["asking"][field] for field in Asking._fields))
        return cls(
            answer["state"], *whose, role, answer["content_workflow"], items, asked_at, asking
        )

    @classmethod
    def parse(cls, stored: Json) -> "Manifest | None":
        try:
            plain = cls(**stored)
            items = [Item(*each) for each in plain.items]
            return plain._replace(
                assigned=Role(*plain.assigned), items=items, asking=Asking(*plain.asking)
            )
        except TypeError:
            return None

    @property
    def ready_count(self) -> int:
        return sum(item.facts is not None for item in self.items)

    def agent(self, name: str) -> Item | None:
        return next((i for i in self.items if i.name == name and i.type == AGENTS), None)

    def role_for(self, wanted: str, accepted: str | None) -> Role:
        """Chooses between the key's assigned role and the one that a project wants.

        The assignment wins, even if it is unavailable, until the person accepts the project's role.
        An assignment that is only a default never wins.
        """
        assigned = self.assigned
        if not wanted or assigned.status == "disabled" or wanted == assigned.name:
            return assigned
        wins = assigned.status != "selection_available" and not self.asking.role_is_default
        if wins and accepted != self.acceptance(wanted):
            return assigned._replace(passed_over=wanted)
        return Role("selected" if self.agent(wanted) else "project_role_unavailable", wanted)

    def acceptance(self, wanted: str) -> str:
        """What is saved when a person accepts a role. Another role or key must be accepted anew."""
        return f"{self.account} {self.connection} {wanted}"

    def essential(self, role: Role) -> list[Item]:
        """What a session cannot start without: the Rules, and its role."""
        agent = self.agent(role.selected) if role.selected else None
        return [item for item in self.items if item.type == RULES] + ([agent] if agent else [])

    def chosen(self, role: Role, only: tuple[str, ...]) -> list[Item]:
        """What a project gets. `--only` never takes away the role, or a Rule that is always on."""
        if not only:
            return self.items
        kept = self.agent(role.selected)
        return [i for i in self.items if i is kept or i.is_always_on or i.matches(only)]
