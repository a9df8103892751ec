"""Cursor's settings: hooks, MCP servers, and the rule that holds the start-up instruction."""

from pathlib import Path

from apistash_cli.clients.hook import SECONDS
from apistash_cli.clients.settings import Hooks, Server, Setting
from apistash_cli.clients.setup import KEY_HEADER, VARIABLES, Scope, Setup


class Cursor(Setup):
    name, programs = "cursor", ("cursor", "cursor-agent")
    system_folders = {
        "linux": "etc/cursor",
        "macos": "Library/Application Support/Cursor",
        "windows": "ProgramData/Cursor",
    }

    def hooks(self, scope: Scope) -> list[Setting]:
        # On Windows it pipes the event into the command, so that must start with a program.
        is_posix = scope.name != "project" and scope.platform != "windows"
        events = {
            each.event: [{"command": each.posix if is_posix else each.bare, "timeout": SECONDS}]
            for each in self.commands(scope)
        }
        return [Hooks(self.folder(scope) / "hooks.json", events, {"version": 1})]

    def missing_reply(self, message: str) -> object:
        return {"additional_context": f"Tell the user: {message}"}

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        entry = {"url": f"{scope.address}/mcp", "headers": {KEY_HEADER: f"${{env:{variable}}}"}}
        replaces = {"headers.Authorization": ""}
        return [Server(self.folder(scope) / "mcp.json", "mcpServers", entry, replaces=replaces)]

    def relay(self, program: str) -> list[Setting]:
        # It does not start the person's servers in the project's folder.
        arguments = [*self.relay_arguments(), "--dir", "${workspaceFolder}"]
        passed = {name: f"${{env:{name}}}" for name in VARIABLES}
        entry = {"command": program, "args": arguments, "env": passed}
        return [Server(self.home() / "mcp.json", "mcpServers", entry)]

    def instruction_files(self, root: Path | None) -> list[Path]:
        """A person's own rules live in its settings, and not in a file."""
        return [root / ".cursor/rules/apistash.mdc"] if root else []

    def new_instruction_file(self, path: Path) -> tuple[str, list[str]]:
        return "---\ndescription: Get your role from apistash\nalwaysApply: true\n---\n", []

    def blocked(self, scope: Scope, start: Path) -> str:
        if scope.name == "project" and start != scope.root:
            return "In a subfolder, Cursor may run none of the project's hooks."
        return ""


SETUP = Cursor()
