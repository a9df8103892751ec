"""`apistash doctor`."""

from pathlib import Path

import typer

from apistash.analysis.tokens import estimate_tokens
from apistash_cli.commands.laptop.sync import (
    ClientOption,
    DirOption,
    UserOption,
    counted,
    summary,
    targets,
    withheld_notice,
)
from apistash_cli.commands.options import JsonOption
from apistash_cli.laptop.connect import checks, wiring
from apistash_cli.laptop.hook import briefing
from apistash_cli.laptop.hook.fitting import room_of
from apistash_cli.laptop.sync import syncing
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.target import Target
from apistash_cli.remote.api import Json
from apistash_cli.system import output

_PATIENCE = syncing.Patience(10, 60, 60, 60)


def doctor(
    client: ClientOption = None,
    folder: DirOption = Path(),
    user: UserOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say what this project's clients will get, its cost in tokens, its age, and what is wrong."""
    reports = [_examined(target) for target in targets(client, folder, user)]
    if as_json:
        output.print_json({"clients": reports})
    for report in [] if as_json else reports:
        _say(report)
    if any(report["problems"] for report in reports):
        raise typer.Exit(1)


def _examined(target: Target) -> Json:
    report: Json = {"client": target.client, "title": wiring.config_of(target).title}
    report |= {"status": "no_hook", "url": "", "problems": [], "notes": []}
    # It syncs as the next session would, which is the only way to know what that will get.
    if target.hooks or Copy.of(target).record.get("items"):
        report |= _synced(target, syncing.sync(target, _PATIENCE))
    report["problems"] += checks.problems(target, report["url"])
    report["notes"] += checks.notes(target)
    return report


def _synced(target: Target, outcome: syncing.Outcome) -> Json:
    report, record = summary(target, outcome), outcome.copy.record
    context, skipped = report.pop("context"), record.get("skipped", [])
    problems = [notice for notice in report.pop("notices") if notice not in skipped]
    notes = [*skipped, *map(withheld_notice, report["withheld"])]
    if target.hooks and len(context) > room_of(target):
        notes.append(
            "The context is too long to arrive whole. The model is told where the rest is."
        )
    if target.client == "claude-code" and record.get("content_workflow"):
        notes.append(
            "This key has management tools, and Claude Code puts them all in each request. "
            "A key that only reads costs fewer tokens."
        )
    whose = {"url": outcome.url, "connection": record.get("connection")}
    return (
        report
        | whose
        | {"tokens": _tokens(context, outcome.copy), "problems": problems, "notes": notes}
    )


def _tokens(context: str, copy: Copy) -> Json:
    """Estimates of what is in every request: the role and Rules, and the lists of all else."""
    texts, lists = [context], []
    for item in copy.record.get("items", ()):
        definition = copy.definition(item) if item["native"] else {}
        if definition and item["type"] != "rules":
            lists.append(f"{item['local']}: {definition['description']}")
        elif definition.get("globs") == ["**"]:  # clients load such a rule at once
            texts.append(definition["instructions"])
    return {
        "context": estimate_tokens("\n".join(texts)),
        "lists": estimate_tokens("\n".join(lists)),
    }


def _say(report: Json) -> None:
    output.say(report["title"], "bold")
    if report["status"] == "no_hook":
        output.say("It has no hook, so the model must ask for its role over MCP.")
    elif report["status"] in ("current", "offline"):
        age = (
            f"{briefing.span(report['age_seconds'])} old"
            if report["status"] == "offline"
            else "current"
        )
        tokens = report["tokens"]
        output.fields(
            [
                ("Server", f"{report['url']}, as '{report['connection']}'"),
                ("Role", report["role"] or "none"),
                ("Content", counted(report)),
                (
                    "Tokens",
                    f"about {tokens['context']:,} of role and Rules, {tokens['lists']:,} of lists",
                ),
                ("Copy", age),
            ]
        )
    for note in report["notes"]:
        output.say(f"note: {note}", "dim")
    for problem in report["problems"]:
        output.say(f"problem: {problem}", "red")
    output.say("" if report["problems"] else "Nothing is wrong.\n", "green")
