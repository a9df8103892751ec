"""The records that say who is calling, and what they may do."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from apistash.models.base import Model
from apistash.models.kinds import Capability, ContentType
from apistash.models.records.base import Record, Tenant
from apistash.models.space import Space

Action = Literal["create", "update", "delete"]
# Whom a token was issued to. "agent" is the command's second token, for hooks.
TokenUse = Literal["", "browser", "command", "agent", "client", "job"]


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
