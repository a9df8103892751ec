"""The line diff is right for any texts, as short as can be, and stops when its work runs out."""

import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apistash.analysis.line_diff import Differ

LINES = st.lists(st.sampled_from("abc"), max_size=30)


def longest_common(old, new):
    @cache
    def of(i, j):
        if i == len(old) or j == len(new):
            return 0
        return 1 + of(i + 1, j + 1) if old[i] == new[j] else max(of(i + 1, j), of(i, j + 1))

    return of(0, 0)


@pytest.mark.thorough
@given(LINES, LINES, st.sampled_from([0, 20, 10_000]))
def test_the_runs_give_back_both_texts_however_little_work_is_left(old, new, steps):
    runs = Differ(steps).runs(old, new)
    assert [line for run in runs for line in run.old] == old
    assert [line for run in runs for line in run.new] == new
    assert all(run.old == run.new for run in runs if run.same)
    if steps == 10_000:
        assert sum(len(run.old) for run in runs if run.same) == longest_common(old, new)


@given(LINES, LINES, LINES)
def test_a_unified_diff_turns_the_old_text_into_the_new(old, new, middle):
    old, new = [*old, *middle, *new], [*new, *middle, *old]
    patched, at = [], 0
    for line in Differ().unified(old, new):
        if header := re.fullmatch(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", line):
            start = int(header[1]) - bool(int(header[2]))
            patched, at = patched + old[at:start], start
            assert len(patched) == int(header[3]) - bool(int(header[4]))
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            patched.append(line[1:])
    assert patched + old[at:] == new


def test_all_comparisons_share_one_limit():
    class Counted(str):
        comparisons = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Counted.comparisons += 1
            return str.__eq__(self, other)

    differ = Differ(10_000)
    for _ in range(20):
        differ.runs([Counted("a")] * 5000, ["a", "b"] * 99)
    assert 5_000 < Counted.comparisons < 11_000


def test_a_few_changes_in_a_long_text_are_found():
    old = [str(n % 100) for n in range(50_000)]
    new = [line + "!" * (n % 10_000 == 5) for n, line in enumerate(old)]
    assert sum(not run.same for run in Differ().runs(old, new)) == 5
