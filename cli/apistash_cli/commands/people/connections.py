"""`apistash connections`."""

from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from apistash import Json
from apistash.operations import ops
from apistash_cli.commands.confirm import confirmed, warned
from apistash_cli.commands.new_key import Issue
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SearchOption,
    SpaceOption,
    YesOption,
    group,
    open_account,
)
from apistash_cli.commands.people.connection_options import Settings, with_settings
from apistash_cli.commands.references import located, shown
from apistash_cli.remote import logins, new_keys
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.text.moments import seconds

connections = group("A Connection is a key, with what it is served and what it may do.")

Name = Annotated[str, typer.Argument(help="The Connection's name.")]


@connections.command("list")
def list_connections(
    search: SearchOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    user: Annotated[str | None, typer.Option(metavar="EMAIL", help="Only this member's.")] = None,
) -> None:
    """List Connections."""
    found = list(open_account(account).pages(ops.connections.list(query=search, user=user)))
    rows = (
        [c["name"], _state(c), c["user"], c["teams"], _assignment(c), c["admin"]] for c in found
    )
    columns = ["connection", "state", "member", "teams", "assignment", "admin"]
    output.listing(
        as_json, found, columns, rows, "No Connections. Add one with `apistash connections create`."
    )


@connections.command()
def show(name: Name, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Show a Connection's settings."""
    within = open_account(account)
    found = within.admin(ops.connections.get(name=name))
    if as_json:
        output.print_json(found)
        return
    grants = [
        f"{g['space']}:{','.join(g['types'])}:{','.join(g['actions'])}" for g in found["grants"]
    ]
    output.fields([("Name", name), ("State", _state(found)), ("Member", found["user"])])
    output.fields([("Ends with", found["holder"])] if found["holder"] else [])
    if trust := found["trust"]:
        claims = [f"{claim}={value}" for claim, value in trust["claims"].items()]
        output.fields(
            [("Trusts", trust["issuer"]), ("Subject", trust["subject"]), ("Claims", claims)]
        )
    output.fields(
        (field.title(), found[field]) for field in ("teams", "capabilities", "tools", "admin")
    )
    output.fields([("Follow teams", found["follow_teams"]), ("Has rights", _rights(found))])
    output.fields([("Only plans", found["plans"])] if "plans" in found else [])
    output.fields([("Grants", "  ".join(grants)), ("Assignment", _assignment(found))])
    output.fields(
        [("Expires", output.when(found["expires"])), ("Created", output.when(found["created_at"]))]
    )
    keys = [("Key made", found["key_made_at"]), ("Old key ends", found["old_key_ends"])]
    output.fields((label, output.when(at)) for label, at in keys if at)
    for use in within.pages(ops.usage.connections(names=[name])):
        output.fields([("Last used", output.when(use["last_used"]))])
        output.fields([("Calls/minute", use["calls_per_minute"] or "no limit")])


@connections.command()
@with_settings
def create(
    name: Name,
    settings: Settings,
    assign: Annotated[
        str | None, typer.Option(metavar="AGENT", help="The role that its sessions start with.")
    ] = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Create a Connection, and show its key. List options can be repeated, or take commas."""
    at, fields = open_account(account), settings.fields()
    if "capabilities" not in fields and fields.get("tools"):
        fields["capabilities"] = ["agents", "tools"]
    if assign:
        fields["assignment"] = located("agents", assign)
    if trust := settings.trust({}):
        at.admin(ops.connections.create(name=name, trust=trust, **fields))
        address = f"{at.api.url}/o/{at.slug}"
        told = f"Created '{name}'. It has no key. In its job, set APISTASH_URL to {address}."
        output.report(as_json, {"name": name}, told)
        _warn_of_surprises(at, name)
        return
    purpose = new_keys.connection_purpose(at.slug, name)
    issue = Issue(at.api.url, purpose, f"The key of '{name}'", as_json, {"name": name})
    if not issue.finish_earlier_run():
        issue.run(lambda hash: at.admin(ops.connections.create(name=name, key_hash=hash, **fields)))
    _warn_of_surprises(at, name)


@connections.command()
@with_settings
def update(
    name: Name,
    settings: Settings,
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace the settings that are given; the others stay. An empty value ("") clears one."""
    at, fields = open_account(account), settings.fields()
    if settings.changes_trust:
        fields["trust"] = settings.trust(at.admin(ops.connections.get(name=name))["trust"] or {})
    request = warned(at, ops.connections.update(name=name).but(**fields), yes)
    answer = at.admin(request)
    output.report(
        as_json, answer, f"Updated '{name}'." if answer["changed"] else "Nothing to change."
    )
    _warn_of_surprises(at, name)


@connections.command()
def assign(
    name: Name,
    agent: Annotated[
        str | None, typer.Argument(help="The role: name, TEAM/name or user:EMAIL/name.")
    ] = None,
    none: Annotated[bool, typer.Option("--none", help="Remove the assignment.")] = False,
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the role that a Connection's sessions start with."""
    if none == bool(agent):
        raise Failure("Name an Agent, or pass --none.")
    at = open_account(account)
    assignment = located("agents", agent, space) if agent else None
    answer = at.admin(ops.connections.update(name=name).but(assignment=assignment))
    output.report(as_json, answer, f"'{name}' is assigned {agent or 'no Agent'}.")
    _warn_of_surprises(at, name)


@connections.command()
def rotate(
    name: Name,
    overlap: Annotated[
        str, typer.Option(metavar="SPAN", help="How long the old key goes on working, such as 24h.")
    ] = "0",
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a Connection's key. Without --overlap, the old one stops working at once."""
    login, overlap_seconds = logins.current(account), seconds(overlap)
    issue = Issue(
        login.url,
        f"rotation of {account or ''}/{name}, overlapping {overlap_seconds}s",
        f"The new key of '{name}'",
        as_json,
        {"name": name},
        save_login=partial(logins.replace_key, login.key),
    )
    if issue.finish_earlier_run():  # first, since that run may have ended the key in use
        return
    at = open_account(account)
    ask = warned if overlap_seconds else confirmed
    request = ask(at, ops.connections.rotate(name=name, overlap_seconds=overlap_seconds), yes)
    issue.run(
        lambda hash: at.admin(request.but(key_hash=hash)),
        replaces_login=at.api.admin(ops.whoami())["connection"] == name,
    )


@connections.command()
def revoke(
    name: Name, yes: YesOption = False, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Delete a Connection. Its keys stop working at once."""
    at = open_account(account)
    request = confirmed(at, ops.connections.revoke(name=name), yes)
    output.report(as_json, at.admin(request), f"Revoked '{name}'.")


def _warn_of_surprises(at: Account, name: str) -> None:
    # The change is made. An admin who has just given up its own rights gets no advice.
    with suppress(Failure):
        found = at.admin(ops.connections.explain(connection=name, with_items=False))
        for warning in [found["blocked"], *found["warnings"]]:
            if warning:
                output.warn(warning)
        if found["assignment"] and (reasons := found["assignment"]["reasons"]):
            output.warn(f"'{name}' cannot see its assignment. {' '.join(reasons)}")


def _rights(connection: Json) -> str | None:
    return f"those of {connection['user']}" if connection["member_rights"] else None


def _state(connection: Json) -> str:
    return str(connection["state"]).replace("_", " ")


def _assignment(connection: Json) -> str | None:
    if (assignment := connection["assignment"]) is None:
        return None
    if not connection["assignment_problems"]:
        return shown(assignment)
    problem = "deleted" if connection["assignment_deleted"] else "unavailable"
    return f"{shown(assignment)} ({problem})"
