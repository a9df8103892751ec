"""Hands the later parts of a long text from Claude Code's first hook to its other hooks.

They all start at once with the same input, and only the first asks the server. The others run in
every session, so this module imports next to nothing.
"""

# pathlib would double the time that they take.
# ruff: noqa: PTH103, PTH105, PTH108, PTH110, PTH118, PTH120, PTH123

import os
import sys
import time
import zlib

from apistash_cli.system.homes import synced_home

WAIT_SECONDS = 15


def is_another_client(event: bytes) -> bool:
    """Copilot, VS Code and Cursor run Claude Code's hooks too, beside their own."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    theirs = b'"timestamp"' in event or b'"cursor_version"' in event
    return theirs and not (session and session.encode() in event)


def hand_over(event: bytes, user: bool, replies: list[str]) -> None:
    """Leaves the reply of each later hook, which is empty for one that has nothing to say."""
    folder = os.path.dirname(_path(event, user, 0))
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for entry in os.scandir(folder):
        try:
            if time.time() - entry.stat().st_mtime > 10 * WAIT_SECONDS:  # its hook was killed
                os.unlink(entry)
        except OSError:
            pass
    for number, reply in enumerate(replies, 2):
        with open(draft := os.path.join(folder, f"draft-{os.getpid()}"), "wb") as file:
            file.write(reply.encode())
        os.replace(draft, _path(event, user, number))


def print_part(arguments: list[str]) -> None:
    number, event = int(arguments[arguments.index("--part") + 1]), sys.stdin.buffer.read()
    if is_another_client(event) or not _can_write(synced_home()):
        return
    path, earlier = (_path(event, "--user" in arguments, n) for n in (number, number - 1))
    if not _wait_until(path, True, WAIT_SECONDS):
        return
    with open(path, "rb") as file:
        reply = file.read()
    if reply:  # Claude Code joins the parts in the order in which their hooks end
        _wait_until(earlier, False, 1)
        time.sleep(0.05)
        sys.stdout.buffer.write(reply)
    os.unlink(path)


def _wait_until(path: str, exists: bool, seconds: float) -> bool:
    started = time.monotonic()
    while os.path.exists(path) != exists:
        if (waited := time.monotonic() - started) > seconds:
            return False
        time.sleep(0.01 + waited / 20)
    return True


def _can_write(folder: str) -> bool:
    """If not, the first hook can leave nothing to wait for."""
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _path(event: bytes, user: bool, number: int) -> str:
    return os.path.join(synced_home(), "parts", f"{zlib.crc32(event):08x}-{user:d}-{number}")
