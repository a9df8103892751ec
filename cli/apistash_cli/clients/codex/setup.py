"""Codex's settings: hooks and the trust in them, MCP servers, AGENTS.md and requirements."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path

from apistash import Json
from apistash_cli.clients.hook import SECONDS
from apistash_cli.clients.hook_command import is_ours
from apistash_cli.clients.settings import (
    SERVER,
    Hooks,
    Opening,
    Server,
    Setting,
    Tables,
    deciding,
    list_in,
    table_in,
    value_in,
)
from apistash_cli.clients.setup import (
    ASK_IT,
    KEY_HEADER,
    SYSTEM,
    VARIABLES,
    Scope,
    Setup,
    file_names,
    grouped,
)
from apistash_cli.system.homes import THIS_OS
from apistash_cli.system.project_file import checkout_of
from apistash_cli.system.state import digest

READS_BYTES = 32 * 1024
# Without this it waits only a second for a server, which a cold start can pass.
_GRACE = "mcp_optional_startup_grace_ms"
# Without this it hides the tools until the model searches for them.
_SHOWN = {"omit_tools_from": ["deferred"]}
_OF_A_JOB = (
    *("APISTASH_ID_TOKEN", "APISTASH_ID_TOKEN_FILE", "APISTASH_CONNECTION", "RUNNER_TEMP"),
    *("ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"),
    *("GITHUB_REPOSITORY", "GITHUB_JOB"),
)


class Codex(Setup):
    name, programs = "codex", ("codex",)
    system_folders = {
        "linux": "etc/codex",
        "macos": "etc/codex",
        "windows": "ProgramData/OpenAI/Codex",
    }
    starts = "both"

    def hooks(self, scope: Scope) -> list[Setting]:
        # With no limit of 0, it cuts the text at 2,500 tokens.
        usual: Json = {"type": "command", "timeout": SECONDS, "additionalContextLimit": 0}
        handlers = [
            (each, usual | {"command": each.posix, "commandWindows": each.bare})
            for each in self.commands(scope)
        ]
        if scope.name != "system":
            return [Hooks(self.folder(scope) / "hooks.json", grouped(handlers))]
        tables = [
            f"[[hooks.{each.event}]]\n[[hooks.{each.event}.hooks]]\n"
            + "".join(f"{name} = {json.dumps(value)}\n" for name, value in handler.items())
            for each, handler in handlers
        ]
        return [Tables(self.folder(scope) / "requirements.toml", "\n".join(tables))]

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        entry: Json = {"url": f"{scope.address}/mcp", "env_http_headers": {KEY_HEADER: variable}}
        entry |= _SHOWN | ({"http_headers_helper": self.helper_command()} if helper else {})
        replaces = {"bearer_token_env_var": "", "http_headers_helper": "apistash"}
        path = self.folder(scope) / "config.toml"
        return [Server(path, "mcp_servers", entry, replaces=replaces), _grace(path)]

    def relay(self, program: str) -> list[Setting]:
        passed = [*VARIABLES, *_OF_A_JOB, "XDG_CONFIG_HOME", "CODEX_HOME"]
        entry: Json = {"command": program, "args": self.relay_arguments(), "env_vars": passed}
        path = self.home() / "config.toml"
        # It merges entries of one name, and does not start if one has a URL and a command.
        return [Server(path, "mcp_servers", entry | _SHOWN, f"{SERVER}_laptop"), _grace(path)]

    def instruction_files(self, root: Path | None) -> list[Path]:
        configs = [root / ".codex/config.toml", self.home() / "config.toml"] if root else []
        others = file_names(configs, "project_doc_fallback_filenames")
        return [(root or self.home()) / n for n in ("AGENTS.override.md", "AGENTS.md", *others)]

    def instruction_file(self, root: Path | None) -> Path | None:
        """The first file that holds anything, since Codex skips an empty one."""
        files = self.instruction_files(root)
        return next((file for file in files if file.is_file() and file.stat().st_size), files[1])

    def blocked(self, scope: Scope, start: Path) -> str:
        required = self.folder(SYSTEM) / "requirements.toml"
        own = [folder / ".codex/config.toml" for folder in (start, *start.parents)]
        configs = [required, *own, self.home() / "config.toml", self.folder(SYSTEM) / "config.toml"]
        file, enabled = deciding(configs, "features", "hooks")
        if enabled is False:
            return f"{file} turns all hooks off."
        if scope.name == "system":
            return ""
        if value_in(required, "allow_managed_hooks_only") is True:
            return f"{required} allows only managed hooks. {ASK_IT}"
        if scope.name == "project" and not self._trusts_folder(start):
            return "Codex runs a project's hooks only once you trust the folder."
        if not self._trusts_hook(self.folder(scope) / "hooks.json"):
            return "Codex runs the hooks only once you trust them. Start it, and type /hooks."
        return ""

    def problems(self, start: Path) -> Iterator[str]:
        if not self._trusts_folder(start):
            yield "Codex loads a project's subagents only once you trust the folder. Start it here."

    def notes(self, start: Path) -> Iterator[str]:
        file = self.instruction_file(start)
        if file and file.is_file() and file.stat().st_size > READS_BYTES:
            yield f"By default, Codex reads only the first 32 KiB of {file}."

    def helper_addresses(self, here: Path) -> set[str | None]:
        """Every address in its settings files, since Codex does not tell the helper which.

        It merges those files, so a project's can redirect an entry of the person's.
        """
        folders = [self.home(), *(each / ".codex" for each in (here, *here.parents))]
        files = [file for folder in folders if (file := folder / "config.toml").is_file()]
        configs = [tomllib.loads(file.read_text("utf-8-sig")) for file in files]
        return {
            entry.get("url")
            for config in configs
            for name, entry in config.get("mcp_servers", {}).items()
            if (name == SERVER and "url" in entry)
            or "apistash" in entry.get("http_headers_helper", "")
        }

    def _trusts_folder(self, start: Path) -> bool:
        known, checkout = table_in(self.home() / "config.toml", "projects"), checkout_of(start)
        folders = [start, *([checkout.top, checkout.main] if checkout else [])]
        levels = [known[str(each)].get("trust_level") for each in folders if str(each) in known]
        return levels[:1] == ["trusted"]

    def _trusts_hook(self, file: Path) -> bool:
        """It trusts one handler at one place in one file, by a hash of what that runs."""
        states = table_in(self.home() / "config.toml", "hooks", "state")
        for place, group in enumerate(list_in(file, "hooks", "SessionStart")):
            for number, handler in enumerate(group.get("hooks", ())):
                if is_ours(handler.get("command")):
                    state = states.get(f"{file}:session_start:{place}:{number}", {})
                    is_on = state.get("enabled") is not False
                    return is_on and state.get("trusted_hash") == _hash(handler)
        return False


def _grace(config: Path) -> Opening:
    return Opening(config, f"{_GRACE} = 5000  # for apistash\n", unless=_GRACE)


def _hash(handler: Json) -> str:
    command = handler.get("commandWindows") if THIS_OS == "windows" else None
    kept = {name: value for name, value in handler.items() if name != "commandWindows"}
    normal = {"async": False} | kept | {"command": command or handler["command"]}
    whole = {"event_name": "session_start", "hooks": [normal]}
    return "sha256:" + digest(json.dumps(whole, sort_keys=True, separators=(",", ":")).encode())


SETUP = Codex()
