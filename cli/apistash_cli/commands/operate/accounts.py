"""`apistash accounts`, `audit` and `sweep`."""

import json
from itertools import islice
from typing import Annotated

import typer

from apistash.models.kinds import KINDS
from apistash.models.plan import PER_SPACE
from apistash.operations import ops
from apistash_cli.commands.confirm import confirmed, warned
from apistash_cli.commands.options import AccountOption, JsonOption, YesOption, group, open_account
from apistash_cli.commands.references import located
from apistash_cli.remote import logins
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.text.moments import moment

accounts = group("Accounts, one for each company or person, and their limits.")

Slug = Annotated[str, typer.Argument(help="The account's name.")]


@accounts.command("list")
def list_accounts(as_json: JsonOption = False) -> None:
    """List the accounts that the key administers."""
    found = list(logins.api().pages(ops.accounts.list()))
    counted = ["agents", "teams", "members", "connections"]
    rows = (
        [each["account"], each["scope"], *(each["usage"][what] for what in counted)]
        for each in found
    )
    output.listing(
        as_json,
        found,
        ["account", "scope", *counted],
        rows,
        "No accounts. Add one with `apistash accounts create`.",
    )


@accounts.command()
def create(
    slug: Slug,
    personal: Annotated[
        bool, typer.Option("--personal", help="For one person: no teams or members.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Create an account (operator only)."""
    answer = logins.api().admin(
        ops.accounts.put(account=slug, scope="personal" if personal else "organization")
    )
    output.report(
        as_json, answer, f"Created {slug}." if answer["changed"] else f"{slug} exists already."
    )


@accounts.command()
def show(
    slug: Annotated[str | None, typer.Argument(help="By default, the key's only account.")] = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show an account's limits, and how much of each is used."""
    found = open_account(slug or account).admin(ops.accounts.get())
    rows = (
        [
            what,
            None if what in PER_SPACE else f"{found['usage'][what]:,}",
            f"{most:,} in each space" if what in PER_SPACE else f"{most:,}",
        ]
        for what, most in found["limits"].items()
    )
    output.listing(
        as_json, found, [f"{found['account']} ({found['scope']})", "used", "plan"], rows, ""
    )


@accounts.command()
def plan(
    slug: Slug,
    capacities: Annotated[
        list[str], typer.Argument(metavar="WHAT=N...", help="Such as agents=5000.")
    ],
    as_json: JsonOption = False,
    yes: YesOption = False,
) -> None:
    """Change some of an account's limits (operator only)."""
    account = open_account(slug)
    found = account.admin(ops.accounts.get())
    changed = {}
    for each in capacities:
        what, _, most = each.partition("=")
        if not most.isdecimal():
            raise Failure(f"'{each}' must be a name and a whole number, such as agents=5000.")
        changed[what] = int(most)
    request = warned(account, ops.accounts.put(plan=changed, revision=found["revision"]), yes)
    output.report(as_json, account.admin(request), f"Set the plan of {slug}.")


@accounts.command()
def delete(slug: Slug, yes: YesOption = False, as_json: JsonOption = False) -> None:
    """Delete an account and all that it holds (operator only)."""
    account = open_account(slug)
    confirmed(account, ops.accounts.delete(), yes)
    output.report(
        as_json, account.api.sweep_after(account.admin(ops.accounts.delete())), f"Deleted {slug}."
    )


def audit(
    actor: Annotated[
        str | None, typer.Option(help="Who did it: operator, connection:NAME or an e-mail address.")
    ] = None,
    action: Annotated[
        str | None, typer.Option(help="What was done, such as agent.update, or just agent.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="Any part of the name of what was changed.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Such as 7d, 2030-01-31 or 2030-01-31T17:00:00Z."),
    ] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many entries. 0 means all.")] = 0,
    deployment: Annotated[
        bool,
        typer.Option(
            "--deployment",
            help="Show the deployment's log: operator keys, restores and deleted accounts.",
        ),
    ] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    item: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only this item's entries, under any name that it had."),
    ] = None,
    type: Annotated[
        str, typer.Option(help="The type of --item, such as rules, connections, teams or members.")
    ] = "agents",
    user: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="What this member did, with any key.")
    ] = None,
) -> None:
    """Show who changed what, newest first."""
    log = logins.api() if deployment else open_account(account)
    pages = log.pages(
        ops.audit.list(
            actor=actor,
            action=action,
            target=target,
            user=user,
            about=item
            and {"type": type} | (located(type, item) if type in KINDS else {"name": item}),
            since=since and moment(since, ago=True),
        )
    )
    found = list(islice(pages, limit or None))
    rows = (
        [
            output.when(each["at"]),
            each["who"],
            each["action"],
            each["target"],
            " ".join(
                f"{name}={json.dumps(value, ensure_ascii=False)}"
                for name, value in (each["details"] | {"erased": each["erased"]}).items()
                if value or name != "erased"
            ),
        ]
        for each in found
    )
    output.listing(
        as_json, found, ["time", "actor", "action", "target", "details"], rows, "No entries."
    )


def sweep(as_json: JsonOption = False) -> None:
    """Finish removing what an interrupted deletion left behind."""
    output.report(as_json, logins.api().sweep_after({"swept": False}), "Nothing is left behind.")
