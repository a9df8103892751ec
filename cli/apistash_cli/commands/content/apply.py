"""`apistash apply`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from apistash_cli.commands.content.apply_output import report
from apistash_cli.commands.new_key import printing_keys
from apistash_cli.commands.options import DryRunOption, JsonOption, YesOption
from apistash_cli.commands.save_options import (
    BypassOption,
    OverwriteOption,
    ProposeOption,
    tell_of_proposals,
)
from apistash_cli.files.apply import Run
from apistash_cli.files.breaks import take_roles
from apistash_cli.files.plan import Plan
from apistash_cli.files.workspace.planner import plan
from apistash_cli.files.workspace.reader import read_workspace
from apistash_cli.remote import logins, new_keys
from apistash_cli.remote.review import Saving
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

DRIFT_EXIT_CODE = 3


def apply(
    file: Annotated[Path, typer.Argument(help="A workspace file, in YAML or JSON.")],
    dry_run: DryRunOption = False,
    exit_code: Annotated[
        bool,
        typer.Option(
            "--exit-code", help=f"With --dry-run, exit {DRIFT_EXIT_CODE} if anything would change."
        ),
    ] = False,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Remove what an earlier apply listed and this file does not."),
    ] = False,
    account: Annotated[
        str | None,
        typer.Option("--account", metavar="SLUG", help="Refuse a file for any other account."),
    ] = None,
    as_json: JsonOption = False,
    propose: ProposeOption = False,
    bypass: BypassOption = None,
    space: Annotated[
        str | None,
        typer.Option(
            "--space", metavar="SPACE", help="The file describes only this space's content."
        ),
    ] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show the text that changes.")] = False,
    overwrite: OverwriteOption = None,
    reclaim: Annotated[
        bool, typer.Option("--reclaim", help="Take over items that a space's own file manages.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Make an account, or one space of it, match a workspace file."""
    if exit_code and not dry_run:
        raise Failure("--exit-code goes with --dry-run.")
    saving, source = Saving(propose, bypass), read_workspace(file, space)
    slug = source.workspace.account
    source.require_account(account)
    api = logins.api(slug)
    planned = plan(api, source, prune=prune, reclaim=reclaim, saving=saving, with_texts=diff)
    for warning in planned.warnings:
        output.warn(warning)
    where = " of ".join(filter(None, [source.workspace.space, slug])) + f" at {api.url}"
    drifted, asks = [] if overwrite else planned.drifted, take_roles(planned.changes) and not yes
    if dry_run or drifted or (asks and not (as_json and sys.stdin.isatty())):
        report(planned.changes, planned.waiting, {}, f"to make to {where}", as_json)
    if exit_code and planned.changes and not (drifted and overwrite is False):
        raise typer.Exit(DRIFT_EXIT_CODE)
    if drifted:
        pull = f"apistash pull {file}" + (f" --space {space}" if space else "")
        raise Failure(
            f"The server is ahead on {output.count(len(drifted), 'item')}, and the file would undo "
            f"that, so nothing was applied. `{pull}` brings edits into your files, and "
            "--overwrite replaces them."
        )
    if dry_run:
        if asks:
            output.note("That takes away somebody's role, so applying it needs --yes.", "yellow")
        return
    if planned.now.only_plans:
        raise Failure("This key can only plan. Pass --dry-run.")
    if asks:
        names = ", ".join(f"{each.kind} {each.name}" for each in take_roles(planned.changes)[:10])
        output.confirm(f"Take away somebody's role, by the change to {names}?", yes)
    if (lock := source.entries.lock).save():
        output.note(f"{lock.path} now pins each upstream commit. Commit it with {file.name}.")
    purposes = {
        each.name: new_keys.connection_purpose(slug, each.name)
        for each in source.workspace.connections
    }
    run = Run(api, lambda name: new_keys.make(api.url, purposes[name]))
    _make(planned, run, purposes, f"made to {where}", as_json)


def _make(planned: Plan, run: Run, purposes: dict[str, str], summary: str, as_json: bool) -> None:
    """Makes the changes, and shows the new keys with those that an earlier run never showed."""
    names = {purpose: name for name, purpose in purposes.items()}
    failure = None
    try:
        run.carry_out(planned)
    except Failure as error:
        failure = error
    except BaseException:
        # Told to stop. Nobody may be reading, so the keys stay kept for the next run too.
        with suppress(OSError):
            report(run.done, planned.waiting, run.keys, summary, as_json)
        raise
    planned.remember(run.done)
    new_keys.forget(run.unused_keys)
    keys = run.keys
    with suppress(Failure):
        unseen = names.keys() - {purposes[name] for name in keys}
        keys |= {names[k.purpose]: k.key for k in new_keys.unshown(run.api.url, unseen)}
    with printing_keys():
        report(run.done, planned.waiting, keys, summary, as_json)
    new_keys.forget(keys.values())
    tell_of_proposals([each.proposal for each in (*run.done, *planned.waiting) if each.proposal])
    if failure:
        raise failure
