"""`apistash connect`: its flags, and connecting a project or all of a person's."""

import difflib
import os
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from apistash import Json
from apistash.operations import ops
from apistash.services.session.guidance import SETUP_BLOCK
from apistash_cli.clients import registry, setup
from apistash_cli.commands.laptop import connect_output, connect_system, disconnect, set_up
from apistash_cli.commands.laptop.sync import DirOption, UserOption
from apistash_cli.commands.laptop.syncing import accept_role
from apistash_cli.commands.options import (
    AccountOption,
    DryRunOption,
    JsonOption,
    listed,
    only_account,
)
from apistash_cli.commands.references import located
from apistash_cli.laptop import credentials
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.connect import checks, instructions, keys, originals
from apistash_cli.laptop.connect.plan import Plan
from apistash_cli.laptop.credentials import EVERY_CLIENT, Credential
from apistash_cli.laptop.project import KEY_VARIABLE, Project
from apistash_cli.laptop.sync import ask, remove, report
from apistash_cli.laptop.sync.manifest import AGENTS, Manifest
from apistash_cli.remote import logins, mcp_client
from apistash_cli.remote.api import Api
from apistash_cli.remote.oauth.client import SignedInApi
from apistash_cli.system import output, project_file
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import short_id

_FOR_IT, _NEW_KEY = "For IT: a whole machine", "For an admin: a new key for this project"


def connect(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="CLIENT",
            help=f"Also write this client's settings into the project, for cloud sessions and for "
            f"colleagues without apistash. One of {', '.join(registry.PACKAGES)}.",
        ),
    ] = None,
    role: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The role that everybody gets in this project. '' clears it."
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN", help="Sync only what matches, such as 'web/*' or 'skills:pdf'."
        ),
    ] = None,
    folder: DirOption = Path(),
    user: UserOption = False,
    system: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Connect every user of this machine to https://HOST/o/ACCOUNT.",
            rich_help_panel=_FOR_IT,
        ),
    ] = None,
    root: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Write those files under this folder, to ship them.",
            rich_help_panel=_FOR_IT,
        ),
    ] = None,
    platform: Annotated[
        Literal["linux", "macos", "windows"] | None,
        typer.Option("--os", help="The system that those files are for.", rich_help_panel=_FOR_IT),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Make a key that is assigned this role.", rich_help_panel=_NEW_KEY
        ),
    ] = None,
    member: Annotated[
        str | None,
        typer.Option(
            metavar="EMAIL", help="The member whom that key belongs to.", rich_help_panel=_NEW_KEY
        ),
    ] = None,
    shared: Annotated[
        bool,
        typer.Option(
            "--shared",
            help="Keep that key working if you leave the account.",
            rich_help_panel=_NEW_KEY,
        ),
    ] = False,
    no_hooks: Annotated[
        bool, typer.Option("--no-hooks", help="Use MCP alone: no hook, and no synced files.")
    ] = False,
    key_variable: Annotated[
        str, typer.Option(metavar="NAME", help="The environment variable that holds the key.")
    ] = KEY_VARIABLE,
    undo: Annotated[
        bool, typer.Option("--remove", help="Disconnect, and delete what was synced.")
    ] = False,
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Connect this project to your account, so that each session starts with its role and rules.

    It writes .apistash.json, which you commit, and adds a hook to each of your coding clients.
    """
    patterns = listed(only)
    _check_names(name, role, patterns or [], key_variable)
    for is_wrong, cause in (
        (
            role and agent,
            "Pass --role, for everybody's own key, or --agent, for a new key; not both.",
        ),
        (shared and (member or not agent), "--shared goes with --agent, and not with --member."),
        ((root or platform) and system is None, "--root and --os go with --system."),
        (
            system is not None and (name or user or agent or member or no_hooks),
            "--system sets up every client, and takes no CLIENT, --user, --agent or --no-hooks.",
        ),
        (
            (no_hooks or key_variable != KEY_VARIABLE) and not name,
            "--no-hooks and --key-variable need a CLIENT.",
        ),
    ):
        if is_wrong:
            raise Failure(cause)
    if system is not None:
        more = {"role": role, "only": patterns}
        return connect_system.run(system, root, platform, None if undo else more, dry_run, as_json)
    had = projects.at(None if user else folder)
    if undo:
        return disconnect.run(had, name, dry_run, as_json)
    if folder == Path() and not (name or user or agent) and (role, patterns) == (None, None):
        had = _enclosing(had, account)
    own: Json = {"hooks": not no_hooks}
    own |= {"key_variable": key_variable} if key_variable != KEY_VARIABLE else {}
    named = {name: own} if name else {each: own for each in registry.PACKAGES if user}
    project = had._replace(
        role=had.role if role is None else role,
        only=had.only if patterns is None else tuple(patterns),
        clients=had.clients | named,
        every_client=had.every_client or not user,
    )
    assignment = located("agents", agent) if agent else None
    wanted = keys.Wanted(name or "project", assignment, agent, member, shared)
    login = logins.current(account, folder)
    if dry_run:
        slug = account or login.account or had.account or "ACCOUNT"
        project = project._replace(address=f"{login.url}/o/{slug}")
        return connect_output.show_plan(_plan(project, name), project, name, as_json)
    identity = login.api().admin(ops.whoami())
    project = project._replace(address=_address(had, login, identity, account))
    _plan(project, name)  # so that a file that cannot be merged makes no key
    bound = credentials.binding(project, name or EVERY_CLIENT)
    chosen = keys.choose(login, identity, project.address, wanted, bound)
    result, credential = _connect(project, name, login, chosen, role, patterns, as_json)
    if chosen.key and chosen.key != os.environ.get(key_variable):
        result["key"] = chosen.key
    if as_json:
        return output.print_json(result)
    return connect_output.tell(project, name, result, credential, show_key=bool(agent))


def _check_names(name: str | None, role: str | None, only: list[str], key_variable: str) -> None:
    if not re.fullmatch("[A-Z_][A-Z0-9_]*", key_variable):
        raise Failure("--key-variable takes a variable's name, such as APISTASH_KEY.")
    registry.check_name(name)
    if role and not re.fullmatch(r"([a-z0-9_-]+/)?[a-z0-9][a-z0-9._-]*", role):
        raise Failure("--role takes an Agent's name, such as reviewer or web/frontend.")
    project_file.check_patterns([role or "", *only])


def _enclosing(here: Project, account: str | None) -> Project:
    """The project that this folder is in. A new, empty one inside it would hide its role."""
    outer = projects.find(Path())
    if not outer or outer.root in (None, here.root) or account not in (None, outer.account):
        return here
    output.note(f"This folder belongs to the project in {outer.root}.")
    return outer


def _address(had: Project, login: logins.Login, identity: Json, account: str | None) -> str:
    """The account to connect to. Only --account moves a project to another."""
    own = identity.get("account")
    if own and account not in (None, own):
        raise Failure(f"Your login is to '{own}'. Run `apistash login {login.url}/o/{account}`.")
    earlier = had.account if had.url == login.url else ""
    address = f"{login.url}/o/{(slug := own or account or earlier or only_account(login.api()))}"
    if had.root and had.address not in ("", address) and not account:
        raise Failure(
            f"This project belongs to {had.address}. Run `apistash login {had.address}`, or pass "
            f"--account {slug} to move it to {address}."
        )
    if not re.fullmatch(project_file.ADDRESS, address):
        raise Failure(f"{address} is not an address that a project can name.")
    return address


def _plan(project: Project, name: str | None) -> Plan:
    plan, had = Plan(), projects.at(None)
    everywhere = had if project.root else project
    block = instructions.with_role(SETUP_BLOCK, project.role)
    for client in [setup.of(name)] if name else set_up.installed_clients(everywhere):
        hooks = project.hooks(client.name)
        if name and project.root:
            plan.committed(client, project, instructions.HOOK_BLOCK if hooks else block)
        if hooks and set_up.takes_hook(everywhere, client.name):
            plan.laptop(client, everywhere, had)
        elif not project.root:
            plan.laptop_without_hook(client, everywhere, block)
    plan.project_file(project, connected=True)
    return plan


def _connect(
    project: Project,
    name: str | None,
    login: logins.Login,
    chosen: keys.Chosen,
    role: str | None,
    patterns: list[str] | None,
    as_json: bool,
) -> tuple[Json, Credential]:
    """Proves that the key works, writes the files, and syncs."""
    api, credential = Api(login.url, chosen.key), Credential(login.url, chosen.key)
    if login.signed_in and not chosen.key:
        api = SignedInApi(login.signed_in, "agent_token")
        credential = credentials.SignIn(login.signed_in)
    identity = api.admin(ops.whoami())
    assigned = mcp_client.call_tool(api, "bootstrap", {"primary_agent": True}, probe=True)["agent"]
    manifest = _checked_manifest(project, credential, role) if role or patterns else None
    edits = _plan(project, name).edits
    result: Json = {"files": connect_output.list_edits(edits, as_json)}
    result |= {"connection": identity["connection"], "address": project.address}
    for edit in edits:
        originals.make(edit)
    bound = {"url": login.url, "account": project.account, "use": chosen.use}
    bound |= {"made_with": short_id(login.key)}
    # A key that was made for the whole project takes the place of those of single clients.
    others = dict.fromkeys(registry.PACKAGES) if chosen.use and not name else {}
    project.choose(**others, **{name or EVERY_CLIENT: bound})
    if role and manifest:
        accept_role(project, manifest)
    if identity["role"] == "admin":
        output.warn("This key administers the account. Give agents one that does not.")
    result |= {"status": assigned["status"], "agent": assigned.get("name"), "clients": []}
    for client in [name] if name else checks.clients_in(project):
        if not project.hooks(client):
            remove.remove(project, client)
        elif name or setup.of(client).is_installed():
            result["clients"].append(
                report.summary(project, client, hooked=True, credential=credential)
            )
    if result["clients"]:
        result["synced"] = result["clients"][0]
        if result["synced"]["role"]:
            result |= {"status": "selected", "agent": result["synced"]["role"]}
    return result, credential


def _checked_manifest(
    project: Project, credential: Credential, role: str | None
) -> Manifest | None:
    """Catches a mistyped role before anything is written."""
    try:
        manifest = report.served_to(credential)
    except (ask.Unreachable, ask.Revoked):
        return None
    agents = [item.name for item in manifest.items if item.type == AGENTS]
    if role and role not in agents:
        near = ", ".join(difflib.get_close_matches(role, agents, n=3, cutoff=0.3)) or "none"
        raise Failure(f"Your key sees no Agent '{role}'. Closest: {near}. Nothing was changed.")
    for pattern in project.only:
        if not any(item.matches((pattern,)) for item in manifest.items):
            output.warn(f"--only '{pattern}' matches nothing that your key sees.")
    return manifest
