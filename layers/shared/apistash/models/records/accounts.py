"""The records of administration: accounts, teams, secrets, the audit log and browsers."""

from datetime import datetime
from typing import Any, Literal

from pydantic import JsonValue, model_validator

from apistash.models.base import Model
from apistash.models.plan import DEFAULT_LIMITS
from apistash.models.records.base import Counted, Record, Tenant
from apistash.models.records.heads import FOR_LAPTOPS, LIST_BUDGET, OFFLINE_HOURS, Header
from apistash.models.space import Space


class Operator(Record):
    key_hash: str


class Review(Model):
    space: Space
    approvals: int


class Account(Counted):
    tenant: Tenant
    # Its plan: how much it may hold.
    limits: dict[str, int]
    # The allow-list: all that its Custom Tools may call.
    hosts: list[str] = []
    # How long a laptop may use its last synced copy while the server cannot be reached.
    offline_hours: int = OFFLINE_HOURS
    # How many characters a session's lists of subagents, skills and Rules may take. 0 for any.
    list_budget: int = LIST_BUDGET
    # The ID of its sign-in settings, if it has any.
    sign_in: str = ""
    # The hash of its SCIM token, if it has one, and when a token was last made or ended.
    scim_hash: str = ""
    scim_at: datetime | None = None

    # The spaces in which every change needs approving.
    review: list[Review] = []

    @model_validator(mode="before")
    @classmethod
    def _with_every_limit(cls, stored: Any) -> Any:
        """Gives a limit that is not stored its default. Formats 1 and 2 store them in two parts."""
        if not isinstance(stored, dict):
            return stored
        limits = dict(DEFAULT_LIMITS)
        for part in ("plan", "more_limits", "limits"):
            limits.update(stored.get(part, {}))
        return stored | {"limits": limits}

    def approvals_in(self, space: Space) -> int:
        """0 if the space has no review."""
        return next((each.approvals for each in self.review if each.space.id == space.id), 0)

    def first_header(self) -> "Header":
        copied = self.model_dump(include={*FOR_LAPTOPS, "sign_in"})
        return Header(space=self.tenant.space, **copied)


class Team(Record):
    space: Space
    managed: bool = False


class Removed(Record):
    """Says that an admin once removed this address, so that signing in does not add it again."""

    account: str
    user: str


class Secret(Record):
    """Says that a secret is set, and for which host. Its value is in the vault, under `id`."""

    account: str
    name: str
    id: str
    host: str
    set_at: datetime


class AuditEntry(Record):
    account: str
    id: str
    at: datetime
    actor: str
    action: str
    target: str
    details: dict[str, JsonValue] = {}
    # The IDs of the target and, for an item, of its space. Format 1 has neither.
    subject: str = ""
    space_id: str = ""
    # The member whose Connection the actor is.
    person: Space | None = None
    # The IDs of the items that were deleted with the target, by TYPE/NAME.
    erased: dict[str, str] = {}


class Pass(Record):
    """Stands in for a key in a browser, and is worth nothing once that key is."""

    hash: str
    kind: Literal["link", "session"]
    key_hash: str
    expires: datetime

    def discard_at(self) -> datetime:
        return self.expires


class Receipt(Record):
    """Says that a form has made its change, and to which page that led."""

    id: str
    at: datetime
    expires: datetime
    location: str
    # Half of what a new key is derived from. The browser's cookie is the other.
    salt: str = ""

    def discard_at(self) -> datetime:
        return self.expires
