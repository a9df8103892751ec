"""Combines two people's changes to one text, line by line."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from apistash.analysis.line_diff import Differ


class Hunk(NamedTuple):
    """Replaces the old lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def hunks(old: Sequence[str], new: Sequence[str], differ: Differ | None = None) -> Iterator[Hunk]:
    start = 0
    for run in (differ or Differ()).runs(old, new):
        if not run.same:
            yield Hunk(start, start + len(run.old), tuple(run.new))
        start += len(run.old)


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' changes to `base`. None if they changed a line differently."""
    if_ours, if_theirs = resolutions(base, ours, theirs, Differ())
    return if_ours if if_ours == if_theirs else None


def resolutions(base: str, ours: str, theirs: str, differ: Differ) -> tuple[str, str]:
    """Both sides' changes, first with our side and then with theirs in the lines that clash."""
    lines = base.split("\n")
    mine, other = (list(hunks(lines, side.split("\n"), differ)) for side in (ours, theirs))

    def beyond(made: list[Hunk]) -> list[Hunk]:
        return [hunk for hunk in other if not any(_holds(each, hunk, lines) for each in made)]

    more = beyond(mine)
    undisputed = _clear_of(mine, more)
    return (
        _applied(lines, [*mine, *_clear_of(more, mine)]),
        _applied(lines, [*undisputed, *beyond(undisputed)]),
    )


def _clear_of(changes: list[Hunk], others: list[Hunk]) -> list[Hunk]:
    """Those of the changes that touch no line that the others change."""
    return [
        one
        for one in changes
        if not any(
            one.start == two.start or (one.start < two.end and two.start < one.end)
            for two in others
        )
    ]


def _applied(lines: list[str], changes: Iterable[Hunk]) -> str:
    lines = list(lines)
    for hunk in sorted(changes, reverse=True):
        lines[hunk.start : hunk.end] = hunk.lines
    return "\n".join(lines)


def _holds(outer: Hunk, inner: Hunk, lines: Sequence[str]) -> bool:
    """Whether one change makes another, perhaps with more beside it, as after an earlier merge."""
    if not outer.start <= inner.start <= inner.end <= outer.end:
        return False
    added, brought = "\n".join(inner.lines), "\n".join(outer.lines)
    removed = set(filter(None, lines[inner.start : inner.end])) - set(inner.lines)
    is_added = bool(added.strip()) and f"\n{added}\n" in f"\n{brought}\n"
    return outer == inner or (is_added and removed.isdisjoint(outer.lines))
