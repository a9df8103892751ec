"""Syncs by hand and says how it went, for `sync` and other commands. It must not load Typer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from apistash import Json
from apistash.models.kinds import KINDS
from apistash_cli.clients import registry
from apistash_cli.laptop import credentials, project
from apistash_cli.laptop.connect import checks
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import report
from apistash_cli.laptop.sync.ask import Revoked, Unreachable
from apistash_cli.laptop.sync.manifest import TYPES, Manifest
from apistash_cli.laptop.sync.texts import some_of
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def run(
    client: str | None = None,
    folder: Path = Path(),
    *,
    user: bool = False,
    accept: bool = False,
    as_json: bool = False,
) -> int:
    """Returns the exit status."""
    found, clients = _chosen(client, folder, user)
    if accept:
        _accept(found, clients[0])
    reports = []
    for name in clients:
        reports.append(synced(found, name, folder))
        if not as_json:
            say_synced(reports[-1])
    if as_json:
        output.print_json({"clients": reports})
    return int(any(it["status"] not in ("current", "offline") or it["pending"] for it in reports))


def synced(found: Project, client: str, folder: Path) -> Json:
    hooked = found.hooks(client) and checks.has_hook(found, client)
    return dict(report.summary(found, client, hooked=hooked, start=folder))


def hooked_clients(found: Project) -> list[str]:
    return [each for each in checks.clients_in(found) if found.hooks(each)]


def _chosen(client: str | None, folder: Path, user: bool) -> tuple[Project, list[str]]:
    """A folder that is not connected falls under the person's own set-up, if there is one."""
    registry.check_name(client)
    found = project.at(None) if user else project.find(folder)
    if client:
        is_connected = found and (user or found.root or found.hooks(client))
        return found if found and is_connected else project.at(folder), [client]
    if found and (clients := hooked_clients(found)):
        return found, clients
    raise Failure("No client is connected here. Run `apistash connect`, or pass --client.")


def accept_role(found: Project, manifest: Manifest) -> None:
    """Records that this person takes the project's role over their key's assignment."""
    if manifest.role_for(found.role, found.choices().get("accepted")).passed_over:
        found.choose(accepted=manifest.acceptance(found.role))
        output.note(f"In this project, {found.role} now overrides your key's assignment.")


def _accept(found: Project, client: str) -> None:
    if not found.role:
        raise Failure("This project names no role. `apistash connect --role NAME` sets one.")
    try:
        accept_role(found, report.served_to(credentials.find(found, client)))
    except (Unreachable, Revoked):
        output.warn("The role was not accepted, as the server did not answer with your key's.")


def counted(synced: Mapping[str, Any]) -> str:
    counts = ((len(synced[type]), KINDS[type]) for type in TYPES)
    return ", ".join(output.count(n, kind.noun) for n, kind in counts if n or not kind.is_program)


def say_synced(synced: Mapping[str, Any]) -> None:
    if synced["status"] in ("current", "offline"):
        role = f"the role {synced['role']}" if synced["role"] else "no role"
        output.say(f"{synced['client']} has {role}, {counted(synced)}.")
    if synced["role_file"]:
        output.say(f"No hook can give it the role here, so that is in {synced['role_file']}.")
    for notice in (*synced["notices"], *map(withheld_notice, synced["withheld"])):
        output.warn(notice)


def withheld_notice(item: Mapping[str, Any]) -> str:
    return (
        f"{item['name']} is synced without {some_of(item['parts'])}, "
        f"until a person approves it: `apistash {item['type']} approve {item['name']}`."
    )
