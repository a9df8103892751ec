"""The settings of Copilot CLI, and of Copilot in VS Code: hooks, MCP servers and instructions."""

from collections.abc import Iterator
from pathlib import Path

from apistash import Json
from apistash_cli.clients.hook import SECONDS
from apistash_cli.clients.settings import Hooks, Server, Setting, Unlisted, deciding, list_in
from apistash_cli.clients.setup import (
    KEY_HEADER,
    SYSTEM,
    VARIABLES,
    Scope,
    Setup,
    allows_only_managed_hooks,
    enabling,
    left_to_plugins,
    refuses_plugins,
)
from apistash_cli.system.project_file import checkout_of

_REPLACES = {"headers.Authorization": ""}
_POLICY_FOLDERS = {
    "linux": "etc/github-copilot",
    "macos": "Library/Application Support/GitHubCopilot",
    "windows": "Program Files/GitHubCopilot",
}
_POLICIES = [SYSTEM.root / _POLICY_FOLDERS[SYSTEM.platform] / "managed-settings.json"]


class Copilot(Setup):
    name, programs = "copilot", ("copilot", "code")
    system_folders = {
        "linux": "etc/github-copilot",
        "macos": "etc/github-copilot",
        "windows": "ProgramData/GitHub/Copilot",
    }
    # VS Code reads the person's hooks, and not the machine's.
    needs_laptop_hook = True
    passes_on_instructions = False

    def hooks(self, scope: Scope) -> list[Setting]:
        events: dict[str, list[Json]] = {}
        for each in self.commands(scope):
            matcher = {"matcher": each.matcher} if each.matcher else {}
            shells = {"bash": each.posix, "powershell": each.bare}
            handler = matcher | {"type": "command", "timeoutSec": SECONDS} | shells
            events.setdefault(each.event, []).append(handler)
        folder = self.folder(scope) / ("policy.d" if scope.name == "system" else "hooks")
        return [Hooks(folder / "apistash.json", events, {"version": 1})]

    def missing_reply(self, message: str) -> object:
        return {"type": "progress", "message": message}

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        def listed(path: Path, table: str, key: str) -> Server:
            entry = {"type": "http", "url": f"{scope.address}/mcp", "headers": {KEY_HEADER: key}}
            return Server(path, table, entry, replaces=_REPLACES)

        if scope.name != "project":
            return [listed(self.home() / "mcp-config.json", "mcpServers", f"${{{variable}}}")]
        editor = scope.root / ".vscode/mcp.json"
        return [
            listed(scope.root / ".github/mcp.json", "mcpServers", f"${{{variable}}}"),
            listed(editor, "servers", f"${{env:{variable}}}"),
            Unlisted(editor, ("inputs",), _asks_for_key),
        ]

    def relay(self, program: str) -> list[Setting]:
        entry = {"type": "stdio", "command": program, "args": self.relay_arguments()}
        passed = {name: f"${{{name}}}" for name in VARIABLES}
        return [Server(self.home() / "mcp-config.json", "mcpServers", entry | {"env": passed})]

    def instruction_files(self, root: Path | None) -> list[Path]:
        return [(root / ".github" if root else self.home()) / "copilot-instructions.md"]

    def blocked(self, scope: Scope, start: Path) -> str:
        if scope.name == "system":
            return ""
        if cause := allows_only_managed_hooks(_POLICIES):
            return cause
        folders = [folder / ".github/copilot" for folder in (start, *start.parents)]
        own = [f / name for f in folders for name in ("settings.local.json", "settings.json")]
        file, off = deciding([*own, self.home() / "settings.json"], "disableAllHooks")
        if off is True:
            return f"{file} turns all hooks off."
        if scope.name == "project" and not self._is_trusted(start):
            return "Copilot CLI runs a project's hooks only once you trust the folder."
        return ""

    def problems(self, start: Path) -> Iterator[str]:
        return left_to_plugins(_POLICIES)

    def keeps_out(self, plugin: str, start: Path) -> str:
        top = checkout.top if (checkout := checkout_of(start)) else start
        home = self.home() / "settings.json"
        file, is_on = enabling([top / ".github/copilot/settings.local.json", home], plugin)
        if not is_on:
            return (
                f"{file} turns it off." if file else f"Copilot CLI loads only the plugins of {top}."
            )
        if file != home and not self._is_trusted(start):
            return "Copilot CLI loads a project's plugins only once you trust the folder."
        return refuses_plugins(_POLICIES)

    def _is_trusted(self, start: Path) -> bool:
        trusted = list_in(self.home() / "config.json", "trustedFolders")
        return any(start.is_relative_to(str(each)) for each in trusted)


def _asks_for_key(entry: object) -> bool:
    return isinstance(entry, dict) and entry.get("id") == "apistash-key"


SETUP = Copilot()
