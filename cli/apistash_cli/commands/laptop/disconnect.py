"""`apistash connect --remove`, for a project or for all of a person's."""

from contextlib import suppress
from pathlib import Path

from apistash_cli.clients import registry, setup
from apistash_cli.commands.laptop import connect_output
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.connect import originals
from apistash_cli.laptop.connect.plan import Plan
from apistash_cli.laptop.credentials import EVERY_CLIENT
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import remove
from apistash_cli.remote import saved_logins
from apistash_cli.system import output


def run(had: Project, name: str | None, dry_run: bool, as_json: bool) -> None:
    """Taking out the last client that is named disconnects the project from all of them."""
    clients = {each: own for each, own in had.clients.items() if name not in (None, each)}
    left, names = had._replace(clients=clients), [name] if name else list(registry.PACKAGES)
    is_last = not clients and (name is None or name in had.clients)
    edits = _plan(had, left, names, is_last).edits
    unsynced = list(registry.PACKAGES) if is_last else names
    result = {
        "files": connect_output.list_edits(edits, as_json),
        "unsynced": sorted(path for each in unsynced for path in remove.placed(had, each)),
    }
    if result["unsynced"] and not as_json:
        output.say("delete    what was synced")
    if not dry_run:
        for notice in (notice for each in unsynced for notice in remove.remove(had, each)):
            output.warn(notice)
        for edit in edits:
            originals.undo(edit)
            remove_empty_folders(edit.path, had.root or Path.home())
        had.choose(**dict.fromkeys([*unsynced, EVERY_CLIENT, "accepted"] if is_last else names))
    if as_json:
        output.print_json(result)
    elif had.root and not is_last and had.every_client:
        output.note("The project stays connected. `apistash connect --remove` disconnects it.")


def _plan(had: Project, left: Project, names: list[str], is_last: bool) -> Plan:
    plan = Plan()
    # While there is a login, its connected projects still need the laptop's hook.
    keeps_hook = any(not login.is_local for login in saved_logins.every())
    for client in map(setup.of, names):
        if had.root:
            plan.off_project(client, left)
        elif not keeps_hook:
            plan.off_laptop(client, left, had)
        elif client.name in had.clients and client.is_installed():
            plan.laptop(client, left, had)
    if is_last or (left != had and projects.settings_path(had.root).exists()):
        plan.project_file(left, connected=not is_last)
    return plan


def remove_empty_folders(path: Path, root: Path) -> None:
    for folder in path.parents:
        if root not in folder.parents:
            return
        with suppress(OSError):
            folder.rmdir()
