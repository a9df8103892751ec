"""Sums up an evaluation's cases, in figures and in words, for the command and the page alike."""

from collections.abc import Sequence
from statistics import fmean

from apistash.analysis.paired import FEWEST_CASES, SMALLEST_SOUGHT, compare
from apistash.models.evaluation import CaseResult, Pair, Summary

MOST_SHOWN = 8


def summary_of(cases: Sequence[CaseResult]) -> Summary:
    """Sums up the cases. Each counts once, however often it was run."""
    found = compare([case.difference for case in cases])
    counted = [case for case in cases if case.before.tokens and case.after.tokens]
    return Summary(
        verdict=found.verdict,
        difference=found.difference,
        interval=(found.low, found.high),
        pass_rate=Pair(
            before=fmean(case.before.rate for case in cases),
            after=fmean(case.after.rate for case in cases),
        ),
        tokens=_tokens(counted) if counted else None,
        case_count=len(cases),
        run_count=sum(case.before.runs + case.after.runs for case in cases),
        improved=sum(case.difference > 0 for case in cases),
        worsened=sum(case.difference < 0 for case in cases),
        cases_needed=found.cases_needed,
    )


def most_changed(cases: Sequence[CaseResult]) -> list[CaseResult]:
    """The cases that are worth a look. Those that got worse come first."""
    changed = (case for case in cases if case.difference)
    return sorted(changed, key=lambda c: (c.difference > 0, -abs(c.difference)))[:MOST_SHOWN]


def points(share: float) -> str:
    """A difference in percentage points. Only zero itself is written as 0."""
    if 0 < abs(share) < 0.01:
        return f"{share * 100:+.1g}"
    return f"{share * 100:+.0f}" if share else "0"


def in_words(summary: Summary) -> str:
    low, high = map(points, summary.interval)
    said = f"{points(summary.difference)} points, with a 95% interval from {low} to {high}."
    if summary.cases_needed is None:
        return said
    if summary.case_count < FEWEST_CASES:
        said += f" Fewer than {FEWEST_CASES} cases cannot give a verdict."
    sought = max(abs(summary.difference), SMALLEST_SOUGHT) * 100
    return (
        f"{said} To see a difference of {sought:.0f} points would take about "
        f"{summary.cases_needed:,} cases."
    )


def _tokens(cases: Sequence[CaseResult]) -> Pair:
    return Pair(
        before=round(fmean(case.before.tokens for case in cases)),
        after=round(fmean(case.after.tokens for case in cases)),
    )
