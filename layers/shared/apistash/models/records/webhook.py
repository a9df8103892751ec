"""A webhook as it is stored, and the queue of what it has yet to send."""

from datetime import datetime, timedelta
from typing import Literal

from apistash.models.base import Model
from apistash.models.records.accounts import AuditEntry
from apistash.models.records.base import Record, Tenant
from apistash.models.space import Space

Format = Literal["standard", "slack", "teams"]
Topic = Literal["proposals", "comments", "publishes", "audit"]

# The audit log's action for a test. Its entry is the test's message.
TEST = "webhook.test"
MESSAGES_STAY = timedelta(days=3)


class Owner(Model):
    """Whoever gave a webhook its address.

    That is a signed-in member, a member's key, an admin key or, with no field set, the operator.
    """

    member: Space | None = None
    connection_id: str = ""
    connection_name: str = ""

    @property
    def label(self) -> str:
        key = self.connection_name
        if self.member:
            return f"{self.member.name} (key {key})" if key else self.member.name
        return f"the key {key}" if key else "the operator"


class Webhook(Record):
    tenant: Tenant
    id: str
    name: str
    topics: list[Topic]
    # With none, it is for the whole account.
    spaces: list[Space]
    owner: Owner
    # An admin gave its address, so its teams' maintainers have no say in it.
    by_admin: bool
    format: Format
    # As much of the address as is safe to show.
    host: str
    # Where the links in its messages lead.
    server_url: str
    # The ID in the vault of its address and its signing secret. Empty after a restore.
    secret_id: str
    # Tells one signing secret from another.
    fingerprint: str
    # Nothing that happened earlier is sent, so neither is a restored log.
    since: datetime


class Message(Record):
    """An audit entry that one receiver has yet to accept."""

    webhook_id: str
    entry: AuditEntry
    # The entry's details were too large, and are left out.
    truncated: bool = False
    # Its place in the queue. A message that the receiver refuses moves back, so it blocks no other.
    send_at: datetime
    refusals: int = 0

    @staticmethod
    def id_of(entry: AuditEntry) -> str:
        return f"msg_{entry.id}"

    @property
    def id(self) -> str:
        return self.id_of(self.entry)

    @property
    def is_test(self) -> bool:
        return self.entry.action == TEST and self.entry.subject == self.webhook_id

    @property
    def expires(self) -> datetime:
        return self.entry.at + MESSAGES_STAY

    def discard_at(self) -> datetime:
        return self.expires + 2 * MESSAGES_STAY  # late, so that it is counted as given up first


class Attempt(Model):
    message: str
    type: str
    at: datetime
    # Empty if the receiver accepted it.
    problem: str = ""


class Outbox(Record):
    """How a webhook's sending has gone, and which invocation is at it now."""

    webhook_id: str
    # The address that `tries`, `retry_at` and `failing_since` are about.
    secret_id: str = ""
    holder: str = ""
    held_until: datetime | None = None
    # How many times in a row the receiver could not be reached, or failed.
    tries: int = 0
    retry_at: datetime | None = None
    failing_since: datetime | None = None
    delivered_at: datetime | None = None
    given_up: int = 0
    # The last few of each, newest first.
    failures: list[Attempt] = []
    tests: list[Attempt] = []

    def recovered(self) -> "Outbox":
        return self.but(tries=0, retry_at=None, failing_since=None)

    def of(self, webhook: Webhook) -> "Outbox":
        """A new address starts with no back-off."""
        if self.secret_id == webhook.secret_id:
            return self
        return self.recovered().but(secret_id=webhook.secret_id)


class Due(Record):
    """Says when a queue next needs a look. All accounts' are in one list, which a schedule reads.

    Queueing a message rewrites it, so a sender cannot take it away without having seen that one.
    """

    tenant: Tenant
    webhook_id: str
    name: str
    at: datetime
