"""Copilot CLI loads Claude Code's plugins, and runs their hooks."""

from apistash_cli.clients.plugins import OTHER_MANIFESTS, Plugins


class Copilot(Plugins):
    loads_whole = is_personal = True
    misleading = (*OTHER_MANIFESTS, ".github/")
    settings, home_settings = "copilot/settings.local.json", "settings.json"


PLUGINS = Copilot()
