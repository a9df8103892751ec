"""Says what an operation would break, as the server sees it, and asks whether to go on."""

import sys
from typing import Any

from apistash import Json
from apistash.operations import AdminRequest, Answer, ops
from apistash_cli.commands.options import Account
from apistash_cli.system import output

MAX_NAMED = 20


def confirmed(at: Account, request: AdminRequest[Answer], yes: bool) -> AdminRequest[Answer]:
    """Says what a destructive request would do, and asks. Outside a terminal it needs `yes`.

    Returns the request with its target's ID, so that it cannot hit a newer thing of that name.
    """
    impact = _told(at, request)
    output.confirm(f"{impact['summary']}?", yes)
    return _tied(request, impact)


def warned(at: Account, request: AdminRequest[Answer], yes: bool) -> AdminRequest[Answer]:
    """Like `confirmed`, for a request that is usually harmless.

    A script is warned, and goes on. A person is asked, unless every consequence can be undone.
    """
    impact = _told(at, request)
    if sys.stdin.isatty() and not all(each.get("undoable") for each in impact["consequences"]):
        output.confirm(f"{impact['summary']}?", yes)
    return _tied(request, impact)


def _told(at: Account, request: AdminRequest[Any]) -> Json:
    impact = at.admin(ops.impact(operation=request.operation, request=request.fields))
    for each in impact["consequences"]:
        output.note(consequence_in_words(each), "yellow")
    return impact


def consequence_in_words(each: Json) -> str:
    more = len(each["names"][MAX_NAMED:]) + each["more"]
    names = ", ".join(each["names"][:MAX_NAMED])
    if more:
        names += f" and {more:,} more" if names else f"{more:,} in all"
    return f"{each['message']} {names}".strip()


def _tied(request: AdminRequest[Answer], impact: Json) -> AdminRequest[Answer]:
    return request if impact["id"] is None else request.but(id=impact["id"])
