"""Copilot CLI loads Claude Code's plugins, and runs their hooks."""

from apistash_cli.clients.plugins import Plugins


class Copilot(Plugins):
    loads_whole = is_personal = True
    misleading = (
        *(".plugin/", ".github/", ".codex-plugin/", ".cursor-plugin/", "com.github.copilot/"),
        *("plugin.json", "hooks.json"),
    )
    settings, home_settings = "copilot/settings.local.json", "settings.json"


PLUGINS = Copilot()
