"""Says what an operation would break, as the server sees it, and asks whether to go on."""

import sys
from typing import Any

from apistash import Json
from apistash_cli.commands.options import Account
from apistash_cli.system import output

MAX_NAMED = 20


def confirmed(at: Account, operation: str, yes: bool, /, **request: Any) -> Json:
    """For what destroys something: outside a terminal it needs `yes`.

    Returns the request, tied by ID to the thing that was asked about.
    """
    impact = _told(at, operation, request)
    output.confirm(f"{impact['summary']}?", yes)
    return _tied(request, impact)


def warned(at: Account, operation: str, yes: bool, /, **request: Any) -> Json:
    """Like `confirmed`, for what is usually harmless: a script is told, and goes on.

    A terminal is asked, unless all that would happen can be undone.
    """
    impact = _told(at, operation, request)
    if sys.stdin.isatty() and not all(each.get("undoable") for each in impact["consequences"]):
        output.confirm(f"{impact['summary']}?", yes)
    return _tied(request, impact)


def _told(at: Account, operation: str, request: Json) -> Json:
    impact = at.admin("impact", operation=operation, request=request)
    for each in impact["consequences"]:
        output.note(consequence_in_words(each), "yellow")
    return impact


def consequence_in_words(each: Json) -> str:
    more = len(each["names"][MAX_NAMED:]) + each["more"]
    names = ", ".join(each["names"][:MAX_NAMED])
    if more:
        names += f" and {more:,} more" if names else f"{more:,} in all"
    return f"{each['message']} {names}".strip()


def _tied(request: Json, impact: Json) -> Json:
    return request if impact["id"] is None else request | {"id": impact["id"]}
