"""Patterns that choose items by name, as in `--only` and `use`. The hook imports this too."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

MOST_PATTERNS = 200
LONGEST_PATTERN = 200


def is_wild(pattern: str) -> bool:
    return not set(pattern).isdisjoint("*?[")


class Patterns:
    """Each is a name or `TYPE:name`, in which `*`, `?` and `[…]` work as in a shell."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._all = set(patterns)
        self._wild = [each for each in self._all if is_wild(each)]

    def matching(self, type: str, name: str) -> set[str]:
        """Those that choose this item."""
        id = f"{type}:{name}"
        wild = (each for each in self._wild if fnmatchcase(name, each) or fnmatchcase(id, each))
        return self._all.intersection((name, id)).union(wild)
