"""Runs the check's steps, and makes a result of each."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from apistash.operations import ops
from apistash_cli.check import account
from apistash_cli.check.probe import Caveat, Fault, Probe
from apistash_cli.check.steps import CLEAN_UP, STEPS, Action, Step
from apistash_cli.remote import logins
from apistash_cli.remote.api import Refused, Unconfirmed, open_client
from apistash_cli.system.failure import Failure
from apistash_cli.system.lock import locked


@dataclass(frozen=True)
class Result:
    function: str
    step: str
    status: Literal["passed", "warning", "failed", "skipped"]
    milliseconds: int = 0
    problem: str = ""
    cause: str = ""
    log: str = ""
    request_id: str = ""


def run(login: logins.Login, wait_seconds: int, report: Callable[[Result], None]) -> None:
    """Reports each result as it comes. A second run on this machine waits for the first."""
    _require_operator(login)
    lock = locked(account.last_run().with_suffix(".lock"), account.ABANDONED_AFTER_SECONDS)
    with lock, open_client(login.url) as http:
        probe = Probe(http, login.url, login.key, account.new_slug(), wait_seconds)
        _take_all(probe, logins.local_folder(login.url), report)


def _require_operator(login: logins.Login) -> None:
    try:
        is_operator = login.api().admin(ops.whoami())["role"] == "operator"
    except Unconfirmed:
        return  # the function is broken, which the first step will explain
    except Refused as refusal:
        if refusal.code != "unauthenticated":
            raise
        is_operator = False
    if not is_operator:
        raise Failure(
            f"The check makes an account, so it needs the operator key of {login.url}. Set "
            "APISTASH_KEY to it. For a new stack, run `apistash init --stack NAME` first."
        )


def _take_all(probe: Probe, data_folder: Path | None, report: Callable[[Result], None]) -> None:
    passed: set[Action] = set()
    try:
        for step in STEPS:
            result = Result(step.function, step.title, "skipped")
            if passed.issuperset(step.needs):
                result = _take(step, probe, data_folder)
            if result.status in ("passed", "warning"):
                passed.add(step.action)
            report(result)
    finally:
        report(_take(CLEAN_UP, probe, data_folder))


def _take(step: Step, probe: Probe, data_folder: Path | None) -> Result:
    started, fault = time.monotonic(), None
    try:
        step.action(probe)
    except Fault as error:
        fault = error
    except (LookupError, ValueError, TypeError, AttributeError, StopIteration) as error:
        fault = Fault(f"The answer is not of the expected shape ({type(error).__name__}).")
    result = Result(step.function, step.title, "passed", round((time.monotonic() - started) * 1000))
    if fault is None:
        return result
    function = fault.function or step.function
    return replace(
        result,
        function=function,
        status="warning" if isinstance(fault, Caveat) else "failed",
        problem=fault.problem,
        cause=fault.cause,
        log=_log_of(function, data_folder),
        request_id=probe.request_id,
    )


def _log_of(function: str, data_folder: Path | None) -> str:
    if data_folder:
        return str(data_folder / "server.log")
    group = "UsageLogs" if function == "usage" else "FunctionLogs"
    resource = f"{function.title().replace('_', '')}Function"
    return (
        f"CloudWatch, in the group that the stack's output {group} names, "
        f"and the streams with {resource} in their names"
    )
