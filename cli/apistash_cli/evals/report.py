"""Turns the runs' scores into the report that is printed, and attached to a proposal."""

from collections import Counter, defaultdict
from statistics import fmean

from apistash.analysis.verdict import most_changed
from apistash.models.evaluation import (
    LINE_CHARACTERS,
    MAX_FAILED,
    MAX_LEFT_OUT,
    TEXT_CHARACTERS,
    CaseResult,
    Report,
    Side,
)
from apistash_cli.evals.plan import Plan
from apistash_cli.evals.redaction import Redactor
from apistash_cli.evals.runner import Unreachable
from apistash_cli.evals.schedule import Outcomes
from apistash_cli.evals.scoring import Score
from apistash_cli.evals.subject import Subject, label_of
from apistash_cli.system.output import count


def report_of(
    subject: Subject, plan: Plan, outcomes: Outcomes, runner: str, source: str, redact: Redactor
) -> Report:
    """Builds the report. A case takes part only if both of its sides have a score."""
    scores, unscored = defaultdict[tuple[str, str], list[Score]](list), Counter[tuple[str, str]]()
    for run in plan.runs:
        if isinstance(outcome := outcomes[run.key], Score):
            scores[run.case.task_id, run.side].append(outcome)
        else:
            unscored[label_of(getattr(subject, run.side)), outcome] += 1
    cases = [
        CaseResult(
            name=redact(case.name, LINE_CHARACTERS),
            prompt=redact(case.prompt, TEXT_CHARACTERS),
            before=_side(before, redact),
            after=_side(after, redact),
        )
        for case in plan.cases
        if (before := scores[case.task_id, "before"]) and (after := scores[case.task_id, "after"])
    ]
    if not cases:
        raise Unreachable(f"no case has a score on both sides: {unscored.most_common(1)[0][0][1]}")
    left_out = [
        f"No score for {count(number, 'run')} with {label}: {cause}"
        for (label, cause), number in unscored.items()
    ]
    if unpaired := len(plan.cases) - len(cases):
        left_out.insert(0, f"Left out, for lack of a score: {count(unpaired, 'case')}")
    if len(left_out := left_out + plan.left_out) > MAX_LEFT_OUT:
        left_out[MAX_LEFT_OUT - 1 :] = [f"And {len(left_out) - MAX_LEFT_OUT + 1:,} more"]
    models = sorted({score.model for each in scores.values() for score in each} - {""})
    return Report(
        runner=redact(runner, LINE_CHARACTERS),
        model=redact(", ".join(models), LINE_CHARACTERS),
        source=redact(source, LINE_CHARACTERS),
        cases=cases,
        left_out=[redact(each, LINE_CHARACTERS) for each in left_out],
    )


def for_attaching(report: Report) -> Report:
    """Shrinks the report: all scores stay, but only the texts that a reviewer is shown."""
    shown = set(map(id, most_changed(report.cases)))
    cases = [
        case
        if id(case) in shown
        else CaseResult(before=_bare(case.before), after=_bare(case.after))
        for case in report.cases
    ]
    return report.but(cases=cases)


def _side(scores: list[Score], redact: Redactor) -> Side:
    passed = [each for each in scores if not each.failed]
    failed = [each for each in scores if each.failed]
    typical = (passed if len(passed) > len(failed) else failed)[0]
    return Side(
        runs=len(scores),
        passed=len(passed),
        tokens=round(fmean(each.tokens for each in scores)),
        answer=redact(typical.answer, TEXT_CHARACTERS),
        failed=[redact(each, LINE_CHARACTERS) for each in typical.failed[:MAX_FAILED]],
    )


def _bare(side: Side) -> Side:
    return side.but(answer="", failed=[])
