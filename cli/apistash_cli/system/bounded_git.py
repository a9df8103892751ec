"""Runs git on a stranger's repository: with no prompt, no hook, and limits on time and size."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.system.failure import Failure

SECONDS, SILENT_SECONDS = 120, 30
MAX_MEGABYTES = 500
MAX_OUTPUT_BYTES = 64 * 2**20
_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.symlinks=false"),
    *("protocol.ext.allow=never", "fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false"),
    *("core.sparseCheckout=false", "credential.interactive=false", "log.showSignature=false"),
)
_PLACED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}


class Refused(Failure):
    """git ended by itself, with this error."""


def run(store: Path, *arguments: str, at: Path | None = None, given: bytes = b"") -> bytes:
    """`store` is the bare repository, which takes git's output too. `at` is a checkout of it."""
    settings = (word for each in _SETTINGS for word in ("-c", each))
    place = ["-C", str(at)] if at else [f"--git-dir={store}"]
    env = {name: value for name, value in os.environ.items() if name not in _PLACED}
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
                env=env | _QUIET | {"LC_ALL": "C"},
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Failure("git is not installed, and only it can read a repository") from None
        try:
            _wait(git, store, said)
        finally:
            _end(git)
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


def _end(git: "subprocess.Popen[bytes]") -> None:
    if git.poll() is None:
        if sys.platform == "win32":
            git.kill()
        else:  # with the programs that it started
            os.killpg(git.pid, signal.SIGKILL)
        git.wait()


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
