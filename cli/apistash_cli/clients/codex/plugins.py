"""Codex's MCP servers. It expands no variable, and passes on only those that it is told to."""

import re

from apistash import Json
from apistash_cli.clients.plugins import VARIABLE, Plugins


class Codex(Plugins):
    settings = home_settings = "config.toml"
    table = "mcp_servers"

    def local(self, command: list[str], variables: list[str]) -> Json:
        return super().local(command, []) | ({"env_vars": variables} if variables else {})

    def remote(self, url: str, headers: dict[str, str], is_sse: bool) -> Json | None:
        entry: Json = {"url": url}
        for name, value in headers.items():
            bearer = re.fullmatch(r"Bearer \$\{(\w+)\}", value)
            if bearer and name.lower() == "authorization":
                entry["bearer_token_env_var"] = bearer[1]
            elif whole := VARIABLE.fullmatch(value):
                entry.setdefault("env_http_headers", {})[name] = whole[1]
            elif VARIABLE.search(value):
                return None
            else:
                entry.setdefault("http_headers", {})[name] = value
        return None if is_sse or VARIABLE.search(url) else entry


PLUGINS = Codex()
