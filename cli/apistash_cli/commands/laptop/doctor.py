"""`apistash doctor`."""

import time
from pathlib import Path

import typer

from apistash import Json
from apistash.analysis.tokens import estimate_tokens
from apistash_cli.clients import registry, setup
from apistash_cli.commands.laptop.sync import ClientOption, DirOption, UserOption
from apistash_cli.commands.laptop.syncing import counted, withheld_notice
from apistash_cli.commands.options import JsonOption
from apistash_cli.laptop import credentials
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.connect import checks
from apistash_cli.laptop.hook import sessions
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import report as reports
from apistash_cli.laptop.sync.brief import span
from apistash_cli.laptop.sync.texts import INDEX
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

MOST_NAMED = 100


def doctor(
    client: ClientOption = None,
    folder: DirOption = Path(),
    user: UserOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say what a session started here would get, its cost in tokens, and what is wrong."""
    registry.check_name(client)
    start = folder.resolve()
    project = projects.everywhere() if user else projects.find(start)
    if project is None or not (names := [client] if client else checks.clients_in(project)):
        raise Failure("No client is connected here. Run `apistash connect`.")
    # A project can name a client that only colleagues have.
    names = [name for name in names if setup.of(name).is_installed()] or names
    found = [_examined(project, name, start) for name in names]
    notes = [] if client else checks.not_set_up(project, start)
    if as_json:
        output.print_json({"clients": found, "notes": notes})
    for report in [] if as_json else found:
        _say(project, report)
    for note in [] if as_json else notes:
        output.say(f"note: {note}", "dim")
    if any(report["problems"] for report in found):
        raise typer.Exit(1)
    if not as_json:
        output.say("Nothing is wrong.", "green")


def _examined(project: Project, name: str, start: Path) -> Json:
    client = setup.of(name)
    report: Json = {"client": name, "title": client.title, "status": "no_hook", "url": ""}
    report |= {"problems": [], "notes": [], "hook_ran_at": sessions.last_run(name)}
    if not (project.hooks(name) or name in project.clients):
        report["problems"].append(f"It is not connected. Run `apistash connect {name} --user`.")
        return report
    try:
        credential = credentials.find(project, name)
    except credentials.NoCredential as missing:
        credential = None
        if not project.hooks(name):  # otherwise the sync says so
            report["notes"].append(str(missing))
    # It syncs as the next session would, which is the only way to know what that will get.
    if project.hooks(name):
        report |= reports.summary(
            project, name, hooked=True, start=start, tokens_in=estimate_tokens
        )
        if credential and report["connection"]:
            report["holder"] = credential.holder(report["connection"])
        report["notes"] += map(withheld_notice, report["withheld"])
        del report["context"], report["notices"]
    report["problems"] += checks.problems(project, client, start, credential)
    report["notes"] += checks.notes(project, client, start, credential)
    return report


def _say(project: Project, report: Json) -> None:
    output.say(report["title"], "bold")
    if report["status"] == "no_hook":
        output.say("It has no hook, so the model must ask for its role over MCP.")
    elif report["status"] in ("current", "offline"):
        age = f"{span(report['age_seconds'])} old" if report["status"] == "offline" else "current"
        context, lists = report["tokens"]["context"], report["tokens"]["lists"]
        ran = report["hook_ran_at"]
        output.fields(
            [
                ("Server", f"{project.address or report['url']}, as {report['holder']}"),
                ("Role", report["role"] or "none"),
                ("Content", counted(report)),
                ("Tokens", f"about {context:,} of role and Rules, {lists:,} of lists"),
                ("Copy", age),
                ("Hook", f"last ran {span(time.time() - ran)} ago" if ran else "has not run yet"),
            ]
        )
        if left_out := report["left_out"]:
            output.say(f"The budget for lists leaves out {len(left_out):,}, which a search finds:")
            output.say(", ".join(left_out[:MOST_NAMED]), "dim")
            if more := len(left_out[MOST_NAMED:]):
                output.say(f"and {more:,} more, in {report['folder']}/{INDEX}", "dim")
    for note in report["notes"]:
        output.say(f"note: {note}", "dim")
    for problem in report["problems"]:
        output.say(f"problem: {problem}", "red")
    output.say()
