"""Asks the server what a plan's changes break, such as a Connection's role."""

from collections.abc import Iterator
from typing import Any

from apistash.operations import AdminRequest, ops
from apistash_cli.files.change import Change
from apistash_cli.files.state import State
from apistash_cli.remote.api import Refused
from apistash_cli.remote.batches import answers

LOSES_ROLE = "loses role"
# The other consequences only repeat the change, or speak of the file that asks for it.
_WORTH_SAYING = (LOSES_ROLE, "loses item", "changes rules", "breaks tool", "ends access")


def add_breaks(now: State, changes: list[Change]) -> None:
    """Gives each change its consequences.

    The server judges a change by itself, so Connections that the plan also mends are left out.
    """
    if now.only_plans or not now.exists:
        return
    connections = (change for change in changes if change.kind == "connection")
    mended = {c.name for c in connections if c.action == "delete" or "assignment" in c.fields}
    asked = [(change, request) for change in changes for request in _questions(change)]
    requests = [
        ops.impact(account=now.slug, operation=each.operation, request=each.fields)
        for _, each in asked
    ]
    for (change, _), answer in zip(asked, answers(now.api, requests), strict=True):
        if isinstance(answer, Refused):
            continue  # it is refused again, with its cause, when it is made
        for each in answer["consequences"]:
            names = [name for name in each["names"] if name not in mended]
            remains = names or each["more"] or not each["names"]
            if each["kind"] in _WORTH_SAYING and remains:
                change.breaks.append(each | {"names": names})


def take_roles(changes: list[Change]) -> list[Change]:
    return [c for c in changes if any(each["kind"] == LOSES_ROLE for each in c.breaks)]


def _questions(change: Change) -> Iterator[AdminRequest[Any]]:
    request, item = change.request, change.item
    if change.rename:
        yield ops.content.rename(**change.rename)
    if item and item.old:
        where = {key: item.old[key] for key in ("type", "space", "name")}
        if item.exposed is False and "exposed" in change.fields:
            yield ops.content.expose(**where, exposed=False)
        elif item.sharing.get("library") is False and "library" in change.fields:
            yield ops.content.set(**where, library=False)
    if request.operation in ("teams/delete", "members/delete"):
        yield request.but(with_content=True)  # which is pruned before it
    elif (change.action == "delete" and change.kind != "connection") or (
        request.operation == "members/put" and "teams" in change.fields
    ):
        yield request
