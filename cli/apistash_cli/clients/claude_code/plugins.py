"""Claude Code loads a plugin in place, and reads settings.local.json from any subfolder."""

from apistash_cli.clients.plugins import Plugins


class ClaudeCode(Plugins):
    loads_whole = applies_rules = is_personal = True
    settings, home_settings = "settings.local.json", "settings.json"


PLUGINS = ClaudeCode()
