"""What a client's plugins.py declares: whether it loads a whole plugin, and how it lists a server.

An adapter subclasses `Plugins`. By default a client gets a Plugin's parts as files of its own, and
its MCP servers as entries in its settings.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from apistash import Json
from apistash_cli.clients import registry

# The start of the name of each marketplace that a sync writes.
MARKETPLACE = "apistash-"
# In a Plugin's folder: the servers that `apistash hook CLIENT --serve` can start.
LAUNCHED = ".apistash-servers.json"
# What another client would load from a plugin's folder, in place of what a review has shown.
OTHER_MANIFESTS = (
    *(".plugin/", ".github/plugin/", ".codex-plugin/", ".cursor-plugin/", "com.github.copilot/"),
    *("plugin.json", "hooks.json"),
)
# ${NAME}, or ${NAME:-default}.
VARIABLE = re.compile(r"\$\{([A-Za-z_][\w.]{0,200})(?::-([^{}]*+))?\}")


class Entry(NamedTuple):
    """One value in a client's settings, or one member of a list there."""

    place: tuple[str, ...]
    value: Any
    is_member: bool = False
    # The name of the Plugin that needs it, if only one does.
    plugin: str = ""


class Plugins:
    # Whether it loads Claude Code's format itself, with the hooks, from a marketplace on the disk.
    loads_whole = False
    # Whether it applies Claude Code's deny and ask rules.
    applies_rules = False
    # The starts of paths that are left out of a whole plugin. Copilot loads Claude Code's copy too.
    misleading: tuple[str, ...] = OTHER_MANIFESTS

    # Its settings file, from its folder in a project and from its home.
    settings: str
    home_settings: str
    # Whether the project's file is one person's, and so never committed.
    is_personal = False
    # What a new file starts with.
    header: Mapping[str, Any] = {}
    table = "mcpServers"
    # How its settings name an environment variable.
    variable = "${{{}}}"
    # How they name the project's folder, if it starts a server somewhere else.
    project_variable = ""

    def file(self, folder: Path, is_home: bool) -> Path:
        return folder / (self.home_settings if is_home else self.settings)

    def local(self, command: list[str], variables: list[str]) -> Json:
        """A server that it starts, and gives these variables."""
        passed = {name: self.variable.format(name) for name in variables}
        return {"command": command[0], "args": command[1:]} | ({"env": passed} if passed else {})

    def remote(self, url: str, headers: dict[str, str], is_sse: bool) -> Json | None:
        """The texts name variables as ${NAME}. None if it has no way to say this."""
        spelled = {name: self._spelled(value) for name, value in headers.items()}
        return {"url": self._spelled(url)} | ({"headers": spelled} if spelled else {})

    def _spelled(self, text: str) -> str:
        return VARIABLE.sub(lambda found: self.variable.format(found[1]), text)


def of(client: str) -> Plugins:
    plugins: Plugins = registry.load(client, "plugins").PLUGINS
    return plugins
