"""`apistash members suspend`, `resume` and `hand-over`."""

from typing import Annotated

import typer

from apistash import Json
from apistash.models.addresses import pasted_address
from apistash.operations import ops
from apistash_cli.commands.confirm import warned
from apistash_cli.commands.options import (
    AccountOption,
    JsonOption,
    MemberArgument,
    YesOption,
    open_account,
)
from apistash_cli.commands.save_options import tell_of_proposals
from apistash_cli.system import output


def suspend(
    user: MemberArgument,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """End all of a member's access at once. What they own stays, and `resume` undoes it."""
    at, user = open_account(account), pasted_address(user)
    request = warned(at, ops.members.suspend(user=user, suspended=True), yes)
    answer = at.admin(request)
    output.report(as_json, answer, f"{user} is suspended. None of their keys or sign-ins work.")


def resume(
    user: MemberArgument, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Give a suspended member their access back."""
    at, user = open_account(account), pasted_address(user)
    answer = at.admin(ops.members.suspend(user=user, suspended=False))
    output.report(as_json, answer, f"{user} is not suspended.")
    if at.admin(ops.members.get(user=user))["deactivated"]:
        output.warn("Your identity provider has deactivated them, so they still have no access.")


def hand_over(
    user: MemberArgument,
    team: Annotated[str, typer.Option("--team", metavar="NAME", help="The team that gets it.")],
    items: Annotated[
        list[str] | None,
        typer.Option("--item", metavar="TYPE/NAME", help="Only this item. It can be repeated."),
    ] = None,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move a member's private content to a team, where it arrives hidden or as proposals."""
    at, user, team = open_account(account), pasted_address(user), team.removeprefix("team:")

    request = warned(at, ops.members.hand_over(user=user, team=team, items=items or None), yes)
    done: Json = {"moved": [], "renamed": {}, "proposals": []}
    more = True
    while more:
        answer = at.admin(request)
        done["moved"] += answer["moved"]
        done["renamed"] |= answer["renamed"]
        done["proposals"] += answer["proposals"]
        for each in answer["moved"]:
            was = "".join(f", which was {old}" for old in answer["renamed"])
            output.note(f"moved {each}{was}: {'proposed' if answer['proposals'] else 'hidden'}")
        more = answer["more"]
    told = f"Handed {output.count(len(done['moved']), 'item')} of {user} to the team {team}."
    if done["moved"] and not done["proposals"]:
        told += f" Serve one to the team with: apistash TYPE expose team:{team}/NAME"
    output.report(as_json, done, told)
    tell_of_proposals(done["proposals"])
