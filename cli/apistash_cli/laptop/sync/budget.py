"""Chooses which subagents, skills, commands and Rule hints fit in a session's lists. Pure.

The choice depends only on the content. So every session gets the same lists, and the model's
prompt cache holds.
"""

from collections import Counter
from collections.abc import Iterable

from apistash import Json
from apistash_cli.clients.formats import MANUAL_ONLY
from apistash_cli.laptop.sync.manifest import AGENTS, PLUGINS, PROMPTS, RULES, SKILLS, Item
from apistash_cli.laptop.sync.place import Place
from apistash_cli.laptop.sync.texts import GLOB_HINT
from apistash_cli.text.front_matter import is_yes

# The characters that a client adds to each entry. Beside a subagent, it also names the tools.
_AROUND = {AGENTS: 16, SKILLS: 6, PROMPTS: 6, RULES: 6}
# Claude Code describes a command that has no description by this much of its first line.
_FIRST_LINE = 100
# When not everything fits, a twentieth of the budget is kept for saying that there is more.
_KEPT_BACK = 20
# The home folder is loaded beside every project's, so it leaves a third of the budget to those.
_LEFT_TO_PROJECTS = 3
# The order in which items get room.
_ASKED, _OWN, _TEAMS, _ORGANIZATIONS, _COMMANDS = range(5)


def cost(type: str, name: str, definition: Json) -> int:
    """The characters that an item takes in a list, or 0 if no list has it."""
    settings = definition.get("front_matter", {})
    if type == RULES:
        globs = definition.get("globs")
        said = [definition.get("load_when", ""), *([GLOB_HINT, *globs] if globs else ())]
    elif type == AGENTS:
        said = [definition["description"] or name, settings.get("tools", "All")]
    elif type in (SKILLS, PROMPTS) and not is_yes(settings.get(MANUAL_ONLY)):
        about = definition["description"] or definition.get("template", "")[:_FIRST_LINE]
        said = [about, settings.get("when_to_use", "")]
    else:
        return 0
    size = sum(len(str(each)) for each in said)
    return size + len(name) + _AROUND[type] if size else 0


def left_out(
    place: Place, items: Iterable[Item], role: str, budget: int, inherited: Iterable[Item]
) -> set[str]:
    """Returns the IDs of the items that do not fit. A budget of 0 has room for all.

    `inherited` are the items that the session lists anyway, from another folder.
    """
    if not budget:
        return set()
    listed = [item for item in items if _is_listed(place, item, role)]
    room = budget - _total(filter(_always_stays, listed))
    taken = _total(item for item in inherited if _is_listed(place, item, role))
    candidates = [item for item in listed if not _always_stays(item)]
    if _total(candidates) <= room - taken:
        return set()
    room -= budget // (_KEPT_BACK if place.root else _LEFT_TO_PROJECTS)
    in_turn = _in_turn(candidates, role)
    for position, item in enumerate(in_turn):
        room -= _total([item])
        # What another folder lists never crowds out what this one asks for.
        if room < (0 if _tier(item, role) == _ASKED else taken):
            return {each.id for each in in_turn[position:]}
    return set()


def _is_listed(place: Place, item: Item, role: str) -> bool:
    """Whether it would be in one of this session's lists, given room."""
    if not item.fact("listed"):
        return False
    if item.type == RULES:
        is_applied = place.formats.applies(item.facts or {}, place.kind)
        return item.joins(role) and (not is_applied or bool(item.fact("load_when")))
    return item.type != PROMPTS or place.formats.lists_commands


def _always_stays(item: Item) -> bool:
    return item.type == PLUGINS or bool(item.fact("globs"))


def _total(items: Iterable[Item]) -> int:
    return sum(item.fact("listed") for item in items)


def _in_turn(items: list[Item], role: str) -> list[Item]:
    """Sorts by tier. Within a tier the types take turns, so Agents cannot crowd out every Skill."""
    taken, turns = Counter[tuple[int, str]](), {}
    for item in sorted(items, key=lambda item: item.name):
        tier = _tier(item, role)
        taken[tier, item.type] += 1
        turns[item.id] = tier, taken[tier, item.type], item.type
    return sorted(items, key=lambda item: turns[item.id])


def _tier(item: Item, role: str) -> int:
    if item.type == PROMPTS:  # a person can still type one that is not listed
        return _COMMANDS
    if item.is_asked or (item.type, item.name) == (AGENTS, role):
        return _ASKED
    if item.name.startswith("me/"):
        return _OWN
    return _TEAMS if "/" in item.name else _ORGANIZATIONS
