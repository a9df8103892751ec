"""The admin API's requests and responses for usage."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import Field

from apistash.models.base import Model
from apistash.models.fields import Matching, Moment, ResourcePath, SpaceLabel
from apistash.models.kinds import ContentType
from apistash.services.admin.models import InAccount, Paged
from apistash.services.content.models.items import OneItem
from apistash.services.people.models.connections import ListConnections


class Since(InAccount):
    since: Moment | None = Field(
        default=None, description="From the start of this day, in UTC. By default, 30 days ago."
    )


class ListUsage(Since):
    type: ContentType | None = None
    space: SpaceLabel | None = Field(default=None, description="By default, every space.")
    name: ResourcePath | None = Field(default=None, description="A bare name, or a path.")
    cursor: Annotated[str, Matching("[0-9]{0,9}", "the last page's next_cursor")] = ""
    limit: int = Field(default=2_500, ge=1, le=2_500)


class GetUsage(Since, OneItem):
    pass


class ListLastUses(ListConnections):
    names: Annotated[list[str], Field(max_length=500)] | None = Field(
        default=None, description="Only these Connections."
    )
    devices: bool = Field(default=False, description="Also give each one's devices.")


class Named(Model):
    type: ContentType
    space: str
    name: str


class ItemUsage(Named):
    loads: int = Field(description="For an Agent, the times that it was given as a role.")
    people: int = Field(description="How many loaded it. A key with no member counts as one.")
    components: dict[str, int] = Field(description="The conditional components that were loaded.")


class Usages(Paged):
    items: list[ItemUsage]


class Period(Model):
    """A day, or in a long span a month."""

    start: date
    loads: int
    on_trial: int = Field(default=0, description="How many of those were of a version on trial.")


class Figures(Model):
    since: date
    counted_since: datetime | None = Field(description="The account's first counted call.")
    by_month: bool
    periods: list[Period]
    loads: int
    people: int
    teams: dict[str, int] = Field(description="A load counts for each of its caller's teams.")
    clients: dict[str, int]


class VersionUsage(Model):
    version: int
    live: bool
    on_trial: bool
    loads: int
    people: int = Field(description="Those whose last load was of this version.")
    who: list[str] = Field(description="Up to 100 of them, for an admin.")


class ItemFigures(Figures):
    item: Named
    last_used: datetime | None
    components: dict[str, int]
    versions: list[VersionUsage]


class Unused(Named):
    tokens: int = Field(description="About what it adds to each session that is offered it.")
    updated_at: datetime


class NearlyAlways(Named):
    component: str
    loads: int
    role_loads: int


class Device(Model):
    """One sign-in, or a key. Only the command and a key ever sync."""

    kind: Literal["command", "browser", "client", "key"]
    sign_in: str | None = Field(description="Its ID, as `sign_ins/list` gives it.")
    device: str = Field(description="Its computer's name or its browser, if known.")
    clients: list[str] = Field(description="The coding clients that it synced for, the last first.")
    version: str | None = Field(description="Of the command, at its last sync.")
    behind: bool = Field(description="That version is older than the server's.")
    last_sync: datetime | None


class LastUse(Model):
    name: str
    label: str = Field(description="Its name or, for a sign-in, its member and client.")
    user: str | None
    created_at: datetime
    last_used: datetime | None
    calls_per_minute: int | None
    stopped_until: datetime | None
    client: str = Field(description="For a sign-in, the name of its client.")
    devices: list[Device] = Field(default=[], description="If they were asked for.")


class LastUses(Paged):
    items: list[LastUse]


class Advice(Model):
    """Always about the last 30 days. Each list holds its first 100."""

    whole_month: bool = Field(description="Whether all 30 were counted. If not, no key is idle.")
    unused: list[Unused]
    unused_count: int
    unused_tokens: int
    uncounted: list[Unused] = Field(description="With no load, but clients use them unreported.")
    uncounted_count: int
    nearly_always: list[NearlyAlways]
    idle_keys: list[LastUse]
    idle_count: int


class Overview(Figures):
    item_count: int
    used_count: int
    most_used: list[ItemUsage]
    stopped: list[LastUse]
    advice: Advice
