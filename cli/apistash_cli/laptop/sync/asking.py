"""What one folder gets of all that its login may ask for, and which of that may run there."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from apistash.models.patterns import Patterns
from apistash_cli.laptop import project
from apistash_cli.laptop.sync.manifest import AGENTS, Item, Manifest


def view(manifest: Manifest, role: str, use: tuple[str, ...], agreed: Collection[str]) -> Manifest:
    """The manifest with only the usual items, and those that are asked for.

    `role` is the one that a session gets. `use` and `agreed` are the project's.
    """
    own = manifest.asking
    if not (use or own.use or any(item.when_asked for item in manifest.items)):
        return manifest
    asked = chosen(manifest, (*use, *own.use))
    asked.update(item.id for item in [manifest.agent(role)] if item and item.when_asked)
    trusted = chosen(manifest, own.agreed) | {f"{AGENTS}:{manifest.assigned.name}"}
    if len(own.agreed) < len(own.use):  # a key without its member's rights agrees on this laptop
        agreed = [*agreed, *project.at(None).choices().get("agreed", ())]

    def as_given(item: Item) -> Item:
        is_agreed = item.id in trusted or consent(manifest, item.id) in agreed
        is_disarmed = bool(item.when_asked) and item.is_ready and not is_agreed
        return item._replace(is_asked=True, is_disarmed=is_disarmed)

    items = (as_given(item) if item.id in asked else item for item in manifest.items)
    return manifest._replace(items=[item for item in items if item.is_asked or not item.when_asked])


def consent(manifest: Manifest, id: str) -> str:
    """What is saved when a person agrees that an item may run."""
    return f"{manifest.account} {id}"


def matches(manifest: Manifest, patterns: Iterable[str]) -> dict[str, list[str]]:
    """The IDs of the items that each pattern chooses."""
    if not (patterns := tuple(patterns)):
        return {}
    return _matches(patterns, tuple(item[:2] for item in manifest.items))


@lru_cache(maxsize=8)
def _matches(patterns: tuple[str, ...], items: tuple[tuple[str, str], ...]) -> dict[str, list[str]]:
    found, chooser = {pattern: list[str]() for pattern in patterns}, Patterns(patterns)
    for type, name in items:
        for pattern in chooser.matching(type, name):
            found[pattern].append(f"{type}:{name}")
    return found


def unmet(manifest: Manifest, patterns: Iterable[str]) -> list[str]:
    """The patterns that match nothing. A laptop cannot tell a missing item from a hidden one."""
    return [pattern for pattern, ids in matches(manifest, patterns).items() if not ids]


def chosen(manifest: Manifest, patterns: Iterable[str]) -> set[str]:
    """The IDs of the items that any of the patterns chooses."""
    return {id for ids in matches(manifest, patterns).values() for id in ids}
