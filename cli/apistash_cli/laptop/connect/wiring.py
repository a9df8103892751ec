"""Plans every edit that connects one client, or disconnects it. It writes nothing."""

import json
import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from apistash.clients.configs import CLIENTS, KEY_VARIABLE, ClientConfig
from apistash.models.definitions.base import Json
from apistash.services.session.guidance import SETUP_BLOCK
from apistash_cli.laptop.connect import hooks, instructions, permissions, server_entry
from apistash_cli.laptop.connect.edits import Edit, unchanged
from apistash_cli.laptop.sync.credentials import key_in_environment
from apistash_cli.laptop.sync.layouts import LAYOUTS
from apistash_cli.laptop.sync.target import Target, read_settings, settings_path
from apistash_cli.remote.oauth.saved import split_address

# Copilot CLI, and VS Code's sessions that run on it, take Claude Code's form of entry.
_COPILOT_CLI = replace(CLIENTS["gemini"], title="Copilot CLI", file=".github/mcp.json")


def config_of(target: Target) -> ClientConfig:
    return next(each for each in CLIENTS.values() if each.client == target.client)


def server_lists(client: ClientConfig, root: Path | None) -> list[tuple[Path, ClientConfig]]:
    """The files that list the client's MCP servers, each with its form."""
    if root:
        forms = [client, _COPILOT_CLI] if client.client == "copilot" else [client]
        return [(root / form.file, form) for form in forms]
    home = LAYOUTS[client.client].home()
    if client.client == "claude-code":
        return [(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"), client)]
    if client.client == "copilot":
        return [(home / "mcp-config.json", _COPILOT_CLI)]
    return [(home / Path(client.file).name, client)]


def hook_file(target: Target) -> Path:
    folder = target.root / target.layout.folder if target.root else target.layout.home()
    return folder / hooks.HOOK_FILES[target.client]


def instruction_file(target: Target) -> Path | None:
    """None for Cursor's user, whose rules live in its settings and not in a file."""
    if target.client == "cursor" and target.root is None:
        return None
    return instructions.file_for(config_of(target).client, target.root)


def connected_clients(root: Path | None) -> list[str]:
    """Those that the settings name, and those that the first release connected."""
    named = read_settings(root).get("clients", {})
    return [
        name
        for name, client in CLIENTS.items()
        if name in named
        or any(server_entry.entry_in(unchanged(p).old, f) for p, f in server_lists(client, root))
    ]


def plan(target: Target, url: str | None, block: str = SETUP_BLOCK) -> list[Edit]:
    """With no URL, the edits that disconnect. `block` is for a client with no hook."""
    edits: dict[Path, Edit] = {}

    def change(path: Path, how: Callable[[str], str]) -> None:
        edits[path] = (edits.get(path) or unchanged(path)).then(how)

    client, user = config_of(target), target.root is None
    for path, form in server_lists(client, target.root):
        entry = _entry(target, form, f"{url}/mcp") if url else None
        change(path, partial(server_entry.listed, client=form, entry=entry))
    block = instructions.HOOK_BLOCK if target.hooks else instructions.with_role(block, target.role)
    wanted, others = instruction_file(target) if url else None, _others_files(target)
    for path in instructions.candidates(client.client, target.root):
        same = wanted and path.resolve() == wanted.resolve()
        if path == wanted or not (same or path.resolve() in others):
            text = block if path == wanted else ""
            change(path, partial(instructions.with_block, path=path, block=text))
    hooked = bool(url and target.hooks)
    change(hook_file(target), lambda text: hooks.with_hooks(text, target.client, user, hooked))
    change(hook_file(target), lambda text: permissions.in_settings(text, target, bool(url)))
    if target.client == "gemini" and target.root:
        change(
            target.root / ".geminiignore", lambda text: permissions.in_geminiignore(text, bool(url))
        )
    change(settings_path(target.root), lambda text: _settings(text, target, bool(url)))
    ours = settings_path(target.root)
    return [
        e
        for e in edits.values()
        if e.old != e.new or "apistash" in e.new or (url and e.path == ours)
    ]


def entry_for(target: Target, url: str) -> Json:
    return _entry(target, config_of(target), f"{url}/mcp")


def _entry(target: Target, form: ClientConfig, url: str) -> Json:
    entry = form.plain_entry(url, target.key_variable)
    helper = f"apistash hook {target.client} --headers{' --user' * (target.root is None)}"
    if signs_in := bool(split_address(url)[1]):
        # No key: the client asks the command for a token, or else has the person sign in.
        entry = {k: v for k, v in entry.items() if k not in ("headers", "bearer_token_env_var")}
    if target.has_helper and target.client == "claude-code":
        entry["headersHelper"] = helper
    elif signs_in and target.hooks and target.client == "codex" and target.root:
        entry["http_headers_helper"] = helper
    elif target.has_helper and not key_in_environment(target):
        # Codex hides nearly all of the environment from its helper.
        moved = [name for name in ("XDG_CONFIG_HOME", "CODEX_HOME") if os.environ.get(name)]
        settings = [f"{name}={shlex.quote(os.environ[name])}" for name in moved if os.name != "nt"]
        entry.pop("bearer_token_env_var", None)
        entry["http_headers_helper"] = " ".join([*settings, helper])
    return entry


def _others_files(target: Target) -> set[Path]:
    """The instruction files of the other connected clients, which may be this one's too."""
    others = [name for name in connected_clients(target.root) if name != target.client]
    files = (instruction_file(Target(LAYOUTS[name], target.root)) for name in others)
    return {file.resolve() for file in files if file}


def _settings(text: str, target: Target, connected: bool) -> str:
    old = read_settings(target.root)
    clients = {name: own for name, own in old.get("clients", {}).items() if name != target.client}
    if connected:
        variable = (
            {"key_variable": target.key_variable} if target.key_variable != KEY_VARIABLE else {}
        )
        clients[target.client] = {"hooks": target.hooks} | variable
    chosen = {"role": target.role, "only": list(target.only), "clients": clients}
    new = {name: value for name, value in (old | chosen).items() if value or name not in chosen}
    if new == old or not (connected or target.client in old.get("clients", {})):
        return text
    return json.dumps(new, indent=2, sort_keys=True) + "\n" if clients else ""
