"""`apistash review`: which spaces have review."""

from typing import Annotated

import typer

from apistash import Json
from apistash.operations import ops
from apistash_cli.commands.options import Account, AccountOption, JsonOption, group, open_account
from apistash_cli.remote.in_browser import send_in_person
from apistash_cli.system import output

review = group("Which spaces need a second person's approval for every change.")

Space = Annotated[str, typer.Argument(help="organization or team:NAME.")]


@review.command("list")
def list_spaces(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """List the spaces that have review."""
    found = open_account(account).admin(ops.review.get())["spaces"]
    rows = ([each["space"], each["approvals"]] for each in found)
    empty = "No space has review. An admin turns it on with `apistash review on SPACE`."
    output.listing(as_json, found, ["space", "approvals"], rows, empty)


@review.command()
def on(
    space: Space,
    approvals: Annotated[int, typer.Option(metavar="N", help="How many a change needs.")] = 1,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make every change in a space a proposal."""
    answer = _set(open_account(account), space, [{"space": space, "approvals": approvals}])
    needs = output.count(approvals, "approval")
    output.report(as_json, answer, f"A change in {space} needs {needs}.")


@review.command()
def off(space: Space, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Let changes in a space go live as they are saved. Open proposals stay open."""
    answer = _set(open_account(account), space, [])
    output.report(as_json, answer, f"{space} has no review: what is saved there goes live at once.")


def _set(at: Account, space: str, specs: list[Json]) -> Json:
    return send_in_person(at.api, ops.review.set(account=at.slug, spaces=specs, only=space))
