"""How an item is named on the command line."""

from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import ContentType
from apistash_cli.system.failure import Failure

Reference = Annotated[
    str, typer.Argument(metavar="NAME", help="Such as reviewer, or web/reviewer for a team's.")
]


def located(type: ContentType, reference: str, space: str | None = None) -> Json:
    """`name`, `TEAM/name` or `SPACE/name` as a request's space and name.

    A Resource's path has slashes of its own, so only a full SPACE can go before it.
    """
    first, slash, rest = reference.partition("/")
    if space or not slash:
        return {"name": reference} | ({"space": space} if space else {})
    if first in ("organization", "personal") or first.startswith(("team:", "user:")):
        return {"space": first, "name": rest}
    if type == "resources":
        return {"name": reference}
    if first == "me":
        raise Failure(f"'me/' depends on who is calling. Write user:EMAIL/{rest}.")
    return {"space": f"team:{first}", "name": rest}


def shown(item: Json) -> str:
    """An item's full name, in a form that `located` can read."""
    return f"{item['space']}/{item['name']}"


def place_of(item: Json) -> Json:
    """The fields by which a request names this item."""
    return {key: item[key] for key in ("type", "space", "name")}


def upstream_in_words(upstream: Json | None) -> str:
    if not upstream:
        return ""
    place = " ".join(filter(None, (upstream["repository"], upstream["path"])))
    return f"{place} at {upstream['commit']}, licence {upstream['license'] or 'unknown'}"
