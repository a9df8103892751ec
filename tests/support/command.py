"""Runs the apistash command: in this process for speed, or as a server process of its own."""

import io
import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from apistash_cli.commands import table
from apistash_cli.commands.app import new_app
from apistash_cli.commands.run import main

APISTASH = [sys.executable, "-m", "apistash_cli"]


def as_in_a_terminal():
    """For `preexec_fn`. Tests run by `nohup` or in the background hand on ignored signals."""
    for each in (signal.SIGINT, signal.SIGHUP):
        signal.signal(each, signal.SIG_DFL)


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Cli:
    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments, code=0, stdin="", **environment):
        """Asserts the exit code, and that no failure was apistash's own."""
        self._capsys.readouterr()
        on_terminate = signal.getsignal(signal.SIGTERM)
        with self._monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["apistash", *map(str, arguments)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            for name, value in (
                {"APISTASH_DEBUG": "1", "APISTASH_ACCOUNT": "example"} | environment
            ).items():
                patch.setenv(name, value)
            try:
                main()
            except SystemExit as exit:
                status = exit.code
            finally:
                signal.signal(signal.SIGTERM, on_terminate)
        out, err = self._capsys.readouterr()
        # The functions run in this process too, and log to the same standard output.
        out = "".join(
            line for line in out.splitlines(True) if not line.startswith(('{"level"', '{"_aws"'))
        )
        assert code in (None, status), out + err
        return Ran(status, out, err)


@contextmanager
def serving(data, *options, command=APISTASH, **popen):
    """Yields `apistash serve`'s process, with its `url` and operator `key`."""
    arguments = [*command, "serve", "--json", "--port", "0", "--data", data, *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            ready = json.loads(process.stdout.readline())
            process.url, process.key = ready["url"], ready["key"]
            yield process
        finally:
            process.kill()


def whole_app():
    """Every command as one Typer app. A real start loads only the one that it runs."""
    app = new_app()
    for name in table.ENTRIES:
        table.add(app, name, table.load(name))
    return app
