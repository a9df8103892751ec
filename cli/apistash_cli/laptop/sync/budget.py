"""Chooses what a session's lists of subagents, skills and Rules have room for. Pure.

The choice depends on nothing but the content, so every session lists the same, and the model's
prompt cache holds.
"""

from collections import Counter
from collections.abc import Callable, Iterable

from apistash import Json
from apistash_cli.clients.formats import MANUAL_ONLY
from apistash_cli.laptop.sync.manifest import AGENTS, RULES, SKILLS, Item
from apistash_cli.text.front_matter import is_yes

# What a client puts around a name and a description. Beside a subagent, it also names its tools.
_AROUND = {AGENTS: 16, SKILLS: 6, RULES: 6}
# Past the budget, one part in so many is kept for telling the model that there is more.
_KEPT_BACK = 20
# The home folder is loaded beside every project's, so it leaves one part in so many to the project.
_LEFT_TO_PROJECTS = 3


def cost(item: Item, definition: Json) -> int:
    """The characters that an item takes in a list. 0 if it is in none."""
    settings = definition.get("front_matter", {})
    if item.type == RULES:
        said = [definition.get("load_when", ""), *definition.get("globs", ())]
    elif item.type == AGENTS:
        said = [definition["description"] or item.name, settings.get("tools", "All")]
    elif item.type == SKILLS and not is_yes(settings.get(MANUAL_ONLY)):
        said = [definition["description"], settings.get("when_to_use", "")]
    else:
        return 0
    size = sum(len(str(each)) for each in said)
    return size and size + len(item.name) + _AROUND[item.type]


def left_out(
    items: Iterable[Item], role: str, budget: int, is_applied: Callable[[Item], bool], is_home: bool
) -> set[str]:
    """The IDs of those that do not fit. `is_applied` says if the client applies a Rule itself."""
    room, candidates = budget, []
    for item in items if budget else ():
        if item.type == RULES and item.fact("globs"):
            is_hinted = item.joins(role) and (item.fact("load_when") or not is_applied(item))
            room -= _cost_of(item) if is_hinted else 0
        elif _cost_of(item) and (item.type != RULES or item.joins(role)):
            candidates.append(item)
    if sum(map(_cost_of, candidates)) <= room:
        return set()
    room -= budget // (_LEFT_TO_PROJECTS if is_home else _KEPT_BACK)
    in_turn = _in_turn(candidates, role)
    for position, item in enumerate(in_turn):
        if (room := room - _cost_of(item)) < 0:
            return {each.id for each in in_turn[position:]}
    return set()


def _cost_of(item: Item) -> int:
    return int(item.fact("listed") or 0)


def _in_turn(items: list[Item], role: str) -> list[Item]:
    """Within each tier the types take turns, so that many Agents do not crowd out every Skill."""
    taken, turns = Counter[tuple[int, str]](), {}
    for item in sorted(items, key=lambda item: item.name):
        tier = _tier(item, role)
        taken[tier, item.type] += 1
        turns[item.id] = tier, taken[tier, item.type], item.type
    return sorted(items, key=lambda item: turns[item.id])


def _tier(item: Item, role: str) -> int:
    if item.is_asked or (item.type, item.name) == (AGENTS, role):
        return 0
    if item.name.startswith("me/"):
        return 1
    return 2 if "/" in item.name else 3
