"""Decides the checks that need no judge, while a run's project is still there."""

import os
import re

from apistash.models.definitions.patterns import matcher
from apistash_cli.evals.cases import UNKNOWN, Check
from apistash_cli.evals.project import Project
from apistash_cli.evals.redaction import is_secret
from apistash_cli.evals.runner import Attempt, NoScore

_NEED_TOOLS = ("file_exists", "used", "not_used")
# A name with a slash is a file that the run may have been meant to make.
_NO_PROGRAM = re.compile(r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found$")


def why_not(check: Check, has_tools: bool) -> str:
    """Why a check cannot be run at all, if so."""
    if check.kind == UNKNOWN:
        return "apistash has no such check"
    return "it needs --client" if check.kind in _NEED_TOOLS and not has_tools else ""


def passes(check: Check, attempt: Attempt, project: Project) -> bool:
    kind = check.kind.removeprefix("not_")
    if kind == "contains":
        holds = check.value in attempt.answer
    elif kind == "regex":
        holds = matcher(check.value)(attempt.answer.encode(errors="replace").decode())
    elif kind == "used":
        holds = check.value.lower() in attempt.used
    elif kind == "file_exists":
        holds = project.has(check.value)
    else:
        holds = _succeeds(check.value, attempt.answer, project)
    return holds == (kind == check.kind)


def _succeeds(command: str, answer: str, project: Project) -> bool:
    """Runs a check's command, without the person's keys, as it may run what the model wrote."""
    variables = {name: value for name, value in os.environ.items() if not is_secret(name)}
    ended = project.run(command, answer, variables)
    if project.stop.is_set():
        raise NoScore("the evaluation was stopped")
    if ended.code == 127 and (missing := _NO_PROGRAM.search(ended.err)):
        raise NoScore(f"a check needs `{missing[1]}`, which is not installed")
    return ended.code == 0
