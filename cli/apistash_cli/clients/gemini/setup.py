"""Gemini CLI's settings: hooks, MCP servers, allowed tools, GEMINI.md and trusted folders."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from apistash_cli.clients.hook import SECONDS
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.clients.settings import (
    SERVER,
    Hooks,
    Listed,
    Opening,
    Server,
    Setting,
    Unlisted,
    Whole,
    deciding,
    list_in,
    table_in,
)
from apistash_cli.clients.setup import (
    KEY_HEADER,
    READING_TOOLS,
    SYSTEM,
    VARIABLES,
    Scope,
    Setup,
    file_names,
    grouped,
)

_UNHIDDEN = f"""\
# Gemini CLI reads no file that git ignores, as it does those that apistash syncs.
!/.gemini/{LIBRARY}/**
!/.gemini/skills/**
"""
_POLICY = f"""\
[[rule]]
mcpName = "{SERVER}"
toolName = {json.dumps(READING_TOOLS)}
decision = "allow"
priority = 100
"""


class Gemini(Setup):
    name, programs = "gemini", ("gemini",)
    system_folders = {
        "linux": "etc/gemini-cli",
        "macos": "Library/Application Support/GeminiCli",
        "windows": "ProgramData/gemini-cli",
    }
    merges_same_hooks = True
    lists_servers_from_root = False
    # It treats a hook's text as mere data, unless the user asks otherwise.
    standing_instruction = 'If you have a "# apistash" context, follow the role and rules in it.'

    def hooks(self, scope: Scope) -> list[Setting]:
        usual = {"name": SERVER, "type": "command", "timeout": SECONDS * 1000}
        handlers = [(each, usual | {"command": each.anywhere}) for each in self.commands(scope)]
        return [Hooks(self._settings(scope), grouped(handlers))]

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        headers = {KEY_HEADER: f"${{{variable}}}"}
        entry = {"type": "http", "url": f"{scope.address}/mcp", "headers": headers}
        replaces = {"headers.Authorization": ""}
        return [Server(self._settings(scope), "mcpServers", entry, replaces=replaces)]

    def relay(self, program: str) -> list[Setting]:
        passed = {name: f"${{{name}}}" for name in VARIABLES}
        entry = {"command": program, "args": self.relay_arguments(), "env": passed}
        return [Server(self.home() / "settings.json", "mcpServers", entry)]

    def permissions(self, scope: Scope) -> list[Setting]:
        path, tools = self._settings(scope), [f"mcp_apistash_{tool}" for tool in READING_TOOLS]
        if scope.name == "project":
            allowed = Listed(path, ("tools", "allowed"), tools)
            return [allowed, Opening(scope.root / ".geminiignore", _UNHIDDEN)]
        # A sync writes the same lines into this file, in whichever folder a session starts.
        place = ("context", "fileFiltering", "customIgnoreFilePaths")
        settings: list[Setting] = [Listed(path, place, [f".gemini/{LIBRARY}/readable"])]
        if scope.name == "laptop":  # `tools.allowed` would make it print a warning in every folder
            settings.append(Whole(self.home() / "policies/apistash.toml", _POLICY))
            settings.append(Unlisted(path, ("tools", "allowed"), tools.__contains__))
        if scope.fills_home:
            library = (self.home().resolve() / LIBRARY).as_posix()
            settings.append(Listed(path, ("context", "includeDirectories"), [library]))
        return settings

    def instruction_files(self, root: Path | None) -> list[Path]:
        configs = [
            *([root / ".gemini/settings.json"] if root else []),
            self.home() / "settings.json",
        ]
        names = file_names(configs, "context", "fileName") or ["GEMINI.md"]
        return [(root or self.home()) / name for name in names]

    def blocked(self, scope: Scope, start: Path) -> str:
        files = self._every_settings(start)
        file, enabled = deciding(files, "hooksConfig", "enabled")
        if enabled is False:
            return f"{file} turns all hooks off."
        for file in files:
            if SERVER in list_in(file, "hooksConfig", "disabled"):
                return f"{file} turns the apistash hook off."
        if scope.name == "project" and start != scope.root:
            return "In a subfolder, Gemini CLI runs none of the project's hooks."
        return ""

    def problems(self, start: Path) -> Iterator[str]:
        if not self._trusts(start):
            yield "Gemini CLI runs hooks only once you trust the folder. Start it here."
        for file in self._every_settings(start):
            allowed = list_in(file, "mcp", "allowed") or [SERVER]
            if SERVER not in allowed or SERVER in list_in(file, "mcp", "excluded"):
                yield f"{file} does not allow the apistash MCP server."

    def _settings(self, scope: Scope) -> Path:
        name = "system-defaults.json" if scope.name == "system" else "settings.json"
        return self.folder(scope) / name

    def _every_settings(self, start: Path) -> list[Path]:
        """All of its settings files. Where they disagree, the first wins."""
        moved = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        return [
            Path(moved or self.folder(SYSTEM) / "settings.json"),
            start / ".gemini/settings.json",
            self.home() / "settings.json",
            self._settings(SYSTEM),
        ]

    def _trusts(self, start: Path) -> bool:
        if said := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE"):
            return said == "true"
        if deciding(self._every_settings(start), "security", "folderTrust", "enabled")[1] is False:
            return True
        rules = table_in(self.home() / "trustedFolders.json")
        levels = [
            level
            for path, level in sorted(rules.items(), key=lambda rule: -len(rule[0]))
            if start.is_relative_to(Path(path, ".." if level == "TRUST_PARENT" else "").resolve())
        ]
        return bool(levels) and levels[0] != "DO_NOT_TRUST"


SETUP = Gemini()
