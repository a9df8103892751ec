"""Claude Code's settings: hooks, MCP servers, permissions, CLAUDE.md and managed policies."""

import os
from collections.abc import Iterator
from pathlib import Path

from apistash_cli.clients.hook import SECONDS
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.clients.settings import (
    SERVER,
    Hooks,
    Listed,
    Server,
    Setting,
    deciding,
    list_in,
    table_in,
)
from apistash_cli.clients.setup import (
    KEY_HEADER,
    READING_TOOLS,
    SYSTEM,
    Scope,
    Setup,
    allows_only_managed_hooks,
    enabling,
    grouped,
    left_to_plugins,
    refuses_plugins,
)
from apistash_cli.system.git import tracks_any
from apistash_cli.system.homes import THIS_OS
from apistash_cli.system.project_file import checkout_of

_RULE = ".claude/rules/apistash.md"
_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")


class ClaudeCode(Setup):
    name, programs = "claude-code", ("claude",)
    system_folders = {
        "linux": "etc/claude-code",
        "macos": "Library/Application Support/ClaudeCode",
        "windows": "Program Files/ClaudeCode",
    }
    # A policy in the registry would take the place of the machine's files, unseen.
    needs_laptop_hook = THIS_OS == "windows"
    merges_same_hooks = True

    def hooks(self, scope: Scope) -> list[Setting]:
        handlers = [
            (each, {"type": "command", "command": each.anywhere, "timeout": SECONDS})
            for each in self.commands(scope)
        ]
        return [Hooks(self._settings(scope), grouped(handlers))]

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        entry = {
            "type": "http",
            "url": f"{scope.address}/mcp",
            "headers": {KEY_HEADER: f"${{{variable}:-}}"},
            "alwaysLoad": True,  # or a server that is slow to start misses the first turn
        } | ({"headersHelper": self.helper_command()} if helper else {})
        path = scope.root / ".mcp.json" if scope.name == "project" else self._state()
        replaces = {"headers.Authorization": "", "headersHelper": "apistash"}
        return [Server(path, "mcpServers", entry, replaces=replaces)]

    def relay(self, program: str) -> list[Setting]:
        entry = {"type": "stdio", "command": program, "args": self.relay_arguments()}
        return [Server(self._state(), "mcpServers", entry | {"alwaysLoad": True})]

    def permissions(self, scope: Scope) -> list[Setting]:
        allowed = [f"mcp__apistash__{tool}" for tool in READING_TOOLS]
        if scope.name != "project":  # from a subfolder, these lie outside its working folder
            allowed += [f"Read(//**/.claude/{folder}/**)" for folder in (LIBRARY, "skills")]
        if scope.fills_home:
            path = (self.home().resolve() / LIBRARY).as_posix()
            rooted = path if path[0] == "/" else f"/{path[0].lower()}{path[2:]}"  # C:/a is /c/a
            allowed.append(f"Read(/{rooted}/**)")
        return [Listed(self._settings(scope), ("permissions", "allow"), allowed)]

    def instruction_files(self, root: Path | None) -> list[Path]:
        if root is None:
            return [self.home() / "CLAUDE.md"]
        return [root / name for name in ("CLAUDE.md", ".claude/CLAUDE.md", _RULE)]

    def instruction_file(self, root: Path | None) -> Path | None:
        file = super().instruction_file(root)
        # A new CLAUDE.md would hide these, and importing them would lose their scope.
        if root and file and not file.exists() and _has_nested_agents_md(root):
            return root / _RULE
        return file

    def new_instruction_file(self, path: Path) -> tuple[str, list[str]]:
        """It reads AGENTS.md only while there is no CLAUDE.md, so a new one imports it."""
        if path.name != "CLAUDE.md" or path.parent == self.home():
            return "", []
        folders = _up_to_top(here := path.parent.resolve())
        if any((folder / "CLAUDE.md").exists() for folder in folders):
            return "", []
        files = [f / name for f in reversed(folders) for name in ("AGENTS.md", ".claude/AGENTS.md")]
        return "", [f"@{Path(os.path.relpath(f, here)).as_posix()}" for f in files if f.is_file()]

    def blocked(self, scope: Scope, start: Path) -> str:
        policies = self._policies()
        file, off = deciding(policies, "disableAllHooks")
        if off is True:
            return f"{file} turns all hooks off."
        if scope.name == "system":
            higher = self._higher_policy()
            return f"{higher} takes the place of this machine's managed files." if higher else ""
        if cause := allows_only_managed_hooks(policies):
            return cause
        file, off = deciding(self._own_settings(start), "disableAllHooks")
        if off is True:
            return f"{file} turns all hooks off."
        if scope.name == "project" and start != scope.root:
            return "In a subfolder, Claude Code runs none of the project's hooks."
        return ""

    def problems(self, start: Path) -> Iterator[str]:
        yield from left_to_plugins(self._policies())
        exclusive = self.folder(SYSTEM) / "managed-mcp.json"
        if exclusive.is_file() and SERVER not in table_in(exclusive, "mcpServers"):
            yield f"{exclusive} allows only its own MCP servers, and apistash is not among them."
        for file in (*self._policies(), *self._own_settings(start)):
            denied = {"serverName": SERVER} in list_in(file, "deniedMcpServers")
            if denied or SERVER in list_in(file, "disabledMcpjsonServers"):
                yield f"{file} turns the apistash MCP server off."

    def notes(self, start: Path) -> Iterator[str]:
        if not self._is_trusted(start):
            yield "In a terminal, Claude Code first asks you to trust this folder."

    def keeps_out(self, plugin: str, start: Path) -> str:
        checkout, home = checkout_of(start), self.home() / "settings.json"
        folders = [checkout.main, start] if checkout else [start]
        file, is_on = enabling(
            [*(it / ".claude/settings.local.json" for it in folders), home], plugin
        )
        if not is_on:
            return (
                f"{file} turns it off."
                if file
                else "Start Claude Code in the project's own folder."
            )
        if file != home and not self._is_trusted(start):
            return "Start Claude Code in a terminal once, and trust this folder."
        policy, only = deciding(self._policies(), "allowManagedPermissionRulesOnly")
        rules = f"{policy} allows only managed permission rules." if only is True else ""
        return refuses_plugins(self._policies()) or rules

    def helper_addresses(self, here: Path) -> set[str | None]:
        return {os.environ.get("CLAUDE_CODE_MCP_SERVER_URL")}

    def _settings(self, scope: Scope) -> Path:
        name = "managed-settings.d/apistash.json" if scope.name == "system" else "settings.json"
        return self.folder(scope) / name

    def _is_trusted(self, start: Path) -> bool:
        known, checkout = table_in(self._state(), "projects"), checkout_of(start)
        folders = [start, *start.parents, *([checkout.main] if checkout else [])]
        return any(known.get(f.as_posix(), {}).get("hasTrustDialogAccepted") for f in folders)

    def _state(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")

    def _own_settings(self, start: Path) -> list[Path]:
        """The person's and the project's, of which the first wins."""
        local = [folder / ".claude/settings.local.json" for folder in _up_to_top(start)]
        return [*local, start / ".claude/settings.json", self.home() / "settings.json"]

    def _policies(self) -> list[Path]:
        """The managed settings that are in force, of which the first wins."""
        folder, higher = self.folder(SYSTEM), self._higher_policy()
        added = sorted(folder.glob("managed-settings.d/*.json"), reverse=True)
        return [higher] if higher else [*added, folder / "managed-settings.json"]

    def _higher_policy(self) -> Path | None:
        """Settings from the organization's console, or a macOS profile, come before the files."""
        if table_in(remote := self.home() / "remote-settings.json"):
            return remote
        return _PROFILE if _PROFILE.is_file() else None


def _up_to_top(folder: Path) -> list[Path]:
    """The folder, and those above it in its repository."""
    top = checkout.top if (checkout := checkout_of(folder)) else folder
    return [each for each in (folder, *folder.parents) if each.is_relative_to(top)]


def _has_nested_agents_md(root: Path) -> bool:
    return tracks_any(root, "*/AGENTS.md", ":!.claude/AGENTS.md")


SETUP = ClaudeCode()
