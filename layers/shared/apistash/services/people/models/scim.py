"""The admin API's requests and responses for SCIM."""

from datetime import datetime

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import KeyHash
from apistash.services.admin.models import Changed, InAccount


class SetScimToken(InAccount):
    key_hash: KeyHash


class GroupView(Model):
    name: str
    external_id: str
    teams: list[str] = Field(description="Those that `sign_in.groups` maps it to.")


class ScimView(Model):
    token_made: datetime | None = Field(description="Null if there is no token.")
    groups: list[GroupView]


class TeamsSynced(Changed):
    members: int = Field(description="How many members' teams changed.")
    more: bool = Field(description="If true, send it again.")
