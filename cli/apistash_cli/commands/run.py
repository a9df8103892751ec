"""Runs the one command that was asked for, and is the one place where failures are printed."""

import io
import os
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup, TyperOption

from apistash import __version__
from apistash_cli.commands import table
from apistash_cli.system.signals import unwinding_on_signals


def new_app(group: type[TyperGroup] = TyperGroup) -> typer.Typer:
    """With the options that come before a command, and no commands."""
    app = typer.Typer(
        cls=group,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"apistash {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
    account: Annotated[str | None, typer.Option(metavar="SLUG", hidden=True)] = None,
) -> None:
    """Keep AI agents' roles, rules and skills versioned in one place, and serve them over MCP."""
    if account:  # before the command, as well as after it
        os.environ["APISTASH_ACCOUNT"] = account


class _OnDemand(TyperGroup):
    """Holds a placeholder for each command, which is enough to list it, and loads the one named."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name is not None:
            table.add(app := new_app(), name, table.load(name))
            command = typer.main.get_group(app).commands[name]
            _show_flags_bare(command, ctx)
        return name, command, rest

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _show_flags_bare(self, ctx)
        super().format_help(ctx, formatter)


def _show_flags_bare(command: Any, ctx: Any) -> None:
    """Typer would show a flag as taking `<bool>`."""
    for option in command.get_params(ctx):
        if isinstance(option, TyperOption) and option.is_flag:
            option.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _show_flags_bare(inner, ctx)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    app = new_app(_OnDemand)
    for panel, entries in table.PANELS.items():
        for name in entries:
            table.add(app, name, lambda: None, panel)
    try:
        with unwinding_on_signals():
            app(prog_name="apistash")
    except Exception as error:
        _fail(error)


def _fail(error: Exception) -> NoReturn:
    from apistash.models.errors import Refusal
    from apistash_cli.laptop.update import has_local_server
    from apistash_cli.remote import new_keys
    from apistash_cli.remote.api import Refused
    from apistash_cli.system import output
    from apistash_cli.system.failure import Failure

    match error:
        case Refused(code="unauthenticated") if new_keys.any_replaces_login():
            message = f"{error} If a command that replaces it was cut off, run that one again."
        case ModuleNotFoundError() if not has_local_server():
            message = (
                f"This needs {error.name}, which the server's installer leaves out. For `serve`, "
                "`invoke` and `init`, run `uv tool install --force .` in a clone of apistash."
            )
        case MemoryError():
            message = "The input is too large for this machine's memory."
        case OSError() if error.filename:
            message = f"{error.filename}: {error.strerror}"
        case Failure() | Refusal() | OSError():
            message = str(error)
        case _ if os.environ.get("APISTASH_DEBUG"):
            raise error
        case _:
            kind = type(error).__name__
            message = f"apistash itself failed ({kind}). APISTASH_DEBUG=1 shows where."
    output.note(f"error: {message}", "red")
    sys.exit(1)
