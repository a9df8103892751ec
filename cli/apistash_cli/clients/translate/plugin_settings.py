"""What switches Plugins on in a client's settings, once their files are in its folder."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from apistash_cli.clients import plugins
from apistash_cli.clients.formats import Item
from apistash_cli.clients.marks import PLUGIN_FOLDER
from apistash_cli.clients.plugins import MARKETPLACE, Entry
from apistash_cli.clients.translate import plugin_servers
from apistash_cli.clients.translate.plugins import layout_in, with_own_name
from apistash_cli.system.state import short_id


def listing(client: str, folder: Path, names: Sequence[str]) -> str:
    """For a client that loads whole plugins: the text of marketplace.json, in LISTING."""
    if not (names and plugins.of(client).loads_whole):
        return ""
    listed = [{"name": name, "source": f"./{name}"} for name in names]
    whole = {"name": _marketplace(folder), "owner": {"name": "apistash"}, "plugins": listed}
    return json.dumps(whole, indent=2) + "\n"


def entries(client: str, folder: Path, items: Sequence[Item]) -> Iterator[Entry]:
    """For the settings file of the client's `folder`. A project's names no path of this laptop."""
    own, marketplace = plugins.of(client), _marketplace(folder)
    if items and own.loads_whole:
        source = {"source": "directory", "path": str(folder / PLUGIN_FOLDER)}
        yield Entry(("extraKnownMarketplaces", marketplace), {"source": source})
    for item in items:
        if (layout := layout_in(item)) is None:
            continue
        for kind, rules in layout.rules.items() if own.applies_rules else ():
            for rule in (with_own_name(each, layout, item.name) for each in rules):
                yield Entry(("permissions", kind), rule, True, item.name)
        if own.loads_whole:
            yield Entry(("enabledPlugins", f"{item.name}@{marketplace}"), True, plugin=item.name)
            continue
        start = folder.as_posix() if item.place == "home" else folder.name
        yield from _launched(client, item, f"{start}/{PLUGIN_FOLDER}/{item.name}")
        for name, entry in plugin_servers.remote(own, layout).items():
            if entry:
                yield Entry((own.table, _name(item, name)), entry, plugin=item.name)


def entries_in_home(client: str, folder: Path, items: Sequence[Item]) -> Iterator[Entry]:
    """For the person's own settings, where a project's cannot be changed.

    Each of these starts its server only for a session in that project.
    """
    for item in items:
        path = (folder / PLUGIN_FOLDER / item.name).as_posix()
        yield from _launched(client, item, path, f"-{short_id(folder)[:6]}", "--within")


def _launched(client: str, item: Item, path: str, suffix: str = "", *flags: str) -> Iterator[Entry]:
    own, layout = plugins.of(client), layout_in(item)
    where = ["--dir", own.project_variable] if own.project_variable else []
    for name, server in plugin_servers.launched(layout).items() if layout else ():
        command = [*plugin_servers.launcher(client, path, name), *flags, *where]
        entry = own.local(command, plugin_servers.variables_of(server))
        yield Entry((own.table, _name(item, name) + suffix), entry, plugin=item.name)


def _name(item: Item, server: str) -> str:
    return re.sub(r"[^A-Za-z0-9-]", "-", server if server == item.name else f"{item.name}-{server}")


def _marketplace(folder: Path) -> str:
    """A client knows one folder by each name, so each project's has its own.

    Copilot reads Claude Code's settings too. With one name for both, it loads a plugin once.
    """
    return MARKETPLACE + short_id(folder.parent)[:8]
