"""Matches the patterns that users write. The hook imports this too.

A pattern may be a stranger's, so it is never given to `fnmatch`, which compiles it to a regular
expression. That alone can take more than a millisecond for one pattern.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

MOST_PATTERNS = 200
LONGEST_PATTERN = 200


def fits(text: str, pattern: str) -> bool:
    """Whether a text matches a pattern whose only wildcard is `*`.

    A Rule's `agents`, a tool policy and a trusted subject have such patterns.
    """
    if "*" not in pattern:
        return text == pattern
    first, *middle, last = pattern.split("*")
    at, end = len(first), len(text) - len(last)
    if at > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for part in middle:
        if (found := text.find(part, at, end)) < 0:
            return False
        at = found + len(part)
    return True


def is_wild(pattern: str) -> bool:
    return not set(pattern).isdisjoint("*?[")


class Patterns:
    """Patterns that choose items, as in `--only` and `use`.

    Each is a name or `TYPE:name`, in which `*`, `?` and `[…]` work as in a shell. Matching takes
    one step for each character of a name, however many patterns there are.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._all = frozenset(patterns)
        self._wild = _wildcards(self._all)

    def matching(self, type: str, name: str) -> set[str]:
        """Those that choose this item."""
        names = name, f"{type}:{name}"
        return {*self._all.intersection(names), *self._wild.matching(names)}


class _Wildcards:
    """Follows all the patterns through a name at once, by the shift-and method.

    Each part of each pattern has a bit, and so has its end. A bit is set while the characters so
    far match all that stands before it.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._parts: list[str] = []
        self._ending_at: dict[int, str] = {}
        self._starts = self._ends = 0
        for pattern in patterns:
            self._starts |= 1 << len(self._parts)
            self._parts += _parts(pattern)
            self._ends |= 1 << len(self._parts)
            self._ending_at[len(self._parts)] = pattern
            self._parts.append("")
        self._stars = self._bits({"*"})
        self._taking: dict[str, int] = {}

    def matching(self, names: Iterable[str]) -> Iterator[str]:
        ended = 0
        for name in names:
            ended |= self._after(name) & self._ends
        while ended:
            yield self._ending_at[last := ended.bit_length() - 1]
            ended ^= 1 << last

    def _after(self, name: str) -> int:
        stars, taking = self._stars, self._taking
        reached = self._starts | (self._starts & stars) << 1
        for character in name:
            if not reached:
                break
            if character not in taking:
                taking[character] = self._bits({p for p in {*self._parts} if _takes(p, character)})
            reached = (reached & taking[character]) << 1 | reached & stars
            reached |= (reached & stars) << 1  # a star can also stand for nothing
        return reached

    def _bits(self, parts: set[str]) -> int:
        return int("".join(["01"[part in parts] for part in reversed(self._parts)]) or "0", 2)


@lru_cache(maxsize=8)
def _wildcards(patterns: frozenset[str]) -> _Wildcards:
    return _Wildcards(filter(is_wild, patterns))


def _parts(pattern: str) -> Iterator[str]:
    """Its single characters and its `[…]`, with one star for a row of them."""
    at = 0
    while at < len(pattern):
        end = at
        if pattern[at] == "[":  # a ] that comes first is a member, and a [ with no end is itself
            end = max(at, pattern.find("]", at + (3 if pattern.startswith("[!", at) else 2)))
        if not pattern.startswith("**", at):
            yield pattern[at : end + 1]
        at = end + 1


def _takes(part: str, character: str) -> bool:
    """Whether the character gets past this part. None gets past a star, which keeps it."""
    if len(part) <= 1:
        return part != "*" and part in ("?", character)
    is_negated = part[1] == "!"
    members, at = part[2 if is_negated else 1 : -1], 0
    while at < len(members):
        last = at + 2 if members[at + 1 : at + 2] == "-" and at + 2 < len(members) else at
        if members[at] <= character <= members[last]:
            return not is_negated
        at = last + 1
    return is_negated
