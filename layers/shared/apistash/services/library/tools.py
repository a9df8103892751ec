"""`search` and `fetch`, in the shape that ChatGPT's connectors expect."""

from typing import Annotated, Any
from urllib.parse import urlencode

from pydantic import Field

from apistash.access.rules import Caller
from apistash.models.base import Input, Result
from apistash.models.definitions.folder import files_of
from apistash.models.fields import characters
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.declaration import Tool
from apistash.services.library.models import Query
from apistash.services.library.reading import read
from apistash.services.library.search import askable, best_first
from apistash.services.log_notes import note_load

MOST_RESULTS = 10
SHOWN_CHARACTERS = 500


class SearchArguments(Input):
    query: Query


class Found(Result):
    id: str
    title: str
    text: str
    url: str


class SearchResult(Result):
    results: list[Found]


class FetchArguments(Input):
    id: Annotated[str, characters(1_400)]


class Fetched(Found):
    metadata: dict[str, Any] = Field(description="`files` has the IDs of a skill's files.")


def search(call: Call, arguments: SearchArguments) -> SearchResult:
    caller, heads = askable(call)
    best = best_first(call.store, heads, arguments.query)[:MOST_RESULTS]
    call.notes["results"] = len(best)
    found = (Found(**_named(call, caller, h), text=h.description[:SHOWN_CHARACTERS]) for h in best)
    return SearchResult(results=list(found))


def fetch(call: Call, arguments: FetchArguments) -> Fetched:
    item, _, path = arguments.id.partition("#")
    type, _, name = item.partition(":")
    caller, head, definition, text = read(call, type, name, path)
    metadata: dict[str, Any] = {"version": head.active, "description": head.description}
    if not path:
        note_load(call.notes, head)
        if files := [f"{item}#{file.path}" for file in files_of(definition)]:
            metadata["files"] = files
    named = _named(call, caller, head) | {"id": arguments.id}
    return Fetched(**named, text=text, metadata=metadata)


def _named(call: Call, caller: Caller, head: Head) -> dict[str, str]:
    name = head.relative_name
    query = urlencode({"type": head.type, "name": name}, safe="/")
    page = f"{call.origin}/dashboard/accounts/{caller.tenant.slug}/library/entry?{query}"
    return {"id": f"{head.type}:{name}", "title": name, "url": page}


# Both descriptions are in every request that a client sends its model.
SEARCH = Tool(
    name="search",
    title="Search skills, roles and rules",
    description="Find this organization's skills, roles, rules and prompts, when one may cover "
    "the task.",
    arguments=SearchArguments,
    result=SearchResult,
    run=search,
    governed=False,
)
FETCH = Tool(
    name="fetch",
    title="Read a search result",
    description="Read a search result. Add #PATH to its id for a skill's file.",
    arguments=FetchArguments,
    result=Fetched,
    run=fetch,
    governed=False,
    meta={"anthropic/maxResultSizeChars": 500_000},
)
