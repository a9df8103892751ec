"""Two texts in two columns, with the lines and then the words that differ marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from apistash.analysis import line_diff
from apistash.analysis.line_diff import Differ
from apistash.services.versions.diff import Difference
from apistash_dashboard.web.words import label_of, sentence

# A page's work on lines and on words, in the steps of `Differ`.
MAX_PAIRS = 1_000_000
MAX_WORD_PAIRS = 400_000
# Past this many rows on a page, each further text is one row.
MAX_ROWS = 5_000

_USUAL = {"category_key": "general", "category_name": "General", "executable": "false"}

# Stretches of text, each with whether it differs.
Side = list[tuple[str, bool]]


@dataclass(frozen=True)
class Row:
    kind: Literal["same", "changed", "skipped"]
    old: Side
    new: Side
    lines: int = 0


class Comparer:
    """Compares all the texts of one page, within one budget of work."""

    def __init__(self) -> None:
        self._lines, self._words, self._room = Differ(MAX_PAIRS), Differ(MAX_WORD_PAIRS), MAX_ROWS

    def rows(self, old: str, new: str) -> Iterator[Row]:
        differ = self._lines if self._room > 0 else Differ(0)
        runs = differ.runs(old.splitlines(True), new.splitlines(True))
        self._room -= len(runs)
        for index, (same, before, after) in enumerate(runs):
            if not same:
                yield self._changed("".join(before), "".join(after))
                continue
            last = index == len(runs) - 1
            top, skipped, bottom = line_diff.around(before, first=index == 0, last=last)
            if top:
                yield _same("".join(top))
            if skipped:
                yield Row("skipped", [], [], skipped)
            if bottom:
                yield _same("".join(bottom))

    def _changed(self, old: str, new: str) -> Row:
        whole = Row("changed", [(old, False)] if old else [], [(new, False)] if new else [])
        if not old or not new or len(old) + len(new) > self._words.steps:
            return whole
        self._words.steps -= len(old) + len(new)
        runs = self._words.runs(*(re.findall(r"\w+|\s+|.", text) for text in (old, new)))
        kept = sum(len("".join(words).strip()) for same, words, _ in runs if same)
        # Marking nearly every word helps nobody.
        if kept * 3 <= min(len(old), len(new)):
            return whole
        return Row(
            "changed",
            [("".join(words), not same) for same, words, _ in runs if words],
            [("".join(words), not same) for same, _, words in runs if words],
        )


class Group(NamedTuple):
    title: str
    change: str
    differences: list[Difference]


def grouped(differences: list[Difference]) -> Iterator[Group]:
    """Groups differences by component. An added or removed one leaves out its default values."""
    for _, alike in groupby(
        differences, lambda each: (each.component, each.component or each.field)
    ):
        first, *_ = found = list(alike)
        title = first.component or sentence(label_of(first.field))
        whole = not first.component or any(each.field in ("key", "path") for each in found)
        if first.component and whole:
            usual = {"key": title, "path": title, "name": title} | _USUAL
            found = [each for each in found if (each.old or each.new) != usual.get(each.field)]
        yield Group(title, first.change if whole else "changed", found)


def _same(text: str) -> Row:
    return Row("same", side := [(text, False)], side)
