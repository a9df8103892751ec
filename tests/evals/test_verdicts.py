"""The statistics. benchmarks/verdicts.py has the simulation, and prints the docs' tables."""

from math import comb

import pytest

from apistash.analysis.paired import FEWEST_CASES, compare, t_quantile
from apistash.analysis.verdict import in_words, most_changed, points, summary_of
from apistash.models.evaluation import CaseResult, Side
from benchmarks.verdicts import share_of_verdicts


def case(before, after, runs=1):
    return CaseResult(before=Side(runs=runs, passed=before), after=Side(runs=runs, passed=after))


@pytest.mark.parametrize(
    ("degrees", "in_tables"), [(1, 12.706), (2, 4.303), (5, 2.571), (19, 2.093), (1000, 1.962)]
)
def test_the_quantiles_are_students(degrees, in_tables):
    assert t_quantile(degrees) == pytest.approx(in_tables, abs=0.0005)


def test_an_interval_worked_by_hand():
    # With the two imaginary cases: nine of 1 and one of -1, so a mean of 0.8 and an error of 0.2.
    assert compare([1] * 8)[:3] == pytest.approx((1, 0.8 - 2.3646 * 0.2, 1), abs=0.0001)
    assert compare([-1] * 8)[:3] == pytest.approx((-1, -1, 2.3646 * 0.2 - 0.8), abs=0.0001)


@pytest.mark.parametrize("cases", [5, 20, 100])
def test_with_no_true_difference_at_most_5_percent_give_a_verdict(cases):
    assert sum(share_of_verdicts(cases, 1, gain=0, evaluations=2000)) <= 0.05


@pytest.mark.thorough
@pytest.mark.parametrize("cases", [5, 20, 100])
def test_nor_do_more_with_repeats_or_when_gains_and_losses_cancel(cases):
    for repeats, spread in ((5, 0), (1, 0.3), (5, 0.3)):
        assert sum(share_of_verdicts(cases, repeats, 0, 2000, spread)) <= 0.05


def test_the_same_simulation_finds_a_true_difference():
    better, worse = share_of_verdicts(100, 1, gain=0.3, evaluations=200)
    assert (better > 0.95, worse) == (True, 0)


@pytest.mark.parametrize("cases", [6, 7, 12, 20, 50])
def test_the_exact_chance_of_a_false_verdict_when_every_run_is_a_toss_of_a_coin(cases):
    chance = sum(
        comb(cases, up) * comb(cases - up, down) * 0.25 ** (up + down) * 0.5 ** (cases - up - down)
        for up in range(cases + 1)
        for down in range(cases + 1 - up)
        if compare([1] * up + [-1] * down + [0] * (cases - up - down)).verdict != "unclear"
    )
    assert 0 < chance <= 0.05


def test_too_few_cases_give_no_verdict_however_often_they_are_repeated():
    for count in range(1, FEWEST_CASES):
        summary = summary_of([case(0, 20, runs=20)] * count)
        assert (summary.verdict, summary.difference) == ("unclear", 1)
        assert FEWEST_CASES <= summary.cases_needed <= 11
        assert "Fewer than 6 cases" in in_words(summary)
    assert summary_of([case(0, 1)] * FEWEST_CASES).verdict == "better"


def test_cases_that_all_agree_do_not_make_no_difference_certain():
    low, high = summary_of([case(1, 1)] * 10).interval
    assert (points(low), points(high)) == ("-28", "+28")


def test_the_cases_that_it_asks_for_would_give_a_verdict():
    seen = [case(0, 1)] * 3 + [case(1, 0)] + [case(1, 1)] * 6
    needed = summary_of(seen).cases_needed
    assert summary_of(seen * round(needed / 10)).verdict == "better"
    assert summary_of(seen * (needed // 30)).verdict == "unclear"


def test_what_got_worse_is_shown_first_and_a_small_bound_keeps_its_sign():
    changed = most_changed([case(0, 2, 2), case(1, 1, 2), case(2, 1, 2)])
    assert [each.difference for each in changed] == [-0.5, 1]
    assert [points(each) for each in (0.004, -0.0004, 0, 0.126)] == ["+0.4", "-0.04", "0", "+13"]
