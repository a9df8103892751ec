"""`apistash lint`."""

import io
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from apistash.analysis.lint import Finding, size_findings
from apistash.analysis.weigh import findings_in
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import files_of
from apistash.models.keys import new_key
from apistash.models.kinds import KINDS
from apistash.operations import ops
from apistash_cli.commands.content.export import stored
from apistash_cli.commands.options import Account, AccountOption, JsonOption, open_account
from apistash_cli.commands.references import place_of, shown
from apistash_cli.files.apply import Run
from apistash_cli.files.export.forms import TYPES
from apistash_cli.files.read.find import find, is_workspace_file
from apistash_cli.files.read.found import Found
from apistash_cli.files.read.source import Source
from apistash_cli.files.workspace.planner import plan
from apistash_cli.files.workspace.reader import WorkspaceFile, read_workspace
from apistash_cli.remote import folder_files
from apistash_cli.remote.api import Api
from apistash_cli.system import output

Findings = Iterator[tuple[str, Finding]]


def lint(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH", help="Files, folders or workspace files. By default, the server."
        ),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    space: Annotated[
        str | None,
        typer.Option("--space", metavar="SPACE", help="Read a workspace file as this space's own."),
    ] = None,
) -> None:
    """Find vague conditions, hidden characters, secrets, and roles too heavy to start with."""
    workspaces = list(filter(is_workspace_file, paths or ()))
    files = find([path for path in paths or () if path not in workspaces])
    found = list(_of_files(files) if paths else _of_account(open_account(account)))
    found += (each for path in workspaces for each in _of_workspace(path, space))
    errors = len(files.failed) + sum(finding.severity == "error" for _, finding in found)
    warnings = sum(finding.severity == "warning" for _, finding in found)
    if as_json:
        listed = [{"subject": subject} | finding.model_dump() for subject, finding in found]
        output.print_json({"findings": listed, "failed": files.failed})
    else:
        for each in files.failed:
            output.say(f"{each['path']}: error: {each['reason']}", "red")
        for subject, finding in found:
            style = "red" if finding.severity == "error" else "yellow"
            output.say(f"{subject}: {finding.place}: {finding.severity} [{finding.rule}]", style)
            output.say(f"  {finding.message} {finding.remedy}")
        output.say(f"{output.count(errors, 'error')}, {output.count(warnings, 'warning')}.", "bold")
    raise typer.Exit(1 if errors or (strict and warnings) else 0)


def _of_files(files: Found) -> Findings:
    for source in output.progress(files.sources, "Linting"):
        yield from ((str(source.path), each) for each in _of_source(source, source.definition))


def _of_source(source: Source, content: Definition) -> Iterable[Finding]:
    return findings_in(content, {file.path: source.content_of(file) for file in files_of(content)})


def _of_account(at: Account) -> Findings:
    for type in TYPES:
        kind = KINDS[type]
        for item, content in stored(at, type, f"Linting {kind.noun}s"):
            where = place_of(item) | {"account": at.slug}
            files = folder_files.fetch(at.api, where, item["version"], files_of(content))
            subject = shown(item) if kind.role else f"{kind.word} {shown(item)}"
            yield from ((subject, each) for each in findings_in(content, files))
    for connection in output.progress(
        list(at.pages(ops.connections.list())), "Linting Connections"
    ):
        name = connection["name"]
        # Only the sizes, since each Connection's result repeats the whole catalog.
        found = at.admin(
            ops.connections.explain(connection=name, with_items=False, sizes_only=True)
        )
        if sizes := found.get("sizes"):
            yield from ((f"connection {name}", each) for each in size_findings(sizes))


def _make_room(at: Account, space: str) -> None:
    """Creates the account, and the team or member, that a space's own file expects to exist."""
    at.admin(ops.accounts.put())
    kind, _, name = space.partition(":")
    if kind == "team":
        at.admin(ops.teams.put(name=name))
    elif name:
        at.admin(ops.members.put(user=name))


def _of_entries(file: WorkspaceFile) -> Findings:
    """Lints the file's content alone."""
    if file.workspace.connections:
        output.warn(
            f"{file.path}: its Connections were not checked, since that needs the local server. "
            "After you apply it, `apistash lint` with no path checks them."
        )
    for type in TYPES:
        for index, spec in enumerate(file.workspace.content(type)):
            definition, pointed = spec.definition(), file.pointed.get((type, index))
            found = (
                _of_source(pointed.source, definition) if pointed else findings_in(definition, {})
            )
            yield from ((f"{file.path}: {KINDS[type].word} {spec.name}", each) for each in found)


def _of_workspace(path: Path, space: str | None) -> Findings:
    """Applies it to a stack in memory, so that each Connection's real `bootstrap` is measured."""
    file = read_workspace(path, space)
    if not find_spec("moto"):  # the server's installer leaves the emulator out
        yield from _of_entries(file)
        return
    from apistash_cli.local.stack import Stack  # so that nothing else waits for moto to load

    stack, key = Stack(), new_key()
    with redirect_stdout(io.StringIO()):
        stack.install_operator_key(key)
        run = Run(Api("http://localhost", key, transport=stack))
        if file.workspace.space:
            _make_room(Account(run.api, file.workspace.account), file.workspace.space)
        run.carry_out(plan(run.api, file, prune=False))
        found = list(_of_account(Account(run.api, file.workspace.account)))
    yield from ((f"{path}: {subject}", finding) for subject, finding in found)
