"""A Plugin of a login's copy, in the form in which an adapter takes it."""

from apistash_cli.clients import formats, plugins
from apistash_cli.clients.translate.plugins import guards_of, layout_in
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.manifest import Item
from apistash_cli.laptop.sync.place import Place


def given(place: Place, copy: Copy, item: Item, local: str) -> formats.Item:
    delivered = copy.delivered(item)
    made = delivered.get("made", {})

    def read(sha256: str) -> bytes:
        return str(made[sha256]).encode() if sha256 in made else copy.file(item, sha256)

    folder = place.folder.as_posix()
    return formats.Item(item.type, local, delivered["definition"], place.kind, None, read, folder)


def guards_in_force(client: str, plugin: formats.Item) -> str:
    """In words, those that this client applies once it has loaded the Plugin."""
    own, layout = plugins.of(client), layout_in(plugin)
    hooks, rules = guards_of(layout) if layout else ([], [])
    return " and ".join(
        [*(hooks if own.loads_whole else ()), *(rules if own.applies_rules else ())]
    )
