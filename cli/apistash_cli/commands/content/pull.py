"""`apistash pull`."""

from pathlib import Path
from typing import Annotated

import typer

from apistash import Json
from apistash.services.versions.diff import differences
from apistash_cli.commands.content.diff_output import print_lines
from apistash_cli.commands.options import (
    AccountOption,
    DryRunOption,
    JsonOption,
    SpaceOption,
    open_account,
)
from apistash_cli.files.drafts import Content, Drafts
from apistash_cli.files.drift import told
from apistash_cli.files.pull.puller import Pulled, Puller
from apistash_cli.files.pull.sources import Tracked, Tracking, of_pushed, of_workspace
from apistash_cli.files.read.find import is_workspace_file
from apistash_cli.files.state import State
from apistash_cli.files.workspace.reader import read_workspace
from apistash_cli.system import output
from apistash_cli.system.failure import Failure

USUAL_FILES = ("apistash.yaml", "apistash.yml", "workspace.yaml", "workspace.yml")


def pull(
    context: typer.Context,
    path: Annotated[
        Path | None,
        typer.Argument(help="A workspace file, or what you pushed. By default, apistash.yaml."),
    ] = None,
    space: SpaceOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Where both sides changed, take the server's.")
    ] = False,
    split: Annotated[
        bool, typer.Option("--split", help="Pass this if you pushed with --split.")
    ] = False,
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write what was changed on the server into the files that it came from."""
    path = path or _usual_file()
    source = context.get_parameter_source("account")
    if is_workspace_file(path) and source and source.name == "ENVIRONMENT":
        account = None  # as in `apply`, the file's account wins over APISTASH_ACCOUNT
    tracking = _track(path, space, account, split)
    for warning in tracking.warnings:
        output.warn(warning)
    puller = Puller(tracking.now, overwrite)
    pulled = list(filter(None, map(puller.pull, output.progress(tracking.items, "Pulling"))))
    puller.finish()
    if (lock := tracking.lock) and lock.used and lock.used != lock.pins:
        puller.drafts.set(lock.path, Content(lock.text().encode(), False))
    if not dry_run:
        puller.drafts.write()
        if pulled:
            try:
                _verify(pulled, _track(path, space, account, split).items)
            except Failure as failure:
                puller.drafts.undo()
                raise Failure(
                    f"The files could not hold that, and are as before:\n{failure}"
                ) from None
        puller.remember(pulled)
    if as_json:
        files = list(map(str, puller.drafts.changed()))
        output.print_json({"pulled": list(map(_as_json, pulled)), "files": files})
    else:
        _print(pulled, puller.drafts, dry_run)
    raise typer.Exit(1 if any(each.problem for each in pulled) else 0)


def _track(path: Path, space: str | None, account: str | None, split: bool) -> Tracking:
    if is_workspace_file(path):
        file = read_workspace(path, space)
        file.require_account(account)
        return of_workspace(file)
    at = open_account(account)
    return of_pushed(State.of(at.api, at.slug), path, space, split)


def _usual_file() -> Path:
    if found := next(filter(Path.is_file, map(Path, USUAL_FILES)), None):
        return found
    raise Failure("There is no apistash.yaml here. Name a workspace file, or what you pushed.")


def _verify(pulled: list[Pulled], read_again: list[Tracked]) -> None:
    """Notes what the files, read as `apply` will read them, still lack."""
    now = {each.name: each.definition.as_json() for each in read_again}
    for each in pulled:
        if each.wanted is None or each.problem:
            continue
        if each.tracked.name not in now:
            raise Failure(f"{each.tracked.name} would be read as another item.")
        lacking = differences(now[each.tracked.name], each.wanted.as_json())
        if places := dict.fromkeys(" ".join(filter(None, (d.component, d.field))) for d in lacking):
            each.problem = (
                f"its file cannot say exactly this: {', '.join(list(places)[:10])}. The rest was "
                "written. `apistash export` writes a file that holds everything."
            )


def _as_json(pulled: Pulled) -> Json:
    item = {key: pulled.tracked.item[key] for key in ("type", "space", "name", "version")}
    return item | {"edits": pulled.edits, "problem": pulled.problem}


def _print(pulled: list[Pulled], drafts: Drafts, dry_run: bool) -> None:
    for each in pulled:
        if each.problem:
            output.say(f"! {each.tracked.name}: {each.problem}", "red")
        else:
            output.say(f"~ {each.tracked.name}", "yellow")
        for edit in each.edits:
            output.say(f"    {told(edit)}", "dim")
    changed = drafts.changed()
    for path in changed:
        output.say(f"\n{path}" if drafts.new[path] else f"\n{path} (deleted)", "cyan")
        print_lines(list(drafts.diff(path)))
    files = output.count(len(changed), "file") if changed else "no file"
    output.say(f"{'Would change' if dry_run else 'Changed'} {files}.", "bold")
