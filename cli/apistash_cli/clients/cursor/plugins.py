"""Cursor's MCP servers."""

from apistash_cli.clients.plugins import Plugins


class Cursor(Plugins):
    settings = home_settings = "mcp.json"
    variable = "${{env:{}}}"
    project_variable = "${workspaceFolder}"


PLUGINS = Cursor()
