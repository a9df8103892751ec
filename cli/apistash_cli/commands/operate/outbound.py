"""`apistash hosts` and `apistash secrets`: what Custom Tools may use."""

from typing import Annotated

import typer

from apistash.operations import ops
from apistash_cli.commands.confirm import confirmed, warned
from apistash_cli.commands.options import (
    AccountOption,
    JsonOption,
    YesOption,
    group,
    hidden_input,
    open_account,
)
from apistash_cli.system import output

hosts = group("The hosts that Custom Tools may call.")
secrets = group("The credentials that Custom Tools send. None can be read back.")

Hosts = Annotated[list[str], typer.Argument(metavar="HOST", help="Such as api.example.com.")]
Name = Annotated[str, typer.Argument(help="The name that a tool uses in {{secret:NAME}}.")]


@hosts.command("list")
def list_hosts(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """List the allowed hosts."""
    found = open_account(account).admin(ops.accounts.get())["hosts"]
    empty = "No host is allowed. Add one with `apistash hosts allow`."
    output.listing(as_json, found, ["host"], ([host] for host in found), empty)


@hosts.command()
def allow(names: Hosts, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Let Custom Tools call these hosts."""
    answer = open_account(account).admin(ops.hosts.update(allow=names))
    output.report(as_json, answer, "Allowed." if answer["changed"] else "Nothing to change.")


@hosts.command()
def remove(
    names: Hosts, account: AccountOption = None, as_json: JsonOption = False, yes: YesOption = False
) -> None:
    """Stop Custom Tools from calling these hosts."""
    at = open_account(account)
    answer = at.admin(warned(at, ops.hosts.update(remove=names), yes))
    output.report(as_json, answer, "Removed." if answer["changed"] else "Nothing to change.")


@secrets.command("list")
def list_secrets(account: AccountOption = None, as_json: JsonOption = False) -> None:
    """List secrets, and the host of each."""
    found = list(open_account(account).pages(ops.secrets.list()))
    rows = ([each["name"], each["host"], output.when(each["set_at"])] for each in found)
    empty = "No secrets. Add one with `apistash secrets set`."
    output.listing(as_json, found, ["secret", "host", "set"], rows, empty)


@secrets.command("set")
def set_secret(
    name: Name,
    host: Annotated[str, typer.Option(help="The only host that it is ever sent to.")],
    account: AccountOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    """Set or replace a secret. Its value is asked for, or read from standard input."""
    at = open_account(account)
    warned(at, ops.secrets.set(name=name, host=host), yes)
    answer = at.admin(ops.secrets.set(name=name, host=host, value=hidden_input("Value")))
    output.report(as_json, answer, f"Set '{name}' for {host}.")


@secrets.command()
def delete(
    name: Name, yes: YesOption = False, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Delete a secret. The tools that use it stop working."""
    at = open_account(account)
    request = confirmed(at, ops.secrets.delete(name=name), yes)
    answer = at.api.sweep_after(at.admin(request))
    output.report(as_json, answer, f"Deleted '{name}'.")
