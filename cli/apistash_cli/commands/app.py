"""Parses the command line with Typer, and loads only the command that it names."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from apistash import __version__
from apistash_cli.commands import table


def run() -> None:
    app = new_app(_OnDemand)
    for panel, entries in table.PANELS.items():
        for name in entries:
            table.add(app, name, lambda: None, panel)
    app(prog_name="apistash")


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
