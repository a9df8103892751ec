"""Finds what two lists of lines or words share, within a fixed amount of work.

The search is Myers's ("An O(ND) Difference Algorithm and Its Variations", 1986), which is quick for
a few changes in a text of any length. When the work runs out, the rest is reported as replaced:
that is coarser than it could be, and still correct.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

# About a second, and enough for a thousand changed lines in one text.
STEPS = 1_500_000
CONTEXT_LINES = 3


class Run(NamedTuple):
    """A stretch that is the same on both sides, or that was replaced."""

    same: bool
    old: Sequence[str]
    new: Sequence[str]


class Differ:
    """Compares lists. Use one for a whole page or command, so that all share one limit of work."""

    def __init__(self, steps: int = STEPS) -> None:
        self.steps = steps

    def runs(self, old: Sequence[str], new: Sequence[str]) -> list[Run]:
        """Same and replaced stretches in turn. Joined, they give back both lists."""
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        middle = self._matches(old[head : len(old) - tail], new[head : len(new) - tail])
        matches = [(0, 0, head), *((i + head, j + head, size) for i, j, size in middle)]
        runs, x, y = [], 0, 0
        for i, j, size in [*matches, (len(old) - tail, len(new) - tail, tail)]:
            if (i, j) != (x, y):
                runs.append(Run(False, old[x:i], new[y:j]))
            x, y = i + size, j + size
            if size:
                runs.append(Run(True, old[i:x], new[j:y]))
        return runs

    def unified(self, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
        """The lines of a unified diff, without the two that name the files."""
        runs, starts = self.runs(old, new), [0, 0]
        hunk: list[str] = []
        for index, run in enumerate(runs):
            if not run.same:
                hunk += [*(f"-{line}" for line in run.old), *(f"+{line}" for line in run.new)]
                continue
            top, skipped, bottom = around(run.old, first=index == 0, last=index == len(runs) - 1)
            hunk += (f" {line}" for line in top)
            if skipped:
                yield from _hunk(hunk, starts)
                hunk, starts = [], [start + skipped for start in starts]
            hunk += (f" {line}" for line in bottom)
        if any(not run.same for run in runs):
            yield from _hunk(hunk, starts)

    def _matches(self, old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int]]:
        """Shared stretches as (start in old, start in new, length). None once the work runs out."""
        if set(old).isdisjoint(new):
            return []
        floor = self.steps // 2  # one hard comparison leaves some work for the next
        # A row for each number of edits. Its entry k is how far into `old` one gets with k
        # removals, and additions for the other edits.
        rows: list[list[int]] = []
        while True:
            edits, row = len(rows), []
            for removals in range(edits + 1):
                start = x = _step(rows[-1], removals)[1] if rows else 0
                y = x + edits - 2 * removals
                while x < len(old) and y < len(new) and old[x] == new[y]:
                    x, y = x + 1, y + 1
                row.append(x)
                self.steps -= 1 + x - start
                if x >= len(old) and y >= len(new):
                    return _traced([*rows, row], removals)
                if self.steps <= floor:
                    return []
            rows.append(row)


def around(
    lines: Sequence[str], *, first: bool, last: bool
) -> tuple[Sequence[str], int, Sequence[str]]:
    """Splits unchanged lines: context after a change, a count to skip, and context before one."""
    start, end = (0 if first else CONTEXT_LINES), len(lines) - (0 if last else CONTEXT_LINES)
    return (lines, 0, []) if end - start < 2 else (lines[:start], end - start, lines[end:])


def _step(row: list[int], removals: int) -> tuple[int, int]:
    """The entry of the row before that leads furthest, and where one more edit lands in `old`."""
    if removals == 0 or (removals < len(row) and row[removals - 1] < row[removals]):
        return removals, row[removals]
    return removals - 1, row[removals - 1] + 1


def _traced(rows: list[list[int]], removals: int) -> list[tuple[int, int, int]]:
    matches = []
    for edits in reversed(range(len(rows))):
        before, start = _step(rows[edits - 1], removals) if edits else (0, 0)
        if size := rows[edits][removals] - start:
            matches.append((start, start + edits - 2 * removals, size))
        removals = before
    return matches[::-1]


def _hunk(lines: list[str], starts: list[int]) -> Iterator[str]:
    """Also moves `starts` past these lines."""
    if lines:
        ranges = []
        for side, other in enumerate("+-"):
            count = sum(line[0] != other for line in lines)
            ranges.append(f"{starts[side] + bool(count)},{count}")
            starts[side] += count
        yield f"@@ -{ranges[0]} +{ranges[1]} @@"
        yield from lines


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))
