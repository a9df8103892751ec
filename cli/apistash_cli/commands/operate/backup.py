"""`apistash backup` and `apistash restore`."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from apistash.operations import ops
from apistash_cli.commands.options import JsonOption, YesOption
from apistash_cli.remote import backups, logins
from apistash_cli.remote.api import Unconfirmed
from apistash_cli.system import output
from apistash_cli.system.failure import Failure


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: JsonOption = False
) -> None:
    """Save the whole deployment to a file (operator only)."""
    api = logins.api()
    if backups.holds_a_backup(file):
        output.note(f"The earlier backup in {file} will be replaced once the new one is whole.")
    with output.counter("Backing up") as tick:
        counts = backups.write_backup(api, file, tick)
    output.report(
        as_json, {"file": str(file), "counts": counts}, f"Saved {_summary(counts)} to {file}."
    )


def restore(
    file: Annotated[Path | None, typer.Argument(help="A file that `backup` wrote.")] = None,
    as_json: JsonOption = False,
    abandon: Annotated[
        bool, typer.Option("--abandon", help="Give up an unfinished restore, and delete its data.")
    ] = False,
    keep_data: Annotated[
        bool, typer.Option("--keep-data", help="With --abandon, keep the incomplete accounts.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Load a backup into a deployment with no accounts (operator only). Its keys go on working."""
    if abandon == bool(file) or (keep_data and not abandon):
        raise Failure("Name a backup file, or pass --abandon (with or without --keep-data).")
    if file is None:
        _abandon(keep_data, yes, as_json)
        return
    backup_id, total = backups.check_backup(file)
    api = logins.api()
    try:
        with output.counter("Restoring", total) as tick:
            counts = backups.restore_backup(api, file, backup_id, tick)
    except Unconfirmed as failure:
        raise Failure(f"{failure} Run the same command again to resume.") from None
    with suppress(Failure):  # the restore is whole, and the next scheduled sweep migrates it
        api.sweep_after({"swept": False})
    output.report(
        as_json, {"file": str(file), "counts": counts}, f"Restored {_summary(counts)} to {api.url}."
    )


def _abandon(keep_data: bool, yes: bool, as_json: bool) -> None:
    api = logins.api()
    accounts = ", ".join(each["account"] for each in api.pages(ops.accounts.list())) or "none"
    fate = "keep the incomplete" if keep_data else "delete for good all the"
    output.confirm(f"Give up the restore at {api.url}, and {fate} accounts ({accounts})?", yes)
    while not (answer := api.admin(ops.restore.abandon(keep_data=keep_data)))["done"]:
        continue
    output.report(as_json, api.sweep_after(answer), "Gave up the restore.")


def _summary(counts: Counter[str]) -> str:
    return ", ".join(
        output.count(counts[kind], kind) for kind in ("account", "item", "version", "connection")
    )
