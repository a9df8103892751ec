"""The `apistash sign-in` commands for SCIM."""

from typing import Annotated

import typer

from apistash.operations import ops
from apistash_cli.commands.new_key import Issue
from apistash_cli.commands.options import AccountOption, JsonOption, YesOption, open_account
from apistash_cli.files.workspace import group_teams
from apistash_cli.system import output


def token(
    end: Annotated[bool, typer.Option("--end", help="End the token, and make no other.")] = False,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make the token with which your identity provider updates members. It ends any other."""
    at = open_account(account)
    url = f"{at.api.url}/o/{at.slug}/scim/v2"
    issue = Issue(at.api.url, f"scim {at.slug}", f"The SCIM token for {url}", as_json, {"url": url})
    if not end and issue.finish_earlier_run():
        return
    if made := at.admin(ops.scim.get())["token_made"]:
        output.confirm(
            f"End the SCIM token made {output.when(made)}? "
            "Until the provider has a new one, it cannot shut out leavers.",
            yes,
        )
    if end:
        answer = at.admin(ops.scim.end_token())
        output.report(as_json, answer, "Ended." if answer["changed"] else "There is no token.")
    else:
        issue.run(lambda hash: at.admin(ops.scim.set_token(key_hash=hash)))


def groups(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """List the groups that the provider has sent by SCIM, each with its team."""
    found = open_account(account).admin(ops.scim.get())["groups"]
    rows = ([each["name"], each["external_id"], ", ".join(each["teams"])] for each in found)
    output.listing(as_json, found, ["group", "id", "team"], rows, "The provider has sent none.")


def sync_teams(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Give each team exactly the members of its SCIM groups. `apply` does this too."""
    at = open_account(account)
    moved = group_teams.sync_teams(at.api, at.slug)
    told = f"Changed the teams of {output.count(moved, 'member')}."
    output.report(as_json, {"members": moved}, told)
