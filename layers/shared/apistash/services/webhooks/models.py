"""The admin API's requests and responses for webhooks."""

import re
from datetime import datetime
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from apistash.models.base import Input, Model, invalid
from apistash.models.fields import DISTINCT, Matching, Name, SpaceLabel, entries
from apistash.models.hosts import canonical_host
from apistash.models.records.webhook import Attempt, Format, Topic
from apistash.models.redirects import is_loopback
from apistash.services.admin.models import InAccount, Opened, Paged, Revised

# The spaces' headers must fit one snapshot, beside those of the owner's teams.
MAX_SPACES = 40
USUAL_TOPICS: list[Topic] = ["proposals", "comments", "publishes"]

# What RFC 3986 allows in an address, but for a fragment.
_ADDRESS = re.compile(r"https?://([\w.:-]+)(?:[/?][\w.~:/?@!$&'()*+,;=%\[\]-]*)?", re.ASCII)
_HOSTS: dict[Format, str] = {
    "slack": r"hooks\.slack(-gov)?\.com",
    "teams": r".+\.(api\.powerplatform|logic\.azure|webhook\.office)\.com",
}


def _address(text: str) -> str:
    match = len(text) <= 2048 and _ADDRESS.fullmatch(text)
    if not (match and canonical_host(match[1]) and (text[4] == "s" or is_loopback(text))):
        raise invalid(
            "must be an https address of at most 2,048 characters, with no user, space or '#'"
        )
    return text


Address = Annotated[str, AfterValidator(_address)]
SigningSecret = Annotated[
    str,
    Matching(
        "whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?",
        "whsec_ and then 24 to 64 random bytes in base64",
    ),
]
Topics = Annotated[list[Topic], entries(4), DISTINCT, Field(min_length=1)]
Spaces = Annotated[list[SpaceLabel], entries(MAX_SPACES), DISTINCT]


class Receiver(Input):
    """Where messages go. Whoever gives this becomes the webhook's owner."""

    url: Address = Field(repr=False)
    format: Format | None = Field(default=None, description="Left out, a new host decides.")
    signing_secret: SigningSecret = Field(repr=False)
    server_url: Address = Field(description="Where people reach this server, for links.")

    @model_validator(mode="after")
    def _require_https(self) -> Self:
        if is_loopback(self.url) and not is_loopback(self.server_url):
            raise invalid("must be https; only a local server sends plain HTTP", "url")
        return self

    @property
    def chosen_format(self) -> Format:
        host = urlsplit(self.url).hostname or ""
        known = (format for format, hosts in _HOSTS.items() if re.fullmatch(hosts, host))
        return self.format or next(known, "standard")

    @property
    def shown_host(self) -> str:
        """The host without its first label, in which some services put the secret."""
        host = urlsplit(self.url).hostname or ""
        return re.sub(r"^[^.]+(?=\..+\.[^.]*[a-z][^.]*$)", "*", host)


class CreateWebhook(InAccount):
    name: Name
    receiver: Receiver
    events: Topics = USUAL_TOPICS
    spaces: Spaces = Field(default=[], description="With none, all that you manage.")


class OneWebhook(Opened, InAccount):
    name: Name


class UpdateWebhook(Revised, OneWebhook):
    """What is left out stays as it is."""

    receiver: Receiver | None = None
    events: Topics | None = None
    spaces: Spaces | None = None


class WebhookView(Model):
    name: str
    id: str
    revision: str
    events: list[Topic]
    spaces: list[str] = Field(description="Empty if it is for the whole account.")
    format: Format
    host: str = Field(description="The address itself is never shown.")
    fingerprint: str = Field(description="The start of its signing secret's SHA-256.")
    owner: str
    state: Literal["working", "failing", "paused"]
    problem: str = Field(description="Why it is failing or paused.")
    waiting: int = Field(description="Messages in its queue, counted up to 100.")
    given_up: int = Field(description="Messages that were not accepted within three days.")
    delivered_at: datetime | None
    failing_since: datetime | None
    retry_at: datetime | None
    failures: list[Attempt] = Field(description="The last few, newest first.")
    tests: list[Attempt] = Field(description="The last few, newest first.")


class Webhooks(Paged):
    items: list[WebhookView]


class Testing(Model):
    message: str = Field(description="Look for it in the `tests` of `webhooks/get`.")
