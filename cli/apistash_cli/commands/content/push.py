"""`apistash push`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash.analysis.lint import SHOWN_CHARACTERS
from apistash_cli.commands.content.save_options import (
    BypassOption,
    ProposeOption,
    Saving,
    tell_of_proposals,
)
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    DryRunOption,
    JsonOption,
    SpaceOption,
    open_account,
)
from apistash_cli.files.push import report
from apistash_cli.files.push.matches import matched
from apistash_cli.files.push.store import Stored, store_all
from apistash_cli.files.read.find import find
from apistash_cli.remote.api import Refused
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

Paths = Annotated[list[Path], typer.Argument(metavar="PATH", help="Files and folders.")]
Split = Annotated[
    bool, typer.Option("--split", help="Make an Agent's examples and reference conditional.")
]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Where a name is taken, make a new version of that item."),
]


def push(
    paths: Paths,
    space: SpaceOption = None,
    split: Split = False,
    overwrite: Overwrite = False,
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    propose: ProposeOption = False,
    bypass: BypassOption = None,
) -> None:
    """Store the agents, rules, skills and commands of Claude Code, Copilot, Cursor and Codex."""
    saving, at = Saving(propose, bypass), open_account(account)
    if space:
        at.admin("content/list", type="agents", space=space, limit=1)  # refuses an unknown one
    found, done = find(paths, split=split), list[Stored]()
    files = matched(at, found, space, overwrite)
    try:
        store_all(at, files, found, done, "push", dry_run, saving)
    except Refused as refused:
        if refused.code == "permission_denied" and (yours := _own_spaces(at)):
            raise Failure(f"{refused} You can pass --space with {' or '.join(yours)}.") from None
        raise
    finally:
        report.warn(files, found)
        entries = [report.entry_for(each, in_full=dry_run) for each in done]
        if as_json:
            output.print_json(
                {"imported": entries, "skipped": found.skipped, "failed": found.failed}
            )
        else:
            report.show(entries, found, dry_run)
        tell_of_proposals([each.proposal for each in done if each.proposal])
    if (size := at.admin("accounts/get")["usage"]["catalog_bytes"]) > SHOWN_CHARACTERS:
        output.warn(
            f"The catalog is now {size:,} bytes, and a primary task starts with all of it that its "
            "Connection sees. Divide it among teams with --space, or see `apistash lint`."
        )
    raise typer.Exit(1 if found.failed else 0)


def _own_spaces(at: Account) -> list[str]:
    """Where a member who is no admin can save."""
    me = at.api.admin("whoami")
    if me["role"] != "member":
        return []
    return [*(f"team:{team}" for team in me.get("maintains", ())), f"user:{me['user']}"]
