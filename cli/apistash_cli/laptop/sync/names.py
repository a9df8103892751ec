"""Gives each item its name among a client's files. Pure."""

from collections import Counter
from collections.abc import Mapping

from apistash_cli.clients.formats import Formats
from apistash_cli.laptop.sync.manifest import PROMPTS, SKILLS, Item
from apistash_cli.text.names import hashed


def local_names(items: list[Item], had: Mapping[str, str], client: Formats) -> dict[str, str]:
    """Returns each item's name by its ID. `had` has the names from before.

    An organization's item keeps its name. Another's does too unless two want it, and is then
    qualified as TEAM-NAME. It keeps the name that it had, unless the organization takes that.
    """
    bare = [client.file_name(i.type, i.name.rpartition("/")[2], i.facts) for i in items]
    wanted = Counter(zip(map(_group, items), bare, strict=True))
    taken: set[tuple[str, str]] = set()

    def turn(pair: tuple[Item, str]) -> tuple[bool, bool, bool, bool]:
        item, name = pair
        is_teams, is_renamed = "/" in item.name, name != item.name.rpartition("/")[2]
        return is_teams, is_teams and item.id not in had, is_renamed, item.type != SKILLS

    def name_for(item: Item, name: str) -> str:
        group, is_teams = _group(item), "/" in item.name
        choices = [had[item.id]] if is_teams and item.id in had else []
        if not is_teams or wanted[group, name] == 1:
            choices.append(name)
        if free := next((each for each in choices if (group, each) not in taken), None):
            return free
        qualified = client.file_name(item.type, item.name.replace("/", "-"))
        is_free = not wanted[group, qualified] and (group, qualified) not in taken
        return qualified if is_free else hashed(qualified, item.type, item.name)

    names = {}
    for item, name in sorted(zip(items, bare, strict=True), key=turn):
        names[item.id] = local = name_for(item, name)
        taken.add((_group(item), local))
    return names


def _group(item: Item) -> str:
    """Skills and Prompts are both started as /NAME, so they share their names."""
    return SKILLS if item.type == PROMPTS else item.type
