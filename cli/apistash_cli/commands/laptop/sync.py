"""`apistash sync`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from apistash.clients.configs import CLIENTS
from apistash.models.kinds import KINDS
from apistash_cli.commands.options import JsonOption
from apistash_cli.laptop.connect import wiring
from apistash_cli.laptop.hook import briefing
from apistash_cli.laptop.sync import credentials, roles, server, syncing
from apistash_cli.laptop.sync.syncing import Outcome
from apistash_cli.laptop.sync.target import Target, project_of
from apistash_cli.remote.api import Json
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

DirOption = Annotated[
    Path, typer.Option("--dir", exists=True, file_okay=False, help="The project.")
]
UserOption = Annotated[bool, typer.Option("--user", help="Every project of yours, not just one.")]
ClientOption = Annotated[
    str | None,
    typer.Option("--client", metavar="CLIENT", help="By default, each that is connected here."),
]

SYNCED_TYPES = ("agents", "rules", "skills", "prompts")


def sync(
    client: ClientOption = None,
    folder: DirOption = Path(),
    user: UserOption = False,
    accept: Annotated[
        bool, typer.Option("--accept-role", help="Let this project's role override your key's.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Bring a client's role, Rules, subagents, skills and commands up to date, as the hook does."""
    reports = []
    for target in targets(client, folder, user):
        if accept:
            _accept(target)
        reports.append(summary(target, syncing.sync(target, syncing.BY_HAND)))
        if not as_json:
            say_synced(reports[-1])
    if as_json:
        output.print_json({"clients": reports})
    if any(each["status"] not in ("current", "offline") or each["pending"] for each in reports):
        raise typer.Exit(1)


def targets(client: str | None, folder: Path, user: bool) -> list[Target]:
    """A project that is not connected falls under the person's own set-up, if there is one."""
    if client is not None and client not in CLIENTS:
        raise Failure(f"The client must be one of: {', '.join(CLIENTS)}.")
    root = None if user else project_of(folder) or folder.resolve()
    if client:
        return [Target.of(client, root)]
    for each in (root, None):
        if names := wiring.connected_clients(each):
            return [Target.of(name, each) for name in names]
    raise Failure("No client is connected here. Run `apistash connect CLIENT`, or pass --client.")


def accept_role(target: Target, manifest: Json) -> None:
    """Records that this person takes the project's role over their key's assignment."""
    if roles.role_for(manifest, target.role, target.choices().get("accepted")).passed_over:
        target.choose(accepted=roles.acceptance(manifest, target.role))
        output.note(f"In this project, {target.role} now overrides your key's assignment.")


def _accept(target: Target) -> None:
    if not target.role:
        raise Failure("This project names no role. `apistash connect CLIENT --role NAME` sets one.")
    if credential := credentials.find(target):
        try:
            accept_role(target, server.ask(credential, "/v1/sync", {}, time.monotonic() + 30))
        except (server.Unreachable, server.Revoked):
            output.warn("The role was not accepted, as the server did not answer with your key's.")


def summary(target: Target, outcome: Outcome) -> Json:
    """What a client has after a sync. `context` is what its hook gives the model."""
    told = briefing.for_session(target, outcome)
    record = outcome.copy.record if outcome.has_content else {}
    items, role = record.get("items", []), record.get("role", {})
    standing = [
        unit
        for unit in record.get("placed", ())
        if "_apistash" in unit or unit.endswith("apistash/role.md")
    ]
    return {
        "client": target.client,
        "folder": str(target.folder),
        "status": outcome.status,
        "changed": outcome.changed,
        "age_seconds": round(outcome.copy.age()[0]) if record else None,
        "role": role["name"] if role.get("status") == "selected" else None,
        "role_file": str(target.folder / standing[0]) if standing else None,
        **{
            type: [
                i["name"] for i in items if i["type"] == type and (i["native"] or type == "rules")
            ]
            for type in SYNCED_TYPES
        },
        "pending": [item["name"] for item in record.get("pending", ())],
        "withheld": [
            {"type": item["type"], "name": item["name"], "parts": parts}
            for item in items
            if (parts := outcome.copy.fetched(item).get("withheld"))
        ],
        "notices": list(dict.fromkeys([*told.notices, *record.get("skipped", ())])),
        "context": told.context,
    }


def counted(report: Json) -> str:
    counts = (output.count(len(report[type]), KINDS[type].noun) for type in SYNCED_TYPES)  # type: ignore[index]
    return ", ".join(counts)


def say_synced(report: Json) -> None:
    if report["status"] in ("current", "offline"):
        role = f"the role {report['role']}" if report["role"] else "no role"
        output.say(f"{report['client']} has {role}, {counted(report)}.")
    if report["role_file"]:
        output.say(f"It has no hook here, so the role and Rules are in {report['role_file']}.")
    for notice in (*report["notices"], *map(withheld_notice, report["withheld"])):
        output.warn(notice)


def withheld_notice(item: Json) -> str:
    parts = ", ".join(item["parts"][:3]) + " and more" * bool(item["parts"][3:])
    return (
        f"{item['name']} is synced without {parts}, "
        f"until a person approves it: `apistash {item['type']} approve {item['name']}`."
    )
