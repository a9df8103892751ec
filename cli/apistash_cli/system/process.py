"""Runs a program within a limit of time, and leaves none of its processes behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO, NamedTuple

MAX_OUTPUT_BYTES = 64 * 2**20


class Ended(NamedTuple):
    # None if it was ended early: it ran out of time, printed too much, or `stop` was set.
    code: int | None
    out: str
    err: str


def run(
    command: list[str] | str,
    *,
    folder: Path,
    environment: Mapping[str, str],
    given: str,
    seconds: float,
    stop: Event,
) -> Ended:
    """Runs a command, through the shell if it is one string. `given` is its standard input."""
    # With pipes, a child that the program left running would hold this up.
    with TemporaryFile() as source, TemporaryFile() as out, TemporaryFile() as err:
        source.write(given.encode(errors="replace"))
        source.seek(0)
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=environment,
            stdin=source,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        code, deadline = None, time.monotonic() + seconds
        try:
            while code is None and time.monotonic() < deadline and not stop.is_set():
                if sum(os.fstat(each.fileno()).st_size for each in (out, err)) > MAX_OUTPUT_BYTES:
                    break
                with suppress(subprocess.TimeoutExpired):
                    code = process.wait(0.2)
        finally:
            end_with_children(process)
        return Ended(code, _text_of(out), _text_of(err))


def end_with_children(process: "subprocess.Popen[bytes]") -> None:
    """Ends a process that was started in a session of its own, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(
            ["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False
        )
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_OUTPUT_BYTES).decode(errors="replace")
