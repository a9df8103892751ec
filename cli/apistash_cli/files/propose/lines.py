"""Carries the lines that somebody changed in a client's file back into the stored texts. Pure.

A file holds stored texts among lines that apistash wrote, and some lines in the client's own
syntax. Whatever the person did not touch stays exactly as it is stored.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from apistash.analysis.line_diff import Differ
from apistash.analysis.line_merge import Hunk, hunks, merged
from apistash_cli.system.failure import Failure

# For each line of the file that comes from a text: which text, and which line of it.
Origins = dict[int, tuple[int, int]]

_WORD = re.compile(r"\w+|\W")


def carried(synced: str, edited: str, texts: Sequence[str], *, verbatim: bool) -> list[str]:
    """Makes the edit in the texts. If `verbatim`, the file holds each whole or not at all.

    Otherwise it holds the first, with some lines changed for the client.
    """
    old, new = (_lines(each.rstrip("\r\n")) for each in (synced, edited))
    stored = [_lines(text) for text in texts]
    origins = _found(old, stored) if verbatim else _aligned(old, stored[0])
    changes: dict[int, list[Hunk]] = defaultdict(list)
    for hunk in hunks(old, new):
        for index, change in _placed(hunk, old, origins, stored):
            changes[index].append(change)
    return [_applied(text, changes[index]) for index, text in enumerate(texts)]


def reworded(synced: str, edited: str, stored: str) -> str | None:
    """Makes an edit to a line's stored form, word by word. None if it touches what differs."""
    sides = (
        "\n".join(_WORD.findall(each.replace("\n", "\0"))) for each in (synced, edited, stored)
    )
    result = merged(*sides)
    return result and result.replace("\n", "").replace("\0", "\n")


def _lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")


def _found(file: list[str], texts: list[list[str]]) -> Origins:
    whole, origins, at = "\n".join(["", *file, ""]), Origins(), 0
    for index, lines in enumerate(texts):
        text = "\n".join(lines)
        core = text.strip("\n")
        if core.strip() and (start := whole.find(f"\n{core}\n", at)) >= 0:
            first, skipped = whole.count("\n", 0, start), len(text) - len(text.lstrip("\n"))
            origins |= {first + n: (index, skipped + n) for n in range(core.count("\n") + 1)}
            at = start + len(core) + 1
    return origins


def _aligned(file: list[str], text: list[str]) -> Origins:
    """Pairs the file's lines with the text's. Blank lines only fill the gaps between pairs."""
    here, there = ([n for n, line in enumerate(side) if line.strip()] for side in (file, text))
    pairs, old, new = [], 0, 0
    for run in Differ().runs([file[n] for n in here], [text[n] for n in there]):
        size = len(run.old)
        alike = (
            zip(range(size), range(size), strict=True)
            if size == len(run.new)
            else _alike(run.old, run.new)
        )
        pairs += [(here[old + n], there[new + m]) for n, m in alike]
        old, new = old + size, new + len(run.new)
    origins = {at: (0, number) for at, number in pairs}
    for (at, number), (following, its_number) in pairwise(sorted(pairs)):
        if following - at == its_number - number:
            origins |= {at + n: (0, number + n) for n in range(1, following - at)}
    return origins


def _alike(file: Sequence[str], text: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs the lines from the start, and then from the end, for as long as they share words."""
    most = min(len(file), len(text))

    def share_words(here: int, there: int) -> bool:
        return not set(file[here].split()).isdisjoint(text[there].split())

    first = next((n for n in range(most) if not share_words(n, n)), most)
    last = next((n for n in range(most - first) if not share_words(-1 - n, -1 - n)), most - first)
    yield from ((n, n) for n in range(first))
    yield from ((len(file) - 1 - n, len(text) - 1 - n) for n in range(last))


def _placed(
    hunk: Hunk, file: list[str], origins: Origins, texts: list[list[str]]
) -> Iterator[tuple[int, Hunk]]:
    """The change as changes to the texts. Its new lines go into the first that it touches."""
    touched: dict[int, list[int]] = defaultdict(list)
    for at in range(hunk.start, hunk.end):
        if at in origins:
            touched[origins[at][0]].append(at)
    for at in range(hunk.start, hunk.end):
        if at not in origins and file[at].strip() and not _heads_removed(at, file, origins, hunk):
            raise _not_stored(file[at])
    is_inside = hunk.start - 1 in origins and hunk.end in origins
    if not touched and hunk.lines and (is_inside or any(map(str.strip, hunk.lines))):
        yield _inserted(hunk, file, origins)
    lines = hunk.lines
    for index, numbers in touched.items():
        start, end = origins[numbers[0]][1], origins[numbers[-1]][1] + 1
        shown, stored = [file[at] for at in numbers], texts[index][start:end]
        yield (
            index,
            Hunk(start, end, lines if shown == stored else _in_stored_form(shown, lines, stored)),
        )
        lines = ()


def _heads_removed(at: int, file: list[str], origins: Origins, hunk: Hunk) -> bool:
    """Whether this line is the heading over a text, and goes with all of that text."""
    if not (file[at].startswith("#") and at + 2 in origins):
        return False
    index = origins[at + 2][0]
    return all(n < hunk.end for n, origin in origins.items() if origin[0] == index)


def _inserted(hunk: Hunk, file: list[str], origins: Origins) -> tuple[int, Hunk]:
    """New lines join the text above them, or else the one below."""
    above, below = hunk.start - 1, hunk.end
    while above >= 0 and above not in origins and not file[above].strip():
        above -= 1
    while below < len(file) and below not in origins and not file[below].strip():
        below += 1
    # They follow a gap, and run straight into the text below.
    opens_next = above < hunk.start - 1 and hunk.end in origins and hunk.lines[-1].strip()
    if above in origins and not opens_next:
        (index, number), lines = origins[above], [*file[above + 1 : hunk.start], *hunk.lines]
        while origins.get(hunk.end) != (index, number + 1) and lines and not lines[-1].strip():
            lines.pop()
        return index, Hunk(number + 1, number + 1, tuple(lines))
    if below in origins:
        (index, number), lines = origins[below], [*hunk.lines, *file[hunk.end : below]]
        while not lines[0].strip():
            lines.pop(0)
        return index, Hunk(number, number, tuple(lines))
    raise _not_stored(next(filter(str.strip, hunk.lines)))


def _in_stored_form(shown: list[str], new: Sequence[str], stored: list[str]) -> tuple[str, ...]:
    if not new:
        return ()
    if (result := reworded("\n".join(shown), "\n".join(new), "\n".join(stored))) is None:
        raise _not_stored(next((each for each in shown if each not in stored), shown[0]))
    return tuple(result.split("\n"))


def _applied(text: str, changes: list[Hunk]) -> str:
    ending = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    lines = text.split(ending)
    for change in sorted(changes, key=lambda each: each[:2], reverse=True):
        lines[change.start : change.end] = change.lines
    return ending.join(lines)


def _not_stored(line: str) -> Failure:
    return Failure(
        f"the change at '{line.strip()[:80]}' is to what apistash writes for this client"
    )
