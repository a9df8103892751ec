"""`apistash connect`."""

import difflib
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from apistash.clients.configs import CLIENTS, KEY_VARIABLE
from apistash_cli.commands.laptop import connect_output
from apistash_cli.commands.laptop.sync import DirOption, UserOption, accept_role, summary
from apistash_cli.commands.options import AccountOption, DryRunOption, JsonOption, listed
from apistash_cli.laptop.connect import keys, originals, wiring
from apistash_cli.laptop.sync import credentials, roles, server, syncing
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.credentials import Credential
from apistash_cli.laptop.sync.disk import short_id
from apistash_cli.laptop.sync.target import Target
from apistash_cli.laptop.sync.updating import remove_all
from apistash_cli.remote import logins, mcp_client
from apistash_cli.remote.api import Api, Json
from apistash_cli.remote.oauth import saved
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def connect(
    name: Annotated[str, typer.Argument(metavar="CLIENT", help=", ".join(CLIENTS))],
    agent: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Make a key for this role. Needs an admin's login."),
    ] = None,
    folder: DirOption = Path(),
    key_variable: Annotated[
        str, typer.Option(metavar="NAME", help="The variable from which the client reads its key.")
    ] = KEY_VARIABLE,
    remove: Annotated[bool, typer.Option("--remove", help="Undo it.")] = False,
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    role: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="This project's role, for everybody. '' clears it."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Sync only such names: 'web/*', 'skills:pdf'."),
    ] = None,
    no_hooks: Annotated[
        bool, typer.Option("--no-hooks", help="Use MCP alone: no hook, and no synced files.")
    ] = False,
    user: UserOption = False,
    member: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="The member whose key --agent makes.")
    ] = None,
) -> None:
    """Set a client up in this project, so that each session starts with its role, then sync."""
    if not re.fullmatch("[A-Z_][A-Z0-9_]*", key_variable):
        raise Failure("--key-variable takes a variable's name, such as APISTASH_KEY.")
    if name not in CLIENTS:
        raise Failure(f"The client must be one of: {', '.join(CLIENTS)}.")
    if role and not re.fullmatch(r"([a-z0-9_-]+/)?[a-z0-9][a-z0-9._-]*", role):
        raise Failure("--role takes an Agent's name, such as reviewer or web/frontend.")
    if not all(
        each.isprintable() and len(each) <= 200 for each in (role or "", *(listed(only) or ()))
    ):
        raise Failure("A name or pattern is one line of up to 200 characters.")
    if role and agent:
        raise Failure("Pass --role, for everybody's own key, or --agent, for a new key; not both.")
    target = Target.of(name, None if user else folder.resolve())
    if remove:
        return _disconnect(target, dry_run, as_json)
    target = target._replace(
        role=target.role if role is None else role,
        only=target.only if only is None else tuple(listed(only) or ()),
        hooks=not no_hooks,
        key_variable=key_variable,
    )
    login = logins.current()
    signed_in = None if agent or member else login.signed_in
    address = saved.issuer_of(signed_in) if signed_in else login.url
    edits = wiring.plan(target, address)  # so that a file that cannot be merged makes no key
    if dry_run:
        return connect_output.show_plan(target, edits, address, as_json)
    chosen = keys.choose(login, name, account, agent, member)
    api, credential = Api(login.url, chosen.key), Credential(login.url, chosen.key)
    if signed_in:
        api, credential = logins.mcp_api(), credentials.SignIn(signed_in)
    identity = api.admin("whoami")
    assigned = mcp_client.call_tool(api, "bootstrap", {"primary_agent": True}, probe=True)["agent"]
    manifest = _checked_manifest(target, credential, role, only)
    if no_hooks:
        block = mcp_client.call_tool(api, "setup", {"client": name})["instruction"]
        edits = wiring.plan(target, address, block)
    report: Json = {
        "files": connect_output.list_edits(edits, as_json),
        "connection": identity["connection"],
    }
    for edit in edits:
        originals.make(edit)
    bound = {"url": login.url, "use": chosen.use, "made_with": short_id(login.key)}
    target.choose(**{name: bound})
    if role and manifest:
        accept_role(target, manifest)
    report |= {"status": assigned["status"], "agent": assigned.get("name")}
    if chosen.key and chosen.key != os.environ.get(key_variable):
        report["key"] = chosen.key
    if identity["role"] == "admin":
        output.warn("This key administers the account. Give agents one that does not.")
    if no_hooks:
        remove_all(Copy.of(target))
    else:
        report["synced"] = summary(target, syncing.sync(target, syncing.BY_HAND, "", credential))
        if report["synced"]["role"]:
            report |= {"status": "selected", "agent": report["synced"]["role"]}
    if as_json:
        return output.print_json(report)
    return connect_output.tell(target, report, credential, show_key=bool(agent))


def _checked_manifest(
    target: Target, credential: Credential, role: str | None, only: list[str] | None
) -> Json | None:
    """Catches a mistyped role before anything is written. An older server cannot say."""
    if not (role or only):
        return None
    try:
        manifest = server.ask(credential, "/v1/sync", {}, time.monotonic() + 30)
    except (server.Unreachable, server.Revoked):
        return None
    agents = [item["name"] for item in manifest["items"] if item["type"] == "agents"]
    if role and role not in agents:
        near = ", ".join(difflib.get_close_matches(role, agents, n=3, cutoff=0.3)) or "none"
        raise Failure(f"Your key sees no Agent '{role}'. Closest: {near}. Nothing was changed.")
    for pattern in target.only:
        if not any(roles.is_wanted(item, (pattern,)) for item in manifest["items"]):
            output.warn(f"--only '{pattern}' matches nothing that your key sees.")
    return manifest


def _disconnect(target: Target, dry_run: bool, as_json: bool) -> None:
    edits, copy = wiring.plan(target, None), Copy.of(target)
    report: Json = {
        "files": connect_output.list_edits(edits, as_json),
        "unsynced": sorted(copy.record.get("placed", ())),
    }
    if report["unsynced"] and not as_json:
        output.say(f"delete    what was synced into {connect_output.shown(target.folder)}")
    if not dry_run:
        for notice in remove_all(copy):
            output.warn(notice)
        for edit in edits:
            originals.undo(edit)
            for folder in edit.path.parents:
                if target.root not in folder.parents:
                    break
                with suppress(OSError):
                    folder.rmdir()
        last = not wiring.connected_clients(target.root)
        target.choose(**{target.client: None}, **{"accepted": None} if last else {})
    if as_json:
        output.print_json(report)
