"""Keeps each new key in a private file, from before it is sent until it has been shown.

The server stores only a key's hash. Without this, a command that is killed, or whose output cannot
be written, would leave a live key that nobody has.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from apistash.models.keys import hash_key, new_key
from apistash.operations import ops
from apistash_cli.remote.api import Api, Refused
from apistash_cli.system import output
from apistash_cli.system.disk import cause_of, write_whole
from apistash_cli.system.homes import config_home

# A request that was under way when its command died can still take effect for a while.
IN_DOUBT_SECONDS = 900


class Kept(BaseModel):
    url: str
    # What the key is for, in words by which a second run of the command finds it.
    purpose: str
    key: str = Field(repr=False)
    replaces_login: bool = False


def folder() -> Path:
    return Path(config_home(), "unshown-keys")


def connection_purpose(account: str, name: str) -> str:
    return f"Connection {account}/{name}"


def make(url: str, purpose: str, *, replaces_login: bool = False) -> str:
    """Makes a key and keeps it. Where nothing can be written, it warns and goes on."""
    kept = Kept(url=url, purpose=purpose, key=new_key(), replaces_login=replaces_login)
    try:
        folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder().mkdir(mode=0o700, exist_ok=True)
        write_whole(_path(kept.key), kept.model_dump_json().encode(), private=True)
    except OSError as error:
        output.warn(
            f"Cannot keep the new key in {folder()} ({cause_of(error)}). "
            "If this run is cut off before it shows the key, rotate it."
        )
    return kept.key


def forget(keys: Iterable[str]) -> None:
    """Call once the keys are shown, or are known never to work."""
    for key in keys:
        with suppress(OSError):
            _path(key).unlink()


def unshown(url: str, purposes: Iterable[str]) -> Iterator[Kept]:
    """The keys that an earlier run made for these purposes and never showed, if they work."""
    wanted = set(purposes)
    for kept, age in _all_kept():
        if kept.url == url and kept.purpose in wanted:
            if _works(kept):
                yield kept
            elif age > IN_DOUBT_SECONDS:
                forget([kept.key])


def any_replaces_login() -> bool:
    return any(kept.replaces_login for kept, _ in _all_kept())


def _all_kept() -> Iterator[tuple[Kept, float]]:
    for path in folder().glob("*.json"):
        try:
            found = Kept.model_validate_json(path.read_bytes()), time.time() - path.stat().st_mtime
        except (OSError, ValidationError):  # another run has just shown it
            continue
        yield found


def _works(kept: Kept) -> bool:
    try:
        Api(kept.url, kept.key).admin(ops.whoami())
    except Refused:
        return False
    return True


def _path(key: str) -> Path:
    return folder() / f"{hash_key(key)[:16]}.json"
