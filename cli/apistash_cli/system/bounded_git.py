"""Runs git on a stranger's repository: with no prompt, no hook, and limits on time and size."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.system.failure import Failure
from apistash_cli.system.git import environment
from apistash_cli.system.process import MAX_OUTPUT_BYTES, end_with_children

SECONDS, SILENT_SECONDS = 120, 30
MAX_MEGABYTES = 500
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.symlinks=false"),
    *("protocol.ext.allow=never", "fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false"),
    *("core.sparseCheckout=false", "credential.interactive=false", "log.showSignature=false"),
)
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}


class Refused(Failure):
    """git ended by itself, with this error."""


def run(store: Path, *arguments: str, at: Path | None = None, given: bytes = b"") -> bytes:
    """Runs git in the bare repository `store`, or in its checkout `at`, and returns its output.

    `given` is its standard input. The output is written into `store`, so that it counts as size.
    """
    settings = (word for each in _SETTINGS for word in ("-c", each))
    place = ["-C", str(at)] if at else [f"--git-dir={store}"]
    asked, said, errors = (store / name for name in ("given", "said", "errors"))
    asked.write_bytes(given)
    with asked.open("rb") as stdin, said.open("wb") as stdout, errors.open("wb") as stderr:
        try:
            # With no terminal of its own, ssh cannot ask for a password either.
            git = subprocess.Popen(
                ["git", "--literal-pathspecs", *place, *settings, *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=environment() | _QUIET | {"LC_ALL": "C"},
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Failure("git is not installed, and only it can read a repository") from None
        try:
            _wait(git, store, said)
        finally:
            if git.poll() is None:
                end_with_children(git)
    if git.returncode:
        lines = errors.read_bytes()[-2000:].decode(errors="replace").replace("\r", "\n").split("\n")
        raise Refused(" ".join(line for line in lines if line and "%" not in line))
    return said.read_bytes()


def _wait(git: "subprocess.Popen[bytes]", store: Path, output: Path) -> None:
    seconds = _number("APISTASH_GIT_SECONDS", SECONDS)
    megabytes = _number("APISTASH_GIT_MEGABYTES", MAX_MEGABYTES)
    started = grew = time.monotonic()
    size, has_ended = 0, False
    while not has_ended:
        with suppress(subprocess.TimeoutExpired):
            has_ended = git.wait(0.2) is not None
        now, was, size = time.monotonic(), size, _size_of(store)
        grew = now if size != was else grew
        if size > megabytes * 10**6 or output.stat().st_size > MAX_OUTPUT_BYTES:
            raise Failure(
                f"it is over the limit of {megabytes:,} MB, or has too many files. "
                "APISTASH_GIT_MEGABYTES raises that"
            )
        is_silent = now - grew > seconds * SILENT_SECONDS / SECONDS
        if not has_ended and (is_silent or now - started > seconds):
            raise Failure(
                f"it is too slow, and was given up after {now - started:.0f} seconds. "
                f"APISTASH_GIT_SECONDS, which is {seconds:,}, allows more"
            )


def _size_of(folder: Path) -> int:
    size = 0
    for top, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += Path(top, name).stat().st_size
    return size


def _number(variable: str, default: int) -> int:
    if not (given := os.environ.get(variable) or str(default)).isdecimal():
        raise Failure(f"{variable} must be a whole number")
    return int(given)
