"""Works out the runs that an evaluation needs, before any is made."""

from typing import Literal, NamedTuple

from apistash import __version__
from apistash_cli.evals import checks
from apistash_cli.evals.cases import Case
from apistash_cli.evals.runner import Given, Runner
from apistash_cli.evals.subject import Subject, label_of
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import short_id

SideName = Literal["before", "after"]


class Run(NamedTuple):
    case: Case
    side: SideName
    given: Given
    # The same whenever this very run is wanted again.
    key: str

    @property
    def sentences(self) -> list[str]:
        """What a judge is asked about it."""
        return [each.value for each in self.case.checks if each.kind == "judge"]


class Plan(NamedTuple):
    # Each has only the checks that can be run.
    cases: list[Case]
    runs: list[Run]
    # The checks, the cases and the parts of the item that take no part, each with the reason.
    left_out: list[str]
    # What would run on this machine.
    would_run: list[str]


def plan(subject: Subject, cases: list[Case], runner: Runner, repeats: int) -> Plan:
    cases, left_out = _runnable(cases, runner.has_tools)
    if not cases:
        raise Failure("\n  ".join(["No case has a check that can be run.", *left_out[:10]]))
    runs, differ = list[Run](), False
    for number, case in enumerate(cases):
        sides: list[tuple[SideName, Given]] = [
            ("before", runner.given(case, subject.before)),
            ("after", runner.given(case, subject.after)),
        ]
        differ |= sides[0][1] != sides[1][1]
        for repeat in range(repeats):
            # The sides take turns to go first, so a model that drifts favours neither.
            for side, given in sides if (number + repeat) % 2 == 0 else sides[::-1]:
                runs.append(Run(case, side, given, _key(case, side, given, repeat)))
    if not differ:
        hint = "" if runner.has_tools else " A Skill's other files are seen only with --client."
        raise Failure(
            f"The model would get the same with {label_of(subject.after)} as with "
            f"{label_of(subject.before)}, so there is nothing to compare."
            + (hint if subject.versions[0].files else "")
        )
    commands = (f"the check `{it.value}`" for c in cases for it in c.checks if it.kind == "command")
    would_run = [*runner.would_run(cases, subject.versions), *commands]
    lost = (f"Of {label_of(getattr(subject, r.side))}: {it}" for r in runs for it in r.given.lost)
    return Plan(cases, runs, [*dict.fromkeys(lost), *left_out], list(dict.fromkeys(would_run)))


def _runnable(cases: list[Case], has_tools: bool) -> tuple[list[Case], list[str]]:
    kept, left_out = list[Case](), list[str]()
    for case in cases:
        causes = {check: checks.why_not(check, has_tools) for check in case.checks}
        left_out += (f"A check is not run, as {why}. {it}" for it, why in causes.items() if why)
        if can_run := tuple(check for check, why in causes.items() if not why):
            kept.append(case._replace(checks=can_run))
        else:
            left_out.append(f"A case has no check that can be run: {case.name}")
    return kept, list(dict.fromkeys(left_out))


def _key(case: Case, side: SideName, given: Given, repeat: int) -> str:
    files = sorted((path, file.sha256, file.executable) for path, file in given.files.items())
    start = given._replace(files={})
    return short_id(__version__, case.task_id, case.checks, side, start, files, repeat)
