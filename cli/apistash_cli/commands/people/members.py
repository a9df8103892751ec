"""`apistash teams` and `apistash members`."""

from collections import Counter
from typing import Annotated, Any

import typer

from apistash import Json
from apistash.models.addresses import pasted_address
from apistash.operations import AdminRequest, ops
from apistash_cli.commands.confirm import confirmed, warned
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    MemberArgument,
    SearchOption,
    YesOption,
    group,
    listed,
    open_account,
)
from apistash_cli.commands.people import leavers
from apistash_cli.remote.api import Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

teams = group("An organization's teams.")
members = group("An organization's people.")

Team = Annotated[str, typer.Argument(help="The team's name.")]
TeamsOption = Annotated[
    list[str] | None,
    typer.Option("--team", metavar="NAME", help="A team to join. Repeat it for more."),
]
Maintains = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEAM",
        help='A team that they maintain, or organization. Give the whole list, or "" for none.',
    ),
]
WithContent = Annotated[
    bool, typer.Option("--with-content", help="Also delete the content that they own.")
]


@teams.command("list")
def list_teams(
    search: SearchOption = None, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """List teams."""
    at = open_account(account)
    sizes = Counter(team for member in at.pages(ops.members.list()) for team in member["teams"])
    found = [
        each | {"members": sizes[each["name"]]} for each in at.pages(ops.teams.list(query=search))
    ]
    rows = ([each["name"], each["members"]] for each in found)
    output.listing(
        as_json, found, ["team", "members"], rows, "No teams. Add one with `apistash teams create`."
    )


@teams.command("create")
def create_team(name: Team, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Create a team."""
    answer = open_account(account).admin(ops.teams.put(name=name))
    output.report(
        as_json,
        answer,
        f"Created the team {name}." if answer["changed"] else f"{name} exists already.",
    )


@teams.command("delete")
def delete_team(
    name: Team,
    with_content: WithContent = False,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete a team. Access through it ends at once."""
    at = open_account(account)
    answer = _remove(at, ops.teams.delete(name=name, with_content=with_content), yes)
    output.report(as_json, answer, f"Deleted the team {name}.")


@members.command("list")
def list_members(
    search: SearchOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Only this team's.")] = None,
) -> None:
    """List members, with their teams and rights."""
    found = list(open_account(account).pages(ops.members.list(query=search, team=team)))
    rows = ([m["user"], m["teams"], m["maintains"], m["admin"], _state(m)] for m in found)
    output.listing(
        as_json,
        found,
        ["member", "teams", "maintains", "admin", "state"],
        rows,
        "No members. Add one with `apistash members add`.",
    )


def _state(member: Json) -> str:
    return " and ".join(why for why in ("suspended", "deactivated") if member[why]) or "active"


@members.command("add")
def add_member(
    user: MemberArgument,
    team: TeamsOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    maintains: Maintains = None,
) -> None:
    """Add a member, or add a member to more teams."""
    user, led = pasted_address(user), listed(maintains)
    join = listed([*(team or ()), *led] if led else team)
    answer = open_account(account).admin(ops.members.update(user=user, join=join, maintains=led))
    output.report(as_json, answer, f"Added {user}." if answer["changed"] else "Nothing to change.")


@members.command("update")
def update_member(
    user: MemberArgument,
    maintains: Maintains = None,
    admin: Annotated[
        bool | None, typer.Option("--admin/--no-admin", help="Whether they administer the account.")
    ] = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a member's rights. Those that you do not give stay as they are."""
    if maintains is None and admin is None:
        raise Failure("Pass --maintains TEAM, --admin or --no-admin.")
    user, led = pasted_address(user), listed(maintains)
    answer = open_account(account).admin(
        ops.members.update(user=user, join=led, leave=[], maintains=led, admin=admin)
    )
    told = f"Updated {user}." if answer["changed"] else "Nothing to change."
    output.report(as_json, answer, told)


for _command in (leavers.suspend, leavers.resume, leavers.hand_over):
    members.command()(_command)


@members.command("remove")
def remove_member(
    user: MemberArgument,
    team: Annotated[
        list[str] | None,
        typer.Option("--team", metavar="NAME", help="Only from this team. Repeat for more."),
    ] = None,
    with_content: WithContent = False,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a member from the account, which ends their keys at once, or only from some teams."""
    at = open_account(account)
    if team is not None:
        request = warned(at, ops.members.update(user=user, leave=listed(team)), yes)
        answer = at.admin(request)
        done = f"Removed {user} from {', '.join(team)}."
        output.report(as_json, answer, done if answer["changed"] else "Nothing to change.")
        return
    answer = _remove(at, ops.members.delete(user=user, with_content=with_content), yes)
    output.report(as_json, answer, f"Removed {user}. Their keys no longer work.")


def _remove(at: Account, request: AdminRequest[Any], yes: bool) -> Json:
    try:
        return at.api.sweep_after(at.admin(confirmed(at, request, yes)))
    except Refused as refused:
        if refused.code == "not_empty":
            told = f"{refused} Pass --with-content to delete that too."
            if user := request.fields.get("user"):
                told += (
                    f"\nTo keep it: apistash members hand-over {user} --team TEAM"
                    f"\nTo end their access meanwhile: apistash members suspend {user}"
                )
            raise Failure(told) from None
        raise
