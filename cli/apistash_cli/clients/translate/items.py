"""The one way from an item to a client's files, for `sync` and `export` alike."""

from collections.abc import Callable

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.formats import WRITTEN_FOR, Formats, Item, Written
from apistash_cli.clients.translate import agents, prompts, rules, skills

_WRITERS: dict[str, Callable[[Formats, Item], Written]] = {
    "agents": agents.write,
    "rules": rules.write,
    "skills": skills.write,
    "prompts": prompts.write,
}


def write(client: Formats, item: Item) -> Written:
    """Writes an item as this client's files. The result depends on the item alone."""
    if item.type == "plugins":
        from apistash_cli.clients.translate import plugins  # late, as most syncs have none

        return plugins.write(client, item)
    if item.type not in _WRITERS:
        return Written({}, lost=(f"{client.title} has no such files, so it is left out",))
    return _WRITERS[item.type](client, item)


def needs_mark(client: Formats, item: Item) -> bool:
    """Whether an item that was read from this client's file must say so, in `written_for`.

    Most need not, since their settings speak for themselves. Those that have a setting which is
    unknown here, or a syntax which means something else in plain Markdown, do.
    """
    marked = with_mark(client, item.definition)
    tries = (client, item), (client, item._replace(place="export")), (formats.default(), item)
    return any(
        write(reader, plain).files != write(reader, plain._replace(definition=marked)).files
        for reader, plain in tries
    )


def with_mark(client: Formats, definition: Json) -> Json:
    settings = definition.get("front_matter", {}) | {WRITTEN_FOR: client.name}
    return definition | {"front_matter": settings}
