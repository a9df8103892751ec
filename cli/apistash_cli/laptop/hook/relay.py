"""Hands the later parts of a long text from a client's first entry to its other entries.

They all start at once with the same event, and only the first asks the server. The others should
cost no more than Python's own start, so this module imports next to nothing.
"""

# pathlib would double the time that they take.
# ruff: noqa: PTH103, PTH108, PTH110, PTH118, PTH123

import os
import sys
import time
import zlib

from apistash_cli.clients import registry
from apistash_cli.system.homes import synced_home

WAIT_SECONDS = 28


def entry_of(arguments: list[str]) -> str:
    """Tells the entries in one of a client's settings files from those in another."""
    if "--from" in arguments[:-1]:
        return arguments[arguments.index("--from") + 1]
    return "--user" if "--user" in arguments else ""


def can_hand_over() -> bool:
    """Whether the folder for parts is writable. If it is not, the other entries must not wait."""
    try:
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        probe = os.path.join(_folder(), f"probe-{os.getpid()}")
        try:
            with open(probe, "wb") as file:
                file.write(b"x")
        finally:
            os.unlink(probe)
    except OSError:
        return False
    return True


def hand_over(event: bytes, entry: str, replies: dict[int, str], running: list[int]) -> None:
    """Leaves a reply for each part that is running. It is empty for one with nothing to say."""
    if not running:
        return
    from apistash_cli.system.disk import write_private  # late, as only the first entry writes

    for old in os.scandir(_folder()):
        try:
            if time.time() - old.stat().st_mtime > 2 * WAIT_SECONDS:  # its entry was killed
                os.unlink(old)
        except OSError:
            pass
    for number in running:
        write_private(_path(event, entry, number), replies.get(number, "").encode(), durable=False)


def print_part(arguments: list[str]) -> None:
    try:
        _print_part(arguments, int(arguments[arguments.index("--part") + 1]))
    except (OSError, ValueError, LookupError, ImportError):
        return  # it must never stop the client


def _print_part(arguments: list[str], number: int) -> None:
    event = sys.stdin.buffer.read()
    if registry.load(arguments[0], "foreign").is_foreign(event) or not can_hand_over():
        return
    path, earlier = (_path(event, entry_of(arguments), n) for n in (number, number - 1))
    if not _wait_until(path, True, WAIT_SECONDS):
        return
    with open(path, "rb") as file:
        reply = file.read()
    if reply:  # the client joins the parts in the order in which their entries end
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


def _folder() -> str:
    return os.path.join(synced_home(), "parts")


def _path(event: bytes, entry: str, number: int) -> str:
    return os.path.join(_folder(), f"{zlib.crc32(event + entry.encode()):08x}-{number}")
