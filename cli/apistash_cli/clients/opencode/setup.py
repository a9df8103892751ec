"""OpenCode's settings. It has no hooks, so a plugin runs the command and lists the MCP server."""

import json
import os
from pathlib import Path

from apistash_cli.clients.hook import SECONDS
from apistash_cli.clients.settings import Listed, Server, Setting, Whole
from apistash_cli.clients.setup import KEY_HEADER, Scope, Setup, missing_message

# It adds this line to any config that lacks it.
_SCHEMA = {"$schema": "https://opencode.ai/config.json"}


class OpenCode(Setup):
    name, programs = "opencode", ("opencode",)
    system_folders = {
        "linux": "etc/opencode",
        "macos": "Library/Application Support/opencode",
        "windows": "ProgramData/opencode",
    }
    starts = "laptop"

    def hooks(self, scope: Scope) -> list[Setting]:
        plugin = Path(__file__).with_name("plugin.js").read_text("utf-8")
        filled = {"FROM": scope.name, "MISSING": missing_message(scope), "SECONDS": SECONDS}
        for name, value in filled.items():
            plugin = plugin.replace(f"const {name} = null", f"const {name} = {json.dumps(value)}")
        if scope.name != "system":
            return [Whole(self.folder(scope) / "plugins/apistash.js", plugin)]
        listed = Listed(_config_in(self.folder(scope)), ("plugin",), ["./apistash.js"], _SCHEMA)
        return [Whole(self.folder(scope) / "apistash.js", plugin), listed]

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        headers = {KEY_HEADER: f"{{env:{variable}}}"}
        entry = {"type": "remote", "url": f"{scope.address}/mcp", "headers": headers}
        path = _config_in(scope.root if scope.name == "project" else self.home())
        return [Server(path, "mcp", entry, replaces={"headers.Authorization": ""}, header=_SCHEMA)]

    def relay(self, program: str) -> list[Setting]:
        """The plugin lists it, and only in a connected project."""
        return []

    def instruction_files(self, root: Path | None) -> list[Path]:
        if root is None:
            return [self.home() / "AGENTS.md", Path.home() / ".claude/CLAUDE.md"]
        return [root / "AGENTS.md", root / "CLAUDE.md"]

    def blocked(self, scope: Scope, start: Path) -> str:
        switches = ["OPENCODE_PURE"]
        if scope.name == "project":
            switches.append("OPENCODE_DISABLE_PROJECT_CONFIG")
        on = [name for name in switches if os.environ.get(name, "").lower() in ("1", "true")]
        return f"{on[0]} is set, so OpenCode loads no such plugin." if on else ""


def _config_in(folder: Path) -> Path:
    commented = folder / "opencode.jsonc"
    return commented if commented.exists() else folder / "opencode.json"


SETUP = OpenCode()
