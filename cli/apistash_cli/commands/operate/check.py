"""`apistash check`."""

import os
from dataclasses import asdict
from typing import Annotated

import typer

from apistash_cli.check.run import Result, run
from apistash_cli.commands.options import JsonOption
from apistash_cli.remote import logins, saved_logins
from apistash_cli.system import output

_STYLES = {"passed": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


def check(
    wait: Annotated[
        int,
        typer.Option(
            min=0,
            max=300,
            metavar="SECONDS",
            help="How long to wait for usage counts and for a webhook.",
        ),
    ] = 60,
    as_json: JsonOption = False,
) -> None:
    """Try every function of a deployment, in an account that is made and removed for it."""
    login = _operators_login()
    results: list[Result] = []

    def report(result: Result) -> None:
        results.append(result)
        if not as_json:
            _show(result)

    run(login, wait, report)
    failed = list(dict.fromkeys(each.function for each in results if each.status == "failed"))
    document = {"url": login.url, "ok": not failed, "failed": failed}
    verdict = f"failed the check, in: {', '.join(failed)}" if failed else "passed the check"
    steps = [asdict(each) for each in results]
    output.report(as_json, document | {"steps": steps}, f"\n{login.url} {verdict}.")
    if failed:
        raise typer.Exit(1)


def _operators_login() -> logins.Login:
    """The operator may also have signed in as a person, and other commands then use that login."""
    login = logins.current()
    for saved in [] if os.environ.get("APISTASH_KEY") else saved_logins.every():
        if (saved.url, saved.role) == (login.url, "operator"):
            return logins.Login(url=saved.url, key=saved.key)
    return login


def _show(result: Result) -> None:
    took = f" ({result.milliseconds:,} ms)" if result.status == "passed" else ""
    line = output.text(f"{result.status:<9}", _STYLES[result.status])
    output.console().print(line + output.text(f"{result.function:<15}{result.step}{took}"))
    if result.problem:
        search = f". Search it for {result.request_id}" if result.request_id else ""
        for detail in (
            result.problem,
            f"Likely cause: {result.cause}",
            f"Log: {result.log}{search}",
        ):
            output.say(f"{'':<9}{detail}")
