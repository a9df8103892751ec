"""`apistash push`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash.analysis.lint import SHOWN_CHARACTERS
from apistash.operations import ops
from apistash_cli.commands.content import push_output, push_propose, sharing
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
from apistash_cli.files.push.given import Reading
from apistash_cli.files.push.matches import matched
from apistash_cli.files.state import State
from apistash_cli.remote.review import Saving
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

_MERGES = "`apistash upstream update` merges the two"


def push(
    given: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Files and folders, or one git address.")
    ],
    space: SpaceOption = None,
    split: Annotated[
        bool,
        typer.Option("--split", help="Load an Agent's examples and reference only when needed."),
    ] = False,
    unpack: Annotated[
        bool | None,
        typer.Option(
            "--unpack/--no-unpack",
            help="Store a plugin's parts as loose items. By default, only if they already are.",
            show_default=False,
        ),
    ] = None,
    as_plugin: Annotated[
        str | None,
        typer.Option(
            "--as-plugin",
            metavar="NAME",
            help="Store a project's .claude and .mcp.json as one Plugin, with its hooks.",
        ),
    ] = None,
    ref: Annotated[
        str | None, typer.Option(help="With a git address: a branch, a tag or a commit.")
    ] = None,
    path: Annotated[
        str | None, typer.Option(help="With a git address: only this file or folder of it.")
    ] = None,
    optional: sharing.OptionalOption = None,
    library: sharing.LibraryOption = None,
    overwrite: OverwriteOption = None,
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    propose: ProposeOption = False,
    bypass: BypassOption = None,
) -> None:
    """Store any client's agents, rules, skills and commands, and whole plugins."""
    saving, at = Saving(propose, bypass), open_account(account)
    now = State.of(at.api, at.slug)
    has_no_rights = propose and now.caller["role"] == "connection"  # so it is shown no list
    unpack = bool(unpack) if has_no_rights else unpack
    with Reading(split, unpack, as_plugin, ref, path).of(given, now) as found:
        paths = list(map(Path, given))
        if propose and push_propose.is_needed(now, paths, found, space):
            if sharing.given(optional, library):
                raise Failure("Only a space's managers can set --optional and --library there.")
            push_propose.propose_each(now, paths, found, space, dry_run=dry_run, as_json=as_json)
            raise typer.Exit(1 if found.failed else 0)
        if space:
            at.admin(ops.content.list(type="agents", space=space, limit=1))  # it must exist
        items = matched(now, found, space, bool(overwrite))
        for item in items:
            item.sharing = item.sharing | sharing.given(optional, library)
        push_output.warn(items, found)

        def show(stored: Stored) -> None:
            entries = [push_output.entry_for(*each, in_full=dry_run) for each in stored.items()]
            if as_json:
                result = {"imported": entries, "skipped": found.skipped, "failed": found.failed}
                output.print_json(result)
            else:
                push_output.show(entries, found, dry_run)

        options = [*([f"--space {space}"] if space else []), *(["--split"] if split else [])]
        pull = " ".join(["apistash pull", given[0] if len(given) == 1 else "PATH", *options])
        store_each(
            Planner(now, "push", saving),
            items,
            found,
            show,
            remedy=_MERGES
            if any(it.upstream for it in items)
            else f"`{pull}` brings that into the file",
            overwrite=bool(overwrite),
            dry_run=dry_run,
        )
    if (size := at.admin(ops.accounts.get())["usage"]["catalog_bytes"]) > SHOWN_CHARACTERS:
        output.warn(
            f"The catalog is now {size:,} bytes, and a primary task starts with all of it that its "
            "Connection sees. Divide it among teams with --space, or see `apistash lint`."
        )
    raise typer.Exit(1 if found.failed else 0)
