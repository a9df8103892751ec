"""The requests and answers of the `library/` operations."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from apistash.analysis.ranking import LONGEST_QUERY
from apistash.models.base import Input, Model
from apistash.models.fields import Matching, Slug, characters, entries
from apistash.models.kinds import ContentType
from apistash.models.patterns import LONGEST_PATTERN, MOST_PATTERNS

Query = Annotated[str, characters(LONGEST_QUERY)]
Pattern = Annotated[
    str, Matching(rf"[!-~]{{1,{LONGEST_PATTERN}}}", "a name or a pattern, such as skills:web/*")
]
# "usual" comes without asking, and "added" is on the person's own list.
Standing = Literal["usual", "added", "addable"]


class Asking(Input):
    account: Slug | None = Field(default=None, description="By default, the key's own.")


class ChangeList(Asking):
    add: Annotated[list[Pattern], entries(MOST_PATTERNS)] = []
    remove: Annotated[list[Pattern], entries(MOST_PATTERNS)] = []


class OwnList(Model):
    use: list[str]
    changed: bool


class SearchLibrary(Asking):
    query: Query = Field(default="", description="Left out: all, with what can be added first.")
    type: ContentType | None = None
    owner: Annotated[str, characters(400)] | None = Field(
        default=None, description="As in an entry."
    )
    standing: Standing | None = None
    skip: int = Field(default=0, ge=0, description="How many entries to pass over.")
    limit: int = Field(default=20, ge=1, le=50)


class GetEntry(Asking):
    type: ContentType
    name: Annotated[str, characters(200)] = Field(description="As a search gives it.")
    path: Annotated[str, characters(1024)] = Field(default="", description="One of its files.")


class Entry(Model):
    type: ContentType
    name: str
    description: str
    opening: str = Field(description="The start of its text, to show if it has no description.")
    owner: str = Field(description="Its space, or `me` for the person's own.")
    version: int
    updated_at: datetime
    standing: Standing
    added_by: list[str] = Field(description="The patterns of the person's list that choose it.")
    people: int = Field(description="How many have loaded it or asked for it, in 30 days.")
    tokens_at_start: int
    tokens_on_demand: int
    runs: list[str] = Field(description="What in it can run on a laptop, unless it is usual.")


class Entries(Model):
    items: list[Entry]
    total: int
    types: dict[str, int] = Field(description="How many match in each, whatever `type` is given.")
    owners: dict[str, int] = Field(description="The same for `owner`.")
    standings: dict[str, int] = Field(description="The same for `standing`.")
    unmet: list[str] = Field(description="The patterns of the person's list that choose nothing.")


class EntryDetail(Model):
    entry: Entry
    text: str = Field(description="As the `fetch` tool gives it.")
    files: list[str]
