"""What sign-in stores. A call with a key never loads these."""

from datetime import datetime
from typing import Literal, Self

from apistash.models.base import Model
from apistash.models.kinds import Capability
from apistash.models.records.base import Record
from apistash.models.records.callers import Assignment, Connection, Grant, Member, Trust
from apistash.models.space import Space

# The IDs of the two built-in clients, whose sign-ins have their member's rights.
BROWSER = "browser"
COMMAND = "apistash"
# The name of the provider's client secret, which no Custom Tool's secret can have.
CLIENT_SECRET = "(sign-in)"
USUAL_CAPABILITIES: tuple[Capability, ...] = ("agents", "prompts", "resources")


class SignInRecord(Record):
    account: str


class Role(Model):
    team: Space | None
    agent: Assignment


class RegisteredClient(Model):
    client_id: str
    name: str
    redirect_uris: list[str]


class Settings(SignInRecord):
    """An account's `sign_in`. Each change gets a new `id`, which the account's header repeats."""

    id: str = ""
    issuer: str = ""
    client_id: str = ""
    domains: list[str] = []
    trust_email: bool = False
    # Each group's team, as an index of `teams`, since many groups can share one.
    groups: dict[str, int] = {}
    teams: list[Space] = []
    groups_claim: str = ""
    scopes: list[str] = []
    capabilities: list[Capability] = list(USUAL_CAPABILITIES)
    tools: list[str] = []
    grants: list[Grant] = []
    calls_per_minute: int | None = None
    roles: list[Role] = []
    clients: list[RegisteredClient] = []

    @property
    def provider(self) -> str:
        """What the client secret is bound to, so that it is never sent to another provider."""
        return f"{self.issuer} {self.client_id}"


class Subject(SignInRecord):
    """Finds the member who is bound to a provider's subject, whatever address it now reports."""

    identity: str
    member: Space

    @classmethod
    def of(cls, member: Member) -> Self:
        return cls(account=member.space.account, identity=member.identity, member=member.space)


class Alias(SignInRecord):
    """Finds a member by one of their `scim_names`. It counts only while they have that name."""

    name: str
    member: Space

    @classmethod
    def all_of(cls, member: Member) -> list[Self]:
        space = member.space
        return [cls(account=space.account, name=name, member=space) for name in member.scim_names]


class Trusting(SignInRecord):
    """Repeats a Connection's `trust`, so that a token finds it without listing them all."""

    connection_name: str
    trust: Trust

    @classmethod
    def of(cls, connection: Connection) -> Self | None:
        account, name, trust = connection.account, connection.name, connection.trust
        return cls(account=account, connection_name=name, trust=trust) if trust else None


class Group(Model):
    id: str
    name: str
    external_id: str = ""
    # The request that made it has not added all its members yet.
    unfinished: bool = False


class Groups(SignInRecord):
    """The groups that the provider has sent by SCIM. Each member says which they are in."""

    groups: list[Group] = []


class Spent(Model):
    """A refresh token that was just used. Its successors were derived from it and this salt."""

    hash: str
    salt: str
    at: datetime


class Issued(Model):
    hash: str
    expires: datetime


class Family(Model):
    """One sign-in on one device: a chain of refresh tokens, or a browser's cookie."""

    # The hash of a secret that all its refresh tokens share, so that a reused one is recognized.
    hash: str
    # The provider at which the person signed in. Empty for an invitation.
    issuer: str
    started: datetime
    renewed: datetime
    ends: datetime
    token_hash: str
    device: str = ""
    # The hash of its provider session's key, and that key sealed under the family's secret.
    provider_session: str = ""
    sealed_key: str = ""
    spent: list[Spent] = []
    keys: list[Issued] = []

    @property
    def id(self) -> str:
        return self.hash[:12]


class SignIns(SignInRecord):
    """A member's sign-ins with one client. Their Connection goes with the last of them."""

    connection_name: str
    connection_id: str
    member: Space
    client_id: str
    client_name: str
    families: list[Family]


class ProviderSession(SignInRecord):
    """One visit to the provider, with the refresh token by which it can be asked again."""

    # The hash of the key that opens `sealed_token`. Only the visit's families hold that key.
    hash: str
    provider: str
    identity: str
    sealed_token: str
    # When the provider last confirmed the person, and when it was last asked to.
    answered: datetime
    asked: datetime
    ends: datetime

    def discard_at(self) -> datetime:
        return self.ends


class Consent(Model):
    """What a person allowed, which an authorization code carries to the token endpoint."""

    client_id: str
    client_name: str
    redirect_uri: str
    challenge: str
    issuer: str
    # When the person signed in at that provider.
    signed_in: datetime
    # The key of that visit's provider session, sealed under the code.
    sealed_key: str = ""
    device: str = ""


class Redeemed(Model):
    """The family that a ticket was exchanged for."""

    connection_name: str
    family: str
    at: datetime


class Ticket(SignInRecord):
    """A secret that works once: an invitation or an authorization code."""

    kind: Literal["invitation", "code"]
    hash: str
    member: Space
    made: datetime
    expires: datetime
    consent: Consent | None = None
    redeemed: Redeemed | None = None

    def discard_at(self) -> datetime:
        return self.expires
