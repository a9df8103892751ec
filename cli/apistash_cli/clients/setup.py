"""What a client's setup.py declares: the settings that connect it, and what can get in their way.

An adapter subclasses `Setup`. It only describes and reads. laptop/connect/ does the writing.
"""

import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from apistash import Json
from apistash_cli.clients import formats, hook, registry
from apistash_cli.clients.hook_command import HookCommand
from apistash_cli.clients.plugins import MARKETPLACE
from apistash_cli.clients.settings import Setting, deciding, table_in
from apistash_cli.system.homes import THIS_OS, system_root

# The server prefers a key in this header, and ignores it when it is empty. Authorization is then
# free for the client's own sign-in, so one entry serves a person with a key and one without.
KEY_HEADER = "Apistash-Key"
READING_TOOLS = ("bootstrap", "agent_context", "rule_context", "search", "fetch")
# What the command reads, for a client that passes on only the variables that it is told to.
VARIABLES = ("APISTASH_KEY", "APISTASH_URL")
ASK_IT = "Ask IT to run `apistash connect --system`."

_MISSING = "apistash: no role is loaded, as the apistash command is missing or too old."


class Scope(NamedTuple):
    """Whose settings are meant: a project's, this person's, or the whole machine's."""

    name: Literal["project", "laptop", "system"]
    # The project's root, or that of the machine's files.
    root: Path
    platform: str = THIS_OS
    # The account's address, if the scope is connected to one.
    address: str = ""
    # Whether content is synced into the client's home, as after --user or --system.
    fills_home: bool = False


LAPTOP = Scope("laptop", Path())
SYSTEM = Scope("system", Path(system_root()))


class Setup:
    name: str
    # The programs whose presence means that it is installed.
    programs: tuple[str, ...]
    # By platform, the folder of its managed settings, from the root of the machine's files.
    system_folders: Mapping[str, str]
    # Whether the person's own hook is needed even when the machine has one.
    needs_laptop_hook = False
    # Whether it runs a command once, however many of its settings files list it.
    merges_same_hooks = False
    # Whether a session in a subfolder loads the MCP servers that the project's root lists.
    lists_servers_from_root = True
    # What it does when both the project and the laptop list a server: which one it starts.
    starts: Literal["project", "laptop", "both"] = "project"
    # Whether it gives the model an MCP server's instructions. All give it the tools' descriptions.
    passes_on_instructions = True
    # What the person's own instruction file must say for the model to follow the hook's text.
    standing_instruction = ""

    @property
    def title(self) -> str:
        return formats.of(self.name).title

    def home(self) -> Path:
        return formats.of(self.name).home()

    def is_installed(self) -> bool:
        return self.home().is_dir() or any(map(shutil.which, self.programs))

    def folder(self, scope: Scope) -> Path:
        if scope.name == "system":
            return scope.root / self.system_folders[scope.platform]
        return self.home() if scope.name == "laptop" else scope.root / formats.of(self.name).folder

    def hooks(self, scope: Scope) -> list[Setting]:
        """The settings that run the hook. The first is the one for a session's start."""
        raise NotImplementedError

    def server(self, scope: Scope, variable: str, helper: bool) -> list[Setting]:
        """Lists the MCP server at the scope's address, for a key in the variable or a sign-in.

        With `helper`, a client that can also asks the command for the person's own login.
        """
        raise NotImplementedError

    def relay(self, program: str) -> list[Setting]:
        """Lists, in the person's settings, the program that serves each project its own account."""
        raise NotImplementedError

    def permissions(self, scope: Scope) -> list[Setting]:
        """Lets it call the reading tools, and read synced texts, without asking each time."""
        return []

    def instruction_files(self, root: Path | None) -> list[Path]:
        """Where it looks for standing instructions, in its order. No root means the person's."""
        raise NotImplementedError

    def instruction_file(self, root: Path | None) -> Path | None:
        """The file to write in: the first that exists, since a new one could hide it."""
        files = self.instruction_files(root)
        return next((file for file in files if file.is_file()), next(iter(files), None))

    def new_instruction_file(self, path: Path) -> tuple[str, list[str]]:
        """What a new instruction file starts with, and the lines that import those it hides."""
        return "", []

    def blocked(self, scope: Scope, start: Path) -> str:
        """Says why a hook in this scope would not run in a session started here, if so."""
        return ""

    def problems(self, start: Path) -> Iterator[str]:
        """Says what else would keep a session started here from its synced files or MCP tools."""
        return iter(())

    def notes(self, start: Path) -> Iterator[str]:
        return iter(())

    def keeps_out(self, plugin: str, start: Path) -> str:
        """Says why a session started here would lack a synced Plugin's guards, if so."""
        return ""

    def helper_addresses(self, here: Path) -> set[str | None]:
        """Every address to which it may send what the token helper prints."""
        return set()

    def missing_reply(self, message: str) -> object:
        """The hook's reply that shows a message to the person."""
        return {"systemMessage": message}

    def commands(self, scope: Scope) -> list[HookCommand]:
        shared = self.merges_same_hooks and scope.name != "system"
        return [
            HookCommand(
                entry.event,
                entry.matcher,
                " ".join(["hook", self.name, *entry.arguments.split()])
                + f" --from {'shared' if shared else scope.name}",
                None if entry.arguments else self.missing_reply(missing_message(scope)),
                entry.skip_if,
            )
            for entry in hook.of(self.name).entries
        ]

    def relay_arguments(self) -> list[str]:
        return ["hook", self.name, "--mcp"]

    def helper_command(self) -> str:
        """Both a POSIX shell and cmd.exe read this. A helper that fails stops the connection."""
        return f"apistash hook {self.name} --headers --beside-key || echo {{}}"


def of(client: str) -> Setup:
    setup: Setup = registry.load(client, "setup").SETUP
    return setup


def every() -> list[Setup]:
    return list(map(of, registry.PACKAGES))


def missing_message(scope: Scope) -> str:
    if scope.name != "system":
        return f"{_MISSING} Install it from the page at the address in .apistash.json."
    if scope.platform == "windows":
        return f"{_MISSING} Run: irm {scope.address}/install.ps1 | iex"
    return f"{_MISSING} Run: curl -fsSL {scope.address}/install.sh | sh"


def grouped(handlers: list[tuple[HookCommand, Json]]) -> dict[str, list[Json]]:
    """Arranges handlers as most clients take them: by event, in one group for each matcher."""
    events: dict[str, list[Json]] = {}
    for command, handler in handlers:
        matcher = {"matcher": command.matcher} if command.matcher else {}
        events.setdefault(command.event, [matcher | {"hooks": []}])[0]["hooks"].append(handler)
    return events


def allows_only_managed_hooks(policies: list[Path]) -> str:
    """Names the policy that says so. Claude Code and Copilot spell these settings alike."""
    file, only = deciding(policies, "allowManagedHooksOnly")
    file = file if only is True else _plugins_only(policies, "hooks")
    return f"{file} allows only managed hooks. {ASK_IT}" if file else ""


def enabling(files: list[Path], plugin: str) -> tuple[Path | None, bool]:
    """The first of the settings files that names a synced Plugin, and whether it is on there."""
    for file in files:
        for name, is_on in table_in(file, "enabledPlugins").items():
            if name.startswith(f"{plugin}@{MARKETPLACE}"):
                return file, is_on is True
    return None, False


def refuses_plugins(policies: list[Path]) -> str:
    """Names the policy that admits only some marketplaces, none of them a folder on the laptop."""
    file, allowed = deciding(policies, "strictKnownMarketplaces")
    if isinstance(allowed, list) and "pathPattern" not in str(allowed):
        return f"{file} allows only some marketplaces."
    file, only = deciding(policies, "allowManagedHooksOnly")
    return f"{file} allows only managed hooks." if only is True else ""


def left_to_plugins(policies: list[Path]) -> Iterator[str]:
    for kind, noun in (("agents", "subagents"), ("skills", "skills"), ("mcp", "MCP servers")):
        if file := _plugins_only(policies, kind):
            yield f"{file} lets only plugins add {noun}."


def _plugins_only(policies: list[Path], kind: str) -> Path | None:
    file, kinds = deciding(policies, "strictPluginOnlyCustomization")
    return file if kinds is True or (isinstance(kinds, list) and kind in kinds) else None


def file_names(files: list[Path], *place: str) -> list[str]:
    """The plain file names that a setting gives, in the first of these files that has it."""
    value: Any = deciding(files, *place)[1]
    names = value if isinstance(value, list) else [value]
    return [
        name for name in names if isinstance(name, str) and re.fullmatch(r"\.?\w[\w .-]*", name)
    ]
