"""The admin API's requests and responses for the hosts and secrets that Custom Tools use."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import Matching, Name
from apistash.models.hosts import Host, Hosts
from apistash.services.admin.models import InAccount, Opened, Paged

# A shorter one could not be redacted without mangling replies. Parameter Store refuses '{{'.
SecretValue = Annotated[
    str,
    Matching(
        r"(?!.*\{\{)[!-~][ -~]{6,4094}[!-~]",
        "8 to 4,096 printable ASCII characters on one line, with no '{{'",
    ),
]


class UpdateHosts(InAccount):
    allow: Hosts = []
    remove: Hosts = []


class OneSecret(Opened, InAccount):
    name: Name


class BindSecret(OneSecret):
    host: Host = Field(description="The only host that it is ever sent to.")


class SetSecret(BindSecret):
    value: SecretValue = Field(repr=False)


class SecretView(Model):
    name: str
    id: str = Field(default="", description="It changes with the value.")
    host: str
    set_at: datetime


class Secrets(Paged):
    items: list[SecretView]
