"""How a sync ended, and the content that a session may use after it."""

from pathlib import Path
from typing import Literal, NamedTuple

from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.layout import Layout
from apistash_cli.laptop.sync.ledger import Ledger, Placed
from apistash_cli.laptop.sync.manifest import AGENTS, PLUGINS, RULES, Item, Manifest, Role
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.refresh import News

# Only the first two come with content.
Status = Literal[
    "current", "offline", "expired", "unreachable", "revoked", "no_login", "wrong_account"
]


class Content(NamedTuple):
    copy: Copy
    # With only what this place gets.
    manifest: Manifest
    place: Place
    ledger: Ledger
    # The other folders that the client loads.
    others: list[Layout]

    @classmethod
    def of(
        cls, copy: Copy, whole: Manifest, place: Place, ledger: Ledger, others: list[Layout]
    ) -> "Content":
        return cls(copy, place.view(whole), place, ledger, others)

    @property
    def role(self) -> Role:
        return self.place.role_in(self.manifest)

    def placed(self, type: str) -> list[tuple[Item, Placed]]:
        pairs = ((i, self.ledger.items.get(i.id)) for i in self.manifest.items if i.type == type)
        return [(item, placed) for item, placed in pairs if placed and item.is_ready]

    def placed_role(self) -> tuple[Item, Placed] | None:
        item = self.manifest.agent(self.role.selected)
        placed = self.ledger.items.get(item.id) if item else None
        return (item, placed) if item and placed else None

    def in_context(self) -> list[Item]:
        """The items whose text the hook gives to every session."""
        role = self.manifest.agent(self.role.selected)
        rules = [item for item, it in self.placed(RULES) if item.is_always_on and not it.is_loaded]
        return [role, *rules] if role else rules

    def called(self, name: str, type: str) -> tuple[Item, Placed] | None:
        """The item that the client knows by this name, unless that is the person's own."""
        # Without files of this login's, the client can only know it from when it started.
        is_blind = self.ledger.login != self.copy.login
        pairs = self.placed(type) if name else ()
        named = ((i, it) for i, it in pairs if name in (it.local, it.called))
        return next(((item, it) for item, it in named if it.is_loaded or is_blind), None)

    def plugin_of(self, part: str) -> Item | None:
        """The Plugin whose skill, command or agent the client knows by this name."""
        found = (i for i, it in self.placed(PLUGINS) if part.startswith(f"{it.local}:"))
        return next(found, None)

    def subagent(self, name: str) -> Item | None:
        return found[0] if (found := self.called(name, AGENTS)) else None


class Outcome(NamedTuple):
    status: Status
    place: Place
    url: str = ""
    content: Content | None = None
    news: News = News()
    # Why the server was not asked, or gave no answer.
    reason: str = ""
    # Whether more time might have been enough.
    is_slow: bool = False
    # For a login by browser, the address at which to sign in again.
    sign_in_at: str = ""
    # If the server gave no answer, the copy's age and the most that is allowed, in seconds.
    age: float = 0
    allowed_age: float = 0
    # What this sync has to say, beyond the ledger's standing `problems`.
    remarks: tuple[str, ...] = ()
    changed: bool = False
    rewritten: tuple[Path, ...] = ()
    # The folder that the session starts in.
    start: Path | None = None
