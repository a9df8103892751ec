"""`apistash explain`."""

from typing import Annotated

import typer

from apistash import Json
from apistash.models.kinds import KINDS
from apistash.operations import ops
from apistash_cli.commands.operate.call import json_argument
from apistash_cli.commands.options import AccountOption, JsonOption, open_account
from apistash_cli.commands.references import shown
from apistash_cli.system import output, readable


def explain(
    connection: Annotated[str, typer.Argument(help="The Connection's name.")],
    agent: Annotated[
        str | None, typer.Argument(help="An item's name, to explain only that one.")
    ] = None,
    type: Annotated[str, typer.Option(help=f"The type of item: {', '.join(KINDS)}.")] = "agents",
    arguments: Annotated[
        str, typer.Option(metavar="JSON", help="The arguments of the `bootstrap` call to explain.")
    ] = '{"primary_agent": true}',
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the role that a Connection is served, and why anything is hidden from it."""
    found = open_account(account).admin(
        ops.connections.explain(
            connection=connection, name=agent, type=type, arguments=json_argument(arguments)
        )
    )
    if as_json:
        output.print_json(found)
    elif found["blocked"]:
        output.say(f"Every call by '{connection}' is refused. {found['blocked']}")
        for verdict in filter(None, [found["assignment"], *(found["items"] if agent else ())]):
            if verdict["reasons"]:
                _print(verdict, "Besides, ")
    elif agent:
        for verdict in found["items"]:
            _print(verdict)
        if not found["items"] and found["only_what_it_sees"]:
            output.say(f"{agent} was not found, or is not yours to see.")
        elif not found["items"]:
            output.say(f"Nothing among the account's {type} is called {agent}, in any space.")
        assigned = found["assignment"]
        if assigned and assigned not in found["items"] and agent.endswith(assigned["name"]):
            _print(assigned, "Its assignment: ")
    else:
        _print_all(connection, found)


def _print_all(connection: str, found: Json) -> None:
    output.say(f"What bootstrap gives '{connection}'", "bold")
    readable.show(found["bootstrap"])
    output.say("\nAssignment", "bold")
    _print(found["assignment"]) if found["assignment"] else output.say("None.")
    if trials := [verdict for verdict in found["items"] if verdict.get("trial")]:
        output.say("\nTrials that it is in", "bold")
        for verdict in trials:
            _print(verdict)
    if on_request := [verdict for verdict in found["items"] if verdict.get("when_asked")]:
        output.say("\nOnly where it is asked for", "bold")
        for verdict in on_request:
            _print(verdict)
    output.say("\nHidden from it", "bold")
    hidden = [verdict for verdict in found["items"] if verdict["reasons"]]
    for verdict in hidden:
        _print(verdict)
    if not hidden:
        output.say("Nothing.")
    elif found["more_items"] and len(hidden) == len(found["items"]):
        output.say(f"... and {found['more_items']:,} more, hidden or not. Name one to explain it.")
    for warning in found["warnings"]:
        output.warn(warning)


def _print(verdict: Json, lead: str = "") -> None:
    if verdict["reasons"]:
        output.say(
            f"{lead}{shown(verdict)} is unavailable. {' '.join(verdict['reasons'])}", "yellow"
        )
    else:
        told = f"{lead}{shown(verdict)} is visible as {verdict['visible_as']}."
        if why := verdict.get("when_asked"):
            told += f" {why}"
        if trial := verdict.get("trial"):
            told += f" This Connection is in a trial, and gets the proposed version {trial}."
        output.say(told, "green")
