"""Plans the Plugins of a login's copy for one client's folder."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath

from apistash.analysis import flat_front_matter
from apistash_cli.clients import formats, plugins
from apistash_cli.clients.formats import NOT_IN_FORCE, Written
from apistash_cli.clients.translate.plugin_settings import listing
from apistash_cli.clients.translate.plugins import guards_of, layout_in, write
from apistash_cli.laptop.sync import budget
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.ledger import Placed
from apistash_cli.laptop.sync.manifest import Item
from apistash_cli.laptop.sync.place import Place


def given(place: Place, copy: Copy, item: Item, local: str) -> formats.Item:
    delivered = copy.delivered(item)
    made = delivered.get("made", {})

    def read(sha256: str) -> bytes:
        return str(made[sha256]).encode() if sha256 in made else copy.file(item, sha256)

    folder = place.folder.as_posix()
    return formats.Item(item.type, local, delivered["definition"], place.kind, None, read, folder)


def written(
    place: Place,
    plugin: formats.Item,
    placed: Placed,
    withheld_guards: str,
    taken: set[str],
    is_free: Callable[[str], bool],
) -> tuple[Placed, Written]:
    """Renders a Plugin, without any part whose place is `taken` or is the person's."""
    whole = write(place.formats, plugin)
    free = tuple(unit for unit in whole.units if unit not in taken and is_free(unit))
    lost = (f"{unit} is left out, as another item has it" for unit in whole.units if unit in taken)
    waiting = [f"{NOT_IN_FORCE} until you agree: {withheld_guards}"] if withheld_guards else []
    placed = placed._replace(
        key=placed.key if free == whole.units else "",  # so that it is planned again
        lost=(*whole.lost, *lost),
        unenforced=(*whole.unenforced, *waiting),
        guards=_guards_in_force(place.client, plugin),
    )
    return placed, whole._replace(units=free if free[:1] == whole.units[:1] else ())


def held(
    place: Place, copy: Copy, items: list[Item], placed: Mapping[str, Placed]
) -> tuple[list[formats.Item], str]:
    """Those of the Plugins that lie in this folder, and the text of any marketplace."""
    pairs = ((item, placed.get(item.id)) for item in items)
    found = [given(place, copy, item, it.local) for item, it in pairs if it and it.units]
    return found, listing(place.client, place.folder, [each.name for each in found])


def listed_size(copy: Copy, item: Item) -> int:
    """The characters that a Plugin's skills, agents and commands take in a session's lists."""
    definition, size = copy.definition(item), 0
    layout = layout_in(
        formats.Item(item.type, item.name, definition, read=partial(copy.file, item))
    )
    digests = {file["path"]: file["sha256"] for file in definition["files"]}
    for type, paths in layout.parts.items() if layout else ():
        for path in paths:
            text = copy.file(item, digests[path]).decode(errors="replace")
            fields, body = flat_front_matter.read(text)
            part = {
                "description": fields.get("description"),
                "front_matter": fields,
                "template": body,
            }
            name = PurePosixPath(path.removesuffix("/SKILL.md")).stem
            size += budget.cost(type, f"{item.name}:{name}", part)
    return size


def _guards_in_force(client: str, plugin: formats.Item) -> str:
    """Names the guards that this client applies once it has loaded the Plugin."""
    own, layout = plugins.of(client), layout_in(plugin)
    hooks, rules = guards_of(layout) if layout else ([], [])
    return " and ".join(
        [*(hooks if own.loads_whole else ()), *(rules if own.applies_rules else ())]
    )
