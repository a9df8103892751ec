"""Makes the changes between two texts in a third, line by line."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from apistash.analysis.line_diff import Differ


class Hunk(NamedTuple):
    """Replaces the old lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    start = 0
    for run in Differ().runs(old, new):
        if not run.same:
            yield Hunk(start, start + len(run.old), tuple(run.new))
        start += len(run.old)


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' changes to `base`. None if they changed a line differently."""
    lines = base.split("\n")
    mine, other = (list(hunks(lines, side.split("\n"))) for side in (ours, theirs))
    both = sorted([*mine, *(h for h in other if not any(_holds(m, h, lines) for m in mine))])
    if any(b.start < a.end or b.start == a.start for a, b in pairwise(both)):
        return None
    for hunk in reversed(both):
        lines[hunk.start : hunk.end] = hunk.lines
    return "\n".join(lines)


def _holds(outer: Hunk, inner: Hunk, lines: Sequence[str]) -> bool:
    """Whether one change makes another, perhaps with more beside it, as after an earlier merge."""
    if outer == inner or not outer.start <= inner.start <= inner.end <= outer.end:
        return outer == inner
    added, brought = "\n".join(inner.lines), "\n".join(outer.lines)
    removed = set(filter(None, lines[inner.start : inner.end])) - set(inner.lines)
    is_added = bool(added.strip()) and f"\n{added}\n" in f"\n{brought}\n"
    return is_added and removed.isdisjoint(outer.lines)


def carried(old: str, new: str, documents: Sequence[str]) -> list[str]:
    """The documents that `old` was read from, with each change made where its lines are.

    A change whose lines are in none of them is left out.
    """
    lines = old.split("\n")
    left, results = list(hunks(lines, new.split("\n"))), []
    for document in documents:
        own = document.split("\n")
        where = _positions(lines, own)
        left = [_beside_its_lines(hunk, lines, where) for hunk in left]
        placed = {hunk: _placed(hunk, lines, where) for hunk in left}
        for hunk, at in reversed(placed.items()):
            if at is not None:
                for index in reversed(range(hunk.start, hunk.end)):
                    if index in where:
                        del own[where[index]]
                own[at:at] = hunk.lines
        left = [hunk for hunk in left if placed[hunk] is None]
        results.append("\n".join(own))
    return results


def _positions(lines: Sequence[str], document: Sequence[str]) -> dict[int, int]:
    """Where each line is in the document, if it is there."""
    where, x, y = dict[int, int](), 0, 0
    for run in Differ().runs(lines, document):
        if run.same:
            where |= {x + step: y + step for step in range(len(run.old))}
        x, y = x + len(run.old), y + len(run.new)
    return where


def _beside_its_lines(hunk: Hunk, lines: Sequence[str], where: dict[int, int]) -> Hunk:
    """Moves a new paragraph up past a blank line that the document lacks, which changes no text."""
    start, end, new = hunk
    if start == end > 0 and start - 1 not in where and lines[start - 1] == new[-1] == "":
        return Hunk(start - 1, start - 1, ("", *new[:-1]))
    return hunk


def _placed(hunk: Hunk, lines: Sequence[str], where: dict[int, int]) -> int | None:
    """The document's line at which a hunk goes. Blank lines are alike, so none proves a place."""
    words = [index for index in range(hunk.start, hunk.end) if lines[index].strip()]
    if not all(index in where for index in words):
        return None
    before = next((i for i in reversed(range(hunk.start)) if lines[i].strip()), None)
    after = next((i for i in range(hunk.end, len(lines)) if lines[i].strip()), None)
    if words or before in where or after in where:
        if own := [where[index] for index in range(hunk.start, hunk.end) if index in where]:
            return own[0]
        if before in where:
            return next(where[i] for i in reversed(range(hunk.start)) if i in where) + 1
        return next(where[i] for i in range(hunk.end, len(lines)) if i in where)
    return 0 if before is None and after is None else None
