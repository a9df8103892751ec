"""Sets the hook up in each client on this laptop, as `login` does."""

from pathlib import Path

from apistash_cli.clients import setup
from apistash_cli.clients.setup import Setup
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.connect import checks, originals
from apistash_cli.laptop.connect.plan import Plan
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import report
from apistash_cli.system import output
from apistash_cli.system.disk import cause_of
from apistash_cli.system.failure import Failure


def installed_clients(everywhere: Project) -> list[Setup]:
    return [e for e in setup.every() if e.is_installed() and takes_hook(everywhere, e.name)]


def takes_hook(everywhere: Project, client: str) -> bool:
    """It does not after `connect CLIENT --user --no-hooks`."""
    return client not in everywhere.clients or everywhere.hooks(client)


def after_login(address: str) -> list[str]:
    """Returns the clients that have the hook. One with damaged settings stops no other."""
    everywhere, done = projects.at(None), []
    for client in installed_clients(everywhere):
        try:
            (plan := Plan()).laptop(client, everywhere, everywhere)
            for edit in plan.edits:
                originals.make(edit)
            done.append(client)
        except (Failure, OSError) as error:
            where = f"{error.filename}: " if isinstance(error, OSError) else ""
            output.warn(f"{client.title} has no hook. {where}{cause_of(error)}")
    if not done:
        output.note("No client has the hook yet. Install one, and run `apistash connect`.")
        return []
    output.note(f"Set up the hook in {', '.join(client.title for client in done)}.")
    for client in done:
        if cause := checks.why_no_hook(everywhere, client, Path.home()):
            output.warn(cause)
    served = [client.name for client in done if everywhere.hooks(client.name)]
    if served and everywhere.address == address:
        for name in served:  # clients list subagents before their hook runs
            report.summary(everywhere, name, hooked=True)
        output.note("Every folder is connected. Start your client.")
    elif not projects.find(Path()):
        output.note(
            "It does nothing in a folder that is not connected. There, run: apistash connect"
        )
    return [client.name for client in done]
