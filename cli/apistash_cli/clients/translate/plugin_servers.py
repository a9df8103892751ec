"""A Plugin's MCP servers, as entries in a client's settings.

A server that runs on the laptop is listed as `apistash hook CLIENT --serve`, which fills in its
variables and starts it. So every client reads those alike, and no secret is written to a file.
"""

import json
import re
from collections.abc import Iterable

from apistash import Json
from apistash.models.plugin.layout import Layout, Server
from apistash_cli.clients.plugins import VARIABLE, Plugins

PORTABLE_SERVERS = "mcp.json"
ROOTS, DATA = ("CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT"), ("CLAUDE_PLUGIN_DATA", "PLUGIN_DATA")
PROJECT = "CLAUDE_PROJECT_DIR"


def launched(layout: Layout) -> dict[str, Json]:
    """By name, the command, variables and folder of each server that runs on the laptop."""
    found = {}
    for name, settings, path in _servers_of(layout):
        if isinstance(command := settings.get("command"), str):
            cwd = settings.get("cwd")
            if path == PORTABLE_SERVERS:  # there, a relative path starts from the plugin's folder
                command, cwd = (
                    re.sub(r"^\./", "${PLUGIN_ROOT}/", str(it)) for it in (command, cwd or "./")
                )
            found[name] = {
                "command": [_plain(each, layout) for each in (command, *settings.get("args", ()))],
                "env": {key: _plain(it, layout) for key, it in settings.get("env", {}).items()},
                "cwd": _plain(str(cwd or ""), layout),
            }
    return found


def launcher(client: str, folder: str, server: str) -> list[str]:
    return ["apistash", "hook", client, "--serve", folder, server]


def variables_of(server: Json) -> list[str]:
    names = {found[1] for found in VARIABLE.finditer(json.dumps(server))}
    return sorted(names - {*ROOTS, *DATA, PROJECT})


def remote(own: Plugins, layout: Layout) -> dict[str, Json | None]:
    """By name, each other server's entry. None for one that this client cannot be given."""

    def fixed(text: str) -> str:  # no client but Claude Code takes a default
        return VARIABLE.sub(lambda found: found[2] or f"${{{found[1]}}}", _plain(text, layout))

    found: dict[str, Json | None] = {}
    for name, settings, _ in _servers_of(layout):
        if not isinstance(settings.get("command"), str):
            kind = settings.get("type", "http")
            headers = {key: fixed(value) for key, value in settings.get("headers", {}).items()}
            is_usual = (
                kind in ("http", "streamable-http", "sse") and "headersHelper" not in settings
            )
            entry = own.remote(fixed(settings["url"]), headers, kind == "sse")
            found[name] = entry if is_usual else None
    return found


def for_claude_code(client: str, layout: Layout) -> dict[str, Json]:
    """The servers that only Agent Plugins' own file lists, as a .mcp.json would."""
    started, found = launched(layout), {}
    for name, settings, path in _servers_of(layout):
        if path == PORTABLE_SERVERS and name in started:
            program, *arguments = launcher(client, "${CLAUDE_PLUGIN_ROOT}", name)
            found[name] = {"command": program, "args": arguments}
        elif path == PORTABLE_SERVERS:
            found[name] = settings | {"type": "sse" if settings.get("type") == "sse" else "http"}
    return found


def _servers_of(layout: Layout) -> Iterable[Server]:
    """Each server once. Of two with one name, the later is used."""
    return {each.name: each for each in layout.servers}.values()


def _plain(text: str, layout: Layout) -> str:
    """Turns ${user_config.key}, which only Claude Code asks a person for, into ${KEY}."""

    def as_variable(found: re.Match[str]) -> str:
        options = layout.manifest.get("userConfig")
        option = options.get(found[1]) if isinstance(options, dict) else None
        default = option.get("default", "") if isinstance(option, dict) else ""
        default = default if isinstance(default, str) else json.dumps(default)
        return f"${{{found[1].upper()}:-{default}}}"

    return re.sub(r"\$\{user_config\.(\w+)\}", as_variable, text)
