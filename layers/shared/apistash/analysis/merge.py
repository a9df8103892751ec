"""Combines two people's changes to one definition, or to one set of settings.

Each field takes the value of whoever changed it. Components and other named entries are merged one
by one, and field by field within each. A text that both changed is merged by line. Where both
changed one thing differently, they clash.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from apistash import Json
from apistash.analysis.line_diff import Differ
from apistash.analysis.line_merge import resolutions

# How to settle a clash. "ours" and "theirs" decide the lines of a text that clash, and its other
# lines keep both sides' changes. "only ours" takes our value exactly.
Decision = Literal["ours", "theirs", "only ours"]

# The lists whose entries have a name, and the field that holds it.
KEYED_BY: Mapping[str, str] = {"components": "key", "arguments": "name", "files": "path"}


@dataclass(frozen=True)
class Clash:
    """A place that both sides changed differently.

    `place` is like ("identity",), ("components", KEY) or ("components", KEY, "instructions"). A
    list's own place stands for its order. A side that removed the thing has None.
    """

    place: tuple[str, ...]
    ours: Any
    theirs: Any
    # The value if that side wins. It differs from the side's own only for a text.
    if_ours: Any
    if_theirs: Any


# It is also asked about a text that both changed and whose lines do not clash. None leaves it open.
Decide = Callable[[Clash], Decision | None]


@dataclass(frozen=True)
class Merged:
    """The result of a merge. Where a clash is left, `value` has our side."""

    value: Json
    clashes: list[Clash]


def merge(
    base: Json,
    ours: Json,
    theirs: Json,
    *,
    sets: Collection[str] = (),
    decide: Decide = lambda _: None,
) -> Merged:
    """Merges two changes to `base`. `sets` names the lists in which order means nothing."""
    merger = Merger(decide, sets)
    return Merged(merger.fields((), base, ours, theirs), merger.clashes)


@dataclass
class Merger:
    """The steps of one merge, which collect its clashes and share one limit of work."""

    decide: Decide
    sets: Collection[str] = ()
    clashes: list[Clash] = field(default_factory=list)
    differ: Differ = field(default_factory=Differ)

    def fields(self, place: tuple[str, ...], base: Json, ours: Json, theirs: Json) -> Json:
        merged: Json = {}
        sides = base, ours, theirs
        names = [*(ours | theirs | base)]
        if any(side.get("encoding") == "base64" for side in sides):  # bytes have no lines to merge
            parts = [{n: side[n] for n in ("content", "encoding") if n in side} for side in sides]
            merged |= self.value((*place, "content"), *parts)
        for name in [name for name in names if name not in merged]:
            values: list[Any] = [side.get(name) for side in sides]
            if name in KEYED_BY and not place:
                merged[name] = self.entries(name, *(value or [] for value in values))
            elif name in self.sets:
                merged[name] = _members(*(value or [] for value in values))
            elif (value := self.value((*place, name), *values)) is not None or (
                name in ours and name in theirs
            ):
                merged[name] = value
        return merged

    def entries(self, name: str, *lists: list[Json]) -> list[Json]:
        base, ours, theirs = sides = [{e[KEYED_BY[name]]: e for e in each} for each in lists]
        merged = {}
        for key in ours | theirs:
            entries: list[Any] = [side.get(key) for side in sides]
            combine = self.value if None in entries else self.fields
            merged[key] = combine((name, key), *entries)
        orders = [[k for k in side if k in base and k in ours and k in theirs] for side in sides]
        ours_leads = [*ours] != [*base] and self.value((name,), *orders) == orders[1]
        order = _interleaved([*ours], [*theirs]) if ours_leads else _interleaved([*theirs], [*ours])
        return [merged[key] for key in order if merged[key] is not None]

    def value(self, place: tuple[str, ...], base: Any, ours: Any, theirs: Any) -> Any:
        """Merges a text by line, and takes anything else whole."""
        if ours == base:
            return theirs
        if theirs in (base, ours):
            return ours
        if_ours, if_theirs = ours, theirs
        if all(isinstance(side, str) for side in (base, ours, theirs)):
            if_ours, if_theirs = resolutions(base, ours, theirs, self.differ)
        decision = self.decide(clash := Clash(place, ours, theirs, if_ours, if_theirs))
        if decision is None and if_ours != if_theirs:
            self.clashes.append(clash)
        return {"ours": if_ours, "theirs": if_theirs, "only ours": ours}[decision or "ours"]


def _members(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    removed = set(base) - (set(ours) & set(theirs))
    first, second = (theirs, ours) if ours == base else (ours, theirs)
    return [each for each in dict.fromkeys([*first, *second]) if each not in removed]


def _interleaved(first: list[str], second: list[str]) -> list[str]:
    """`first`, with each key that only `second` has after the key that it follows there."""
    order, at = list(first), 0
    for key in second:
        if key not in order:
            order.insert(at, key)
        at = order.index(key) + 1
    return order
