"""OpenCode's MCP servers. It gives one that it starts all of its own variables."""

from apistash import Json
from apistash_cli.clients.plugins import Plugins


class OpenCode(Plugins):
    settings = home_settings = "opencode.json"
    header = {"$schema": "https://opencode.ai/config.json"}
    table = "mcp"
    variable = "{{env:{}}}"

    def local(self, command: list[str], variables: list[str]) -> Json:
        return {"type": "local", "command": command}

    def remote(self, url: str, headers: dict[str, str], is_sse: bool) -> Json | None:
        # It would put a file's text in place of this, which no review has shown as such.
        if any("{file:" in text for text in (url, *headers, *headers.values())):
            return None
        return {"type": "remote"} | (super().remote(url, headers, is_sse) or {})


PLUGINS = OpenCode()
