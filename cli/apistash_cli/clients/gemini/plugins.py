"""Gemini CLI's MCP servers."""

from apistash import Json
from apistash_cli.clients.plugins import Plugins


class Gemini(Plugins):
    settings = home_settings = "settings.json"

    def remote(self, url: str, headers: dict[str, str], is_sse: bool) -> Json | None:
        return {"type": "sse" if is_sse else "http"} | (super().remote(url, headers, is_sse) or {})


PLUGINS = Gemini()
