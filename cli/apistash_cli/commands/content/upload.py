"""`apistash resources upload`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash.operations import ops
from apistash_cli.commands.content.store_each import Stored, store_each
from apistash_cli.commands.options import (
    AccountOption,
    DryRunOption,
    JsonOption,
    SpaceOption,
    open_account,
)
from apistash_cli.commands.save_options import BypassOption, OverwriteOption, ProposeOption
from apistash_cli.files.plan import Planner
from apistash_cli.files.read.found import Found
from apistash_cli.files.state import State
from apistash_cli.files.upload import documents
from apistash_cli.remote.review import Saving
from apistash_cli.system import output


def upload(
    path: Annotated[Path, typer.Argument(help="A file, or a folder of them.")],
    space: SpaceOption = None,
    prefix: Annotated[
        str, typer.Option(metavar="FOLDER", help="Store them under this folder.")
    ] = "",
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    propose: ProposeOption = False,
    bypass: BypassOption = None,
    overwrite: OverwriteOption = None,
) -> None:
    """Store documents under their relative paths. Hidden files are left out."""
    saving, at = Saving(propose, bypass), open_account(account)
    now, found = State.of(at.api, at.slug), Found()
    items = documents(
        now, path, (space or at.admin(ops.accounts.get())["scope"]).lower(), prefix, found
    )
    for each in found.skipped:
        output.warn(f"{each['path']} is left out: {each['reason']}.")

    def show(stored: Stored) -> None:
        uploaded = [
            {"path": str(item.source and item.source.path), "name": item.name}
            | {"changed": bool(change)}
            | ({"proposal": change.proposal} if change and change.proposal else {})
            for item, change in stored.items()
        ]
        news = sum(map(bool, stored.values()))
        summary = f"{'Would upload' if dry_run else 'Uploaded'} {output.count(news, 'file')}"
        summary += f"; {len(stored) - news:,} unchanged, {len(found.failed):,} failed."
        output.report(as_json, {"uploaded": uploaded, "failed": found.failed}, summary)
        for change in filter(None, stored.values()):
            if change.was:
                output.note(f"{change.name} was {change.was}.")

    store_each(
        Planner(now, "upload", saving),
        items,
        found,
        show,
        remedy="`apistash resources show` prints it",
        overwrite=bool(overwrite),
        dry_run=dry_run,
    )
    raise typer.Exit(1 if found.failed else 0)
