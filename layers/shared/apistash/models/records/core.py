"""What is stored. A new field needs a default, which is what older records are read with."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator
from pydantic_core import to_json

from apistash.models.base import Model
from apistash.models.kinds import KINDS, Capability, ContentType
from apistash.models.plan import DEFAULT_LIMITS
from apistash.models.space import Space
from apistash.models.upstream import Upstream

Scope = Literal["organization", "personal"]
Action = Literal["create", "update", "delete"]
# Whom a token was issued to. "agent" is the command's second token, for hooks.
TokenUse = Literal["", "browser", "command", "agent", "client", "job"]

CHUNK_BYTES = 350_000
OFFLINE_HOURS = 72
LIST_BUDGET = 24_000
# The settings of an account that each sync is told.
FOR_LAPTOPS = ("offline_hours", "list_budget")
# What a version takes besides its texts: its own record, and its audit entry.
VERSION_BYTES = 1_000
DELETED_ITEMS_STAY = timedelta(days=30)


def new_id() -> str:
    return secrets.token_hex(12)


def now() -> datetime:
    return datetime.now(UTC)


class Record(Model):
    """`revision` is that of the stored item this was read from, and empty for a new record."""

    revision: str = ""

    def discard_at(self) -> datetime | None:
        """When DynamoDB may remove it unasked. That can be days late: expiry is checked in code."""
        return None


class Tenant(Model):
    """What never changes about an account."""

    id: str
    slug: str
    scope: Scope

    @property
    def space(self) -> Space:
        return Space(account=self.id, id=self.id, kind=self.scope)


class Migrating(Record):
    """A record that is not whole if it comes from an earlier format, until it has been migrated."""

    migrated: bool = True


class Migration(Record):
    """Says to which format every account has been migrated, so that a sweep need not look."""

    format: int = 0


class Counted(Migrating):
    """A record with counters, which writes add to without reading them or changing `revision`."""

    counts: dict[str, int] = Field(default={}, exclude=True)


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


class Member(Record):
    space: Space
    # The provider's issuer and subject, to which the first sign-in there binds the member.
    identity: str = ""
    # The provider itself made or adopted this member, by SCIM, and so vouches for the address.
    provisioned: bool = False
    # The claim in which the provider's last token listed their groups. Empty if it had none.
    groups_claim: str = ""
    teams: list[Space] = []
    managed: bool = False
    # Rights, which only a Connection with `member_rights` has.
    maintains: list[Space] = []
    admin: bool = False
    # Each ends all their access, and is undone only by whoever set it: an admin, or the provider.
    suspended: bool = False
    deactivated: bool = False
    # The provider's user as SCIM last sent it, in JSON.
    scim_user: str = ""
    # That user's name and address there, in lower case. They can change, and the member's cannot.
    scim_names: list[str] = []
    # The IDs of the provider's groups that they are in.
    scim_groups: list[str] = []
    # The provider deleted its user. The member stays, deactivated, until an admin removes them.
    scim_deleted: bool = False
    # Their own list of what to sync. Each pattern says whether what it brings may also run.
    use: dict[str, bool] = {}

    @property
    def maintained(self) -> list[Space]:
        """The organization's space counts always, and a team while they are in it."""
        return [each for each in self.maintains if each.kind != "team" or each in self.teams]

    def in_teams(self, teams: list[Space]) -> Self:
        """The member in exactly these teams. They stop maintaining each team that they leave."""
        left = set(self.teams) - set(teams)
        return self.but(teams=teams, maintains=[t for t in self.maintains if t not in left])


class Removed(Record):
    """Says that an admin once removed this address, so that signing in does not add it again."""

    account: str
    user: str


class Grant(Model):
    space: str
    team_id: str | None = None
    types: list[ContentType]
    actions: list[Action]


class Assignment(Model):
    """Points at an Agent's ID. `name` is its name when assigned, to show once it is deleted."""

    id: str
    space: Space
    name: str
    # The hook gives it only where the project names no role.
    default: bool = Field(default=False, exclude_if=lambda default: not default)


class Trust(Model):
    """The OpenID tokens that can be exchanged for a Connection's own."""

    issuer: str
    subject: str
    claims: dict[str, str] = {}


class Connection(Record):
    account: str
    id: str
    name: str
    member: Space | None = None
    teams: list[Space] = []
    capabilities: list[Capability] = []
    tools: list[str] = []
    grants: list[Grant] = []
    assignment: Assignment | None = None
    expires: datetime | None = None
    admin: bool = False
    key_hashes: list[str] = Field(description="The current key, then the one that it replaced.")
    managed: bool = False
    created_at: datetime
    # For a sign-in, its client's name. It then has tokens, and follows the `sign_in` settings.
    client: str = ""
    # It is bound to all its member's teams, whichever those are at the time.
    follow_teams: bool = False
    member_rights: bool = False
    # If there are any, all that it can do is compare these spaces with a workspace file.
    plans: list[Space] = []
    key_made_at: datetime | None = None
    calls_per_minute: int | None = None
    # In place of a member: it ends with this one, and has none of their spaces or rights.
    holder: Space | None = None
    # In place of a key.
    trust: Trust | None = None

    @property
    def ends_with(self) -> Space | None:
        return self.member or self.holder


class Key(Record):
    hash: str
    tenant: Tenant
    connection_id: str
    connection_name: str
    expires: datetime | None = None
    # Set if this is a token and not a key.
    use: TokenUse = ""
    # The ID of that sign-in.
    sign_in: str = ""
    # For a job's token, what admitted it. It works only while its Connection has that same trust.
    trust: Trust | None = None

    def discard_at(self) -> datetime | None:
        return self.expires if self.use else None


class Stop(Record):
    """Says that a Connection went past its `limit` of calls per minute, and is refused for now."""

    connection_id: str
    limit: int
    until: datetime
    # When the last call that led to it was made, in seconds since 1970.
    through: float


class Operator(Record):
    key_hash: str


class Header(Counted):
    """Exists as long as its space does. Counts its content, and holds its indexes' sums."""

    space: Space
    # In an account's own space, copies of its settings: readers never read the account's record.
    offline_hours: int = OFFLINE_HOURS
    list_budget: int = LIST_BUDGET
    sign_in: str = ""


class TextRef(Model):
    digest: str
    size: int

    @classmethod
    def of(cls, text: bytes) -> Self:
        return cls(digest=hashlib.sha256(text).hexdigest()[:32], size=len(text))

    @property
    def chunks(self) -> int:
        return -(-self.size // CHUNK_BYTES)


class Content(Record):
    """What a version holds. A head repeats it for the active version, to spare a read."""

    description: str
    outline: TextRef
    body: TextRef
    # What it takes of its space's own limits while it is active.
    weights: dict[str, int] = {}
    # A person saved or approved it, so what it can run on a laptop may be synced.
    vetted: bool = False
    # The commit that it was taken from. A change that is made here keeps that.
    upstream: Upstream | None = Field(default=None, exclude_if=lambda upstream: upstream is None)

    def content(self) -> dict[str, Any]:
        """These fields, to copy to another record."""
        return {name: getattr(self, name) for name in Content.model_fields if name != "revision"}

    @property
    def digest(self) -> str:
        return self.outline.digest + self.body.digest


class Version(Content):
    item_id: str
    number: int
    author: str
    at: datetime
    note: str = ""
    # The version that was active when it was saved. 0 if there was none, or it is not known.
    based_on: int = 0
    # It needs a person's approval, and has never been served but in a trial.
    held: bool = False
    # The person who saved it, whichever key they used. See `Principal.person`.
    by: str = ""
    # The stems of its text that a search looks at. They are not in the head, which lists read.
    words: str = ""

    @property
    def is_operators_in_format_1(self) -> bool:
        """Format 1 has no `by` or `vetted`. Only its operator's versions are surely no model's."""
        return not self.by and self.author == "operator"


class File(Record):
    """Says that a file of an item is stored whole. Its versions name it by `sha256`."""

    item_id: str
    sha256: str
    size: int


class Upload(Record):
    """An item's files that are stored, but in no version yet.

    Staging, saving and sweeping files each rewrite or check this record, so only one wins a race.
    """

    account: str
    # The item's ID or, before it exists, its space's ID and its name.
    target: str
    item_id: str
    staged: dict[str, int] = {}
    at: datetime
    # The person who last staged a file. See `Principal.person`.
    by: str = ""


class Trial(Content):
    """A proposal's version, which some callers are served in place of the active one."""

    thread: str
    # Of its proposal. Format 2 does not say, and the first revision's ID leads to any later one.
    revisions: int = 1
    number: int
    # Those who are trying it on themselves, each name by its `Principal.person`.
    people: dict[str, str] = {}
    teams: list[Space] = []
    percent: int = 0


class Head(Content, Migrating):
    """The small mutable part of an item of content, with the texts of its active version."""

    # An alias is the name under which a field is stored, logged and shown in the API.
    model_config = ConfigDict(serialize_by_alias=True)

    id: str
    type: ContentType
    space: Space
    name: str
    exposed: bool
    active: int
    latest: int
    updated_at: datetime
    # It is synced only where a project or a person asks for it.
    optional: bool = False
    # Anybody in the organization may find it, and ask for its active version.
    library: bool = False
    managed: bool = False
    # In place of `managed`: its space's own workspace file lists it, and not the account's.
    in_space_file: bool = False
    # The digest of the definition that a workspace file last gave it.
    applied: str = ""
    # The file that it came from, and the name and the digest that any file last gave it.
    source: str = ""
    source_name: str = ""
    source_digest: str = ""
    # The actor whose unreviewed save hid this item. Empty once an admin has decided.
    unreviewed_author: str = Field(default="", alias="awaiting")
    # The bytes that all its versions take. 0 in format 1, until the migration counts them.
    stored: int = 0
    # In format 2, the version that an agent saved for approval. Migrating makes it a proposal.
    left_waiting: int = Field(default=0, alias="waiting")
    # It is unexposed, but not by an admin's decision, so whoever manages its space may expose it.
    open_to_expose: bool = False
    # Its open proposals' threads, each with the person who began it.
    proposals: dict[str, str] = {}
    trials: list[Trial] = []
    # Versions below this were live only in a space that it has since left.
    first_live: int = 0

    @property
    def is_draft(self) -> bool:
        """It is only proposed, and has no active version. Few reads ask for drafts."""
        return self.active == 0

    @property
    def is_lent(self) -> bool:
        """Whether people outside its team may have it. All have the organization's anyway."""
        return self.library and self.exposed and self.space.kind == "team"

    @property
    def relative_name(self) -> str:
        """Its name as callers write it."""
        return self.name if KINDS[self.type].by_path else self.space.prefix + self.name

    def usage(self) -> dict[str, int]:
        named = usage_of(self.type, self.space, self.name, self.description)
        named |= {"proposals": len(self.proposals)} if self.proposals else {}
        return named | self.weights | {"stored_bytes": self.stored}


def usage_of(type: ContentType, space: Space, name: str, description: str) -> dict[str, int]:
    """What an item takes of the plan. Unexposed Agents count, so that exposing never fails."""
    if not KINDS[type].role:
        return {type: 1}
    # Over MCP the catalog is also sent as JSON inside JSON, where these are escaped once more.
    escaped = sum(map(description.count, '"\\\n\r\t\b\f'))
    return {type: 1, "catalog_bytes": len(to_json(space.entry(name, description))) + escaped}


class Pointer(Record):
    """Finds an item by its ID, whatever it is called now."""

    id: str
    type: ContentType
    space: Space
    name: str


class Secret(Record):
    """Says that a secret is set, and for which host. Its value is in the vault, under `id`."""

    account: str
    name: str
    id: str
    host: str
    set_at: datetime


class Deletion(Model):
    """Who deleted something, and when."""

    at: datetime
    deleted_by: str


class DeletedItem(Record, Deletion):
    """An item that can still be brought back. Its versions and files stay where they were."""

    # Of this deletion, and not of the item: a member sees it in a cursor.
    id: str
    head: Head

    @classmethod
    def of(cls, head: Head, deletion: Deletion) -> Self:
        """Its proposals are closed with it, so it comes back without them."""
        bare = head.but(revision="", proposals={}, trials=[], left_waiting=0)
        return cls(id=new_id(), head=bare, **dict(deletion))

    @property
    def until(self) -> datetime:
        return self.at + DELETED_ITEMS_STAY

    @property
    def expiry(self) -> "Expiry":
        return Expiry(account=self.head.space.account, id=self.id, at=self.at)


class Expiry(Record):
    """Points at a deleted item. All accounts' are in one list, so a sweep reads only those due."""

    account: str
    id: str
    at: datetime


class Trash(Record):
    """Something deleted whose remains have yet to be swept."""

    account: str
    id: str
    kind: Literal["item", "space", "account", "secret", "queue"]
    space: Space | None = None
    # For a secret's value that is being set: it is trash only if that has not finished by then.
    not_before: datetime | None = None
    # For a team's space: its items are not erased, but kept as deleted items.
    kept: Deletion | None = None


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


class Restore(Record):
    """Marks a restore that has begun and not finished. It has no `backup_id` once abandoned."""

    backup_id: str
    format: int = 1
    # The last item whose versions were written. It may have no head yet to find them by.
    open_item: str = ""


class SweepPlace(Record):
    """Where the scheduled sweep goes on: in an account's list of one kind, past one record.

    With every field empty it starts again. No backup holds it, as any place is as good as another.
    """

    account: str = ""
    kind: str = ""
    after: str = ""


class Pass(Record):
    """Stands in for a key in a browser, and is worth nothing once that key is."""

    hash: str
    kind: Literal["link", "session"]
    key_hash: str
    expires: datetime


class Receipt(Record):
    """Says that a form has made its change, and to which page that led."""

    id: str
    at: datetime
    expires: datetime
    location: str
    # Half of what a new key is derived from. The browser's cookie is the other.
    salt: str = ""
