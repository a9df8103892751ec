"""Runs the one command that was asked for, and prints its failure."""

import io
import os
import signal
import sys
from typing import NoReturn

from apistash_cli.system.signals import unwinding_on_signals


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with unwinding_on_signals():
            _run()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as after `| head`. The exit would flush the output, and fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except ImportError:  # entry.py explains it, since `_fail` needs libraries too
        raise
    except Exception as error:
        _fail(error)


def _run() -> None:
    # Loading Typer takes longer than most syncs, and with no options there is nothing to parse.
    if sys.argv[1:] == ["sync"]:
        from apistash_cli.commands.laptop import syncing

        sys.exit(syncing.run())
    from apistash_cli.commands import app

    app.run()


def _fail(error: Exception) -> NoReturn:
    from apistash.models.errors import Refusal
    from apistash_cli.remote import new_keys
    from apistash_cli.remote.api import Refused, older_servers
    from apistash_cli.system import output
    from apistash_cli.system.failure import Failure

    match error:
        case Refused(code="unauthenticated") if new_keys.any_replaces_login():
            message = f"{error} If a command that replaces it was cut off, run that one again."
        case MemoryError():
            message = "The input is too large for this machine's memory."
        case OSError() if error.filename:
            message = f"{error.filename}: {error.strerror}"
        case Failure() | Refusal() | OSError():
            message = str(error)
        case _ if os.environ.get("APISTASH_DEBUG"):
            raise error
        case _ if older_servers:
            message = "The command stopped at an answer that it cannot read. " + " ".join(
                older_servers.values()
            )
        case _:
            kind = type(error).__name__
            message = f"apistash itself failed ({kind}). APISTASH_DEBUG=1 shows where."
    output.note(f"error: {message}", "red")
    sys.exit(1)
