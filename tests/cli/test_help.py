"""The table of commands, and what a start loads."""

import subprocess
import sys

import pytest
import typer

from apistash_cli.commands import table
from tests.support.command import whole_app


def every_command(command, words=()):
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(inner, (*words, name))


def test_each_command_has_help_that_shows_no_flag_as_taking_a_value(cli, capsys):
    for words in every_command(typer.main.get_command(app := whole_app())):
        if len(words) < 2 or words[0] == "skills":
            shown = cli(*words, "--help").out
            assert " ".join(("Usage: apistash", *words)) in shown
            assert "<bool>" not in shown

    with pytest.raises(SystemExit):
        app(["whoami", "--help"])
    assert "<bool>" in capsys.readouterr().out, "Typer no longer needs to be corrected"


def test_the_overview_lists_every_command_with_its_summary(cli):
    lines = cli("--help", COLUMNS="80").out.splitlines()
    for name, entry in table.ENTRIES.items():
        assert any(f" {name} " in line and entry.summary in line for line in lines), name


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean 'connect'" in cli("conect", code=2).err


@pytest.mark.parametrize(
    ("words", "needed"), [(["--help"], set()), (["serve", "--help"], {"operate.serve"})]
)
def test_a_start_loads_only_the_command_that_was_named(words, needed):
    script = (
        "import atexit, sys; from apistash_cli.entry import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    ran = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    loaded = {name.removeprefix("apistash_cli.commands.") for name in ran.stderr.split()}
    modules = {entry.target.partition(":")[0] for entry in table.ENTRIES.values()}
    assert loaded & modules == needed
