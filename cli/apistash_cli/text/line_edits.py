"""Makes the changes between two texts in a third, line by line."""

from collections.abc import Sequence

from apistash.analysis.line_diff import Differ
from apistash.analysis.line_merge import Hunk, hunks


def carried(old: str, new: str, documents: Sequence[str]) -> list[str]:
    """Applies the changes from `old` to `new` to the documents that `old` was read from.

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
