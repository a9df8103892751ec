"""The files of what a session's lists have no room for. No client loads them by itself."""

from collections.abc import Iterable
from pathlib import Path

from apistash import Json
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.laptop.sync.manifest import Item
from apistash_cli.laptop.sync.texts import one_line

_LEAD = (
    "Read and follow a skill's or a Rule's file once it applies. To delegate to an Agent, tell a "
    "general subagent to read and follow its file."
)


def agent_path(local: str) -> str:
    return f"{LIBRARY}/unlisted/{local}.md"


def index(folder: Path, entries: Iterable[tuple[Item, Json, str]]) -> str:
    """A line for each item, given its definition and its file, for a model to grep."""
    lines = (
        f"- {item.id}: {one_line(about(definition))} ({(folder / path).as_posix()})"
        for item, definition, path in entries
    )
    return "\n".join([_LEAD, "", *lines, ""])


def about(definition: Json) -> str:
    return " ".join(filter(None, map(definition.get, ("description", "load_when"))))
