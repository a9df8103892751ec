"""The admin API's requests and responses for deleting an item and bringing it back."""

from datetime import datetime

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import SpaceLabel
from apistash.models.kinds import ContentType
from apistash.services.admin.models import Deleted, ListInAccount, Paged
from apistash.services.content.models.items import Reviewable


class DeleteContent(Reviewable):
    managed: bool = Field(default=False, description="It is `apply --prune` that deletes it.")
    purge: bool = Field(default=False, description="Erase it at once, so that it cannot come back.")


class ItemDeleted(Deleted):
    stranded: list[str] = Field(description="The Connections whose assignment is now unavailable.")
    changed: bool = Field(default=True, description="False if this was proposed already.")
    proposal: str | None = Field(default=None, description="If so, nothing has been deleted yet.")


class ListDeleted(ListInAccount):
    type: ContentType | None = Field(default=None, description="By default, every type.")
    space: SpaceLabel | None = Field(default=None, description="By default, every space.")


class DeletedView(Model):
    id: str = Field(description="The item's. It tells apart two that had one name.")
    type: ContentType
    space: str
    name: str
    description: str
    latest_version: int
    deleted_at: datetime
    deleted_by: str
    until: datetime = Field(description="When it is erased.")


class DeletedItems(Paged):
    """The one that was deleted last comes first."""

    items: list[DeletedView]
