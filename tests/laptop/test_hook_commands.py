"""The hook's commands, as written into each client's settings, under real shells."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from apistash_cli.clients import setup
from apistash_cli.clients.settings import Hooks
from apistash_cli.clients.setup import Scope
from tests.support.laptop import write

PWSH = shutil.which("pwsh")
EVENT = json.dumps({"session_id": "1", "note": "$(echo ran > ran)"})
WITH_HOOKS = ["claude-code", "codex", "gemini", "copilot", "cursor"]


def commands(client, scope, platform):
    """Each command as the client would pick it on that platform. A session's first comes first."""
    hooks = setup.of(client).hooks(Scope(scope, Path(), platform, "https://a.example/o/a"))[0]
    entries = (
        [e for each in hooks.events.values() for e in each] if isinstance(hooks, Hooks) else []
    )
    fields = ("commandWindows", "powershell") if platform == "windows" else ("bash",)
    handlers = [handler for entry in entries for handler in entry.get("hooks", [entry])]
    return [next(h[field] for field in (*fields, "command") if field in h) for h in handlers]


@pytest.fixture
def stand_in(programs):
    """Takes the command's place, and prints its arguments and its input."""
    (program := programs / "apistash").unlink()
    write(program, '#!/bin/sh\necho "$*"\n/bin/cat\n')
    program.chmod(0o755)
    return program


def run(shell, command, cwd, stdin=EVENT):
    ran = subprocess.run([*shell, command], input=stdin, cwd=cwd, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()


@pytest.mark.parametrize("scope", ["project", "laptop", "system"])
@pytest.mark.parametrize("client", WITH_HOOKS)
def test_an_event_in_a_here_document_reaches_the_hook_and_is_never_run(
    stand_in, tmp_path, client, scope
):
    for command in commands(client, scope, "linux"):
        as_cursor_runs_it = f"{command} <<'EOF'\n{EVENT}\nEOF"
        arguments, event = run(["/bin/sh", "-c"], as_cursor_runs_it, tmp_path, stdin="")
        assert arguments.startswith(f"hook {client} ")
        assert (event, list(tmp_path.iterdir())) == (EVENT, [])


@pytest.mark.parametrize("client", WITH_HOOKS)
def test_a_command_that_is_off_the_path_is_found_and_a_missing_one_is_named(
    stand_in, tmp_path, client
):
    first, *others = commands(client, "laptop", "linux")
    (installed := Path.home() / ".local/bin/apistash").parent.mkdir(parents=True)
    stand_in.rename(installed)
    assert run(["/bin/bash", "-c"], first, tmp_path)[1] == EVENT
    installed.unlink()
    [reply] = run(["/bin/bash", "-c"], first, tmp_path)
    assert "the apistash command is missing" in str(json.loads(reply))
    assert [run(["/bin/bash", "-c"], each, tmp_path) for each in others] == [[]] * len(others)


def test_a_part_that_no_role_needs_starts_no_process(stand_in, tmp_path):
    part = commands("claude-code", "laptop", "linux")[1]
    assert "--part 2" in run(["/bin/sh", "-c"], part, tmp_path)[0]
    write(Path(part.split()[2]).expanduser(), "")
    assert run(["/bin/sh", "-c"], part, tmp_path) == []


@pytest.mark.external
@pytest.mark.skipif(not PWSH, reason="PowerShell is not installed")
@pytest.mark.parametrize("client", WITH_HOOKS)
def test_powershell_runs_the_real_hook_and_reads_no_operator_that_windows_lacks(
    desk, log_in, client, monkeypatch
):
    log_in("assigned")
    desk.run("connect", client)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{os.defpath}")
    for name in ("POWERSHELL_TELEMETRY_OPTOUT", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    shell = [PWSH, "-NoProfile", "-NonInteractive", "-Command"]
    own = commands(client, "project", "windows")
    event = json.dumps({"session_id": "1", "cwd": str(desk.project)})
    assert "correctness first" in str(json.loads(run(shell, own[0], desk.project, event)[-1]))

    # Windows PowerShell 5 has the same comments, and no && or ||. The last is a control.
    every = [*own, *commands(client, "system", "windows"), "a || b"]
    script = """($input | ConvertFrom-Json) | ForEach-Object {
        $tokens = $errors = $null
        [void][Management.Automation.Language.Parser]::ParseInput($_, [ref]$tokens, [ref]$errors)
        $errors.Count + @($tokens | Where-Object Kind -in AndAnd, OrOr).Count }"""
    assert run(shell, script, desk.project, json.dumps(every)) == ["0"] * (len(every) - 1) + ["1"]
