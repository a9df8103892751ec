"""Finds what in a client's own settings would keep a session from its content."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from apistash import Json
from apistash_cli.clients import registry, setup
from apistash_cli.clients.settings import Server, Setting, text_in
from apistash_cli.clients.setup import KEY_HEADER, LAPTOP, SYSTEM, Scope, Setup
from apistash_cli.laptop import credentials
from apistash_cli.laptop.connect import server_entry, settings
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.project import KEY_VARIABLE, Project
from apistash_cli.system.state import short_id


def named_in(project: Project) -> list[str]:
    """The clients that were connected by name. A later release may know more of them."""
    return [name for name in registry.PACKAGES if name in project.clients]


def clients_in(project: Project) -> list[str]:
    """The clients that a project names, and the installed ones that are meant to serve it too.

    `connect CLIENT` sets up that client alone, so beside it another counts only if it has a hook.
    """

    def counts(client: Setup) -> bool:
        if client.name in project.clients:
            return project.root is not None or client.is_installed()
        is_meant = not project.clients or has_hook(project, client.name)
        return project.every_client and client.is_installed() and is_meant

    return [client.name for client in setup.every() if counts(client)]


def not_set_up(project: Project, start: Path) -> list[str]:
    """Names the installed clients that `clients_in` leaves out, and the command that adds them."""
    served = clients_in(project)
    titles = [it.title for it in setup.every() if it.name not in served and it.is_installed()]
    said = f"Installed, but not set up here: {', '.join(titles)}."
    return [f"{said} {_again(project, start)} sets up every client."] if titles else []


def has_hook(project: Project, client: str) -> bool:
    """Whether any settings list a hook that would serve this project."""
    listed = (is_listed(setup.of(client), scope) for scope in _scopes(project))
    return project.hooks(client) and any(listed)


def is_listed(client: Setup, scope: Scope) -> bool:
    return _is_present(client.hooks(scope)[0])


def why_no_hook(project: Project, client: Setup, start: Path) -> str:
    """Says why no hook would run in a session started here, or nothing if one would."""
    causes = {
        scope: client.blocked(scope, start)
        for scope in _scopes(project)
        if is_listed(client, scope)
    }
    if not all(causes.values()):
        return ""
    if LAPTOP in causes:
        return causes[LAPTOP]
    lacking = f"{client.hooks(LAPTOP)[0].path} lacks the apistash hook, or cannot be read."
    return " ".join([*dict.fromkeys(causes.values()), lacking, f"Run {_again(project, start)}."])


def problems(
    project: Project, client: Setup, start: Path, credential: Credential | None
) -> Iterator[str]:
    if project.hooks(client.name):
        if cause := why_no_hook(project, client, start):
            yield cause
        if not (shutil.which("apistash") or (Path.home() / ".local/bin/apistash").exists()):
            yield "The hook runs `apistash`, which is not on your PATH."
    yield from client.problems(start)
    again = f"Run {_again(project, start, client.name)}."
    file = client.instruction_file(project.root)
    if client.name in project.clients and file and "apistash:start" not in text_in(file):
        yield f"{file}, which the client reads, lacks the start-up instruction. {again}"
    for server in _servers(project, client, start):
        entry = server_entry.entry_in(text_in(server.path), server)
        if not entry:
            fix = again if "url" in server.entry else f"Run {_again(project, start)}."
            yield f"{server.path} does not list the apistash server, or cannot be read. {fix}"
        elif "command" in entry and not shutil.which(str(entry["command"])):
            yield f"{server.path} runs {entry['command']}, which is gone. {again}"
        elif cause := _why_refused(entry, project, client, credential):
            yield f"The MCP entry in {server.path} {cause}"


def notes(
    project: Project, client: Setup, start: Path, credential: Credential | None
) -> Iterator[str]:
    yield from client.notes(start)
    for scope in _scopes(project)[:-1] if project.hooks(client.name) else ():
        hook = client.hooks(scope)[0]
        if _is_present(hook) and settings.changed(text := text_in(hook.path), hook, True) != text:
            again = _again(project, start, client.name if scope.name == "project" else "")
            yield f"{hook.path} has older hooks, which still work. {again} replaces them."
    entries = [server_entry.entry_in(text_in(s.path), s) for s in _servers(project, client, start)]
    asks = any("url" in entry and not _has_helper(entry) for entry in entries)
    if asks and credential and credential.sign_in_at:
        yield "For the MCP tools, the client itself asks you to sign in, once."


def _scopes(project: Project) -> list[Scope]:
    return [*([Scope("project", project.root)] if project.root else []), LAPTOP, SYSTEM]


def _is_present(setting: Setting) -> bool:
    return settings.is_present(text_in(setting.path), setting)


def _servers(project: Project, client: Setup, start: Path) -> list[Server]:
    """The MCP entries that a session started here should find."""
    hooks, direct = project.hooks(client.name), client.server(LAPTOP, KEY_VARIABLE, False)
    loads_project = client.lists_servers_from_root or start == project.root or not hooks
    if hooks and client.starts == "laptop":
        listed = client.relay("")
    elif project.root and client.name in project.clients and loads_project:
        listed = client.server(Scope("project", project.root), KEY_VARIABLE, False)
    else:
        listed = client.relay("") if hooks and not _is_present(direct[0]) else direct
    return [each for each in listed if isinstance(each, Server)]


def _why_refused(
    entry: Json, project: Project, client: Setup, credential: Credential | None
) -> str:
    """Says why an entry with a URL would not act as the same person or key as the hook."""
    if "command" in entry or credential is None:
        return ""
    url, account = credentials.split(str(entry.get("url", "")))
    if url != credential.url or (account and project.account not in ("", account)):
        return f"names another server than your login's, which is {credential.url}."
    variable, text = project.key_variable(client.name), json.dumps(entry)
    key = credentials.key_in_environment(project, client.name)
    uses_variable = bool(key) and credential.identity == short_id(credential.url, key)
    again = f"Run `apistash connect {client.name}`."
    if uses_variable:
        return "" if variable in text or "${input:" in text else f"takes no key. {again}"
    if _has_helper(entry) or "Bearer aps_" in text or "${input:" in text:
        return ""
    if key and variable in text:
        return f"would send the key in {variable}, which is not this project's. Unset it."
    if not credential.sign_in_at:
        shown = f"`apistash connect {client.name} --json` shows it"
        return (
            f"cannot authenticate, so there are no MCP tools. Put your key in {variable}; {shown}."
        )
    can_sign_in = account and (KEY_HEADER in text or variable not in text)
    return "" if can_sign_in else f"needs a key, and you signed in by browser. {again}"


def _has_helper(entry: Json) -> bool:
    return "apistash hook" in json.dumps(entry)


def _again(project: Project, start: Path, client: str = "") -> str:
    """The command that sets this project up again, for a person who is in `start`."""
    if project.root:
        where = "" if project.root == start else f' --dir "{project.root}"'
    elif project.clients:
        where = " --user"
    else:  # --system connected it
        return f"`apistash login {project.address}`"
    return f"`apistash connect{' ' + client if client else ''}{where}`"
