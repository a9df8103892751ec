"""`apistash connect --system`, which writes each client's managed settings."""

import os
import re
from pathlib import Path

from apistash import Json
from apistash_cli.clients import setup
from apistash_cli.clients.setup import Scope
from apistash_cli.commands.laptop import connect_output
from apistash_cli.commands.laptop.disconnect import remove_empty_folders
from apistash_cli.laptop import credentials
from apistash_cli.laptop.connect.plan import Plan
from apistash_cli.system import output, project_file
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import THIS_OS, system_root


def run(
    url: str,
    root: Path | None,
    platform: str | None,
    more: Json | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """`more` holds the role and patterns that were given, and is None to undo it all."""
    address = "/o/".join(credentials.split(url))
    if not re.fullmatch(project_file.ADDRESS, address):
        raise Failure("--system takes the account's address, as in https://HOST/o/ACCOUNT.")
    if platform not in (None, THIS_OS) and not root:
        raise Failure(f"This machine is not {platform}. Pass --root DIR to write its files there.")
    scope = Scope("system", Path(root or system_root()).resolve(), platform or THIS_OS, address)
    if more is not None:
        more = {"address": address} | {name: v for name, v in more.items() if v is not None}
    (plan := Plan()).system(setup.every(), scope, more)
    files = connect_output.list_edits(plan.edits, as_json)
    if not dry_run:
        _write(plan, scope)
    if as_json:
        output.print_json({"files": files})
    elif more is not None and not dry_run:
        where = "a machine with these files" if root else "this machine"
        output.say(f"Every session on {where} has the hook.", "bold green")
        output.say(f"Each person installs the command and signs in, as {address} shows.")


def _write(plan: Plan, scope: Scope) -> None:
    # Everybody must be able to read them, and Copilot ignores a file that others can write.
    mask = os.umask(0o022)
    try:
        for edit in plan.edits:
            edit.make()
            if not edit.new:  # /etc and its like stay
                top = scope.root / edit.path.relative_to(scope.root).parts[0]
                remove_empty_folders(edit.path, top)
    except PermissionError as error:
        raise Failure(
            f"{error.filename} cannot be written. Run this as an administrator, or pass --root DIR."
        ) from None
    finally:
        os.umask(mask)
