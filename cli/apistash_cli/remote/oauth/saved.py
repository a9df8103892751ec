"""The saved tokens of each login by browser, and keeping them fresh."""

import re
import sys
import time
from pathlib import Path
from typing import Literal

from apistash import Json
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import read_json, short_id, write_json

# The first has the member's rights. The second has none, and is all that hooks and clients get.
Use = Literal["access_token", "agent_token"]

CLIENT_ID = "apistash"
REFUSED = 3  # renew.py's exit code
# A `lasting` that no saved token has, for after the server has refused one.
FRESH = float("inf")
_MARGIN_SECONDS = 60
_ADDRESS = re.compile(r"(.*)/o/([a-z0-9][a-z0-9_-]{0,63})(?:/mcp)?/?")
_FIELDS = {"url", "account", "id", "access_token", "agent_token", "refresh_token", "expires_at"}


class Ended(Exception):
    """The server does not renew this sign-in."""


class NotRenewed(Failure):
    """The token has expired, and the server gave no answer."""


def split_address(address: str) -> tuple[str, str]:
    """https://HOST/o/ACCOUNT as the server and the account. Any other address names no account."""
    found = _ADDRESS.fullmatch(address)
    return (found[1], found[2]) if found else (address, "")


def every() -> dict[Path, Json]:
    """Each saved sign-in, by its file."""
    found = {file: read_json(file) for file in Path(config_home()).glob("sign-in*.json")}
    return {file: saved for file, saved in found.items() if saved.keys() >= _FIELDS}


def path(id: str) -> Path:
    files = (file for file, saved in every().items() if saved["id"] == id)
    return next(files, Path(config_home(), f"sign-in-{id}.json"))


def load(id: str) -> Json | None:
    return next((saved for saved in every().values() if saved["id"] == id), None)


def issuer_of(saved: Json) -> str:
    return f"{saved['url']}/o/{saved['account']}"


def keep(saved: Json, answer: Json, asked_at: float) -> None:
    """Saves the token endpoint's answer."""
    tokens = {name: answer[name] for name in ("access_token", "agent_token", "refresh_token")}
    times = {"issued_at": asked_at, "expires_at": asked_at + answer["expires_in"]}
    write_json(path(saved["id"]), saved | tokens | times)


def token(id: str, use: Use, lasting: float = _MARGIN_SECONDS) -> str:
    """A token of the sign-in with this ID, renewed first if it has fewer seconds left than that."""
    saved = _load_same(id)
    # One that was issued in the future came while the clock was fast, so its end is not known.
    is_of_unknown_age = saved.get("issued_at", 0) > time.time() + _MARGIN_SECONDS
    if saved["expires_at"] - time.time() < lasting or is_of_unknown_age:
        outcome = _renew(saved)
        saved = _load_same(id)
        if outcome == REFUSED:
            raise Ended
        if outcome and (saved["expires_at"] <= time.time() or lasting == FRESH):
            raise NotRenewed(f"Cannot reach {saved['url']} to renew your sign-in.")
    return str(saved[use])


def _load_same(id: str) -> Json:
    if (saved := load(id)) is None:
        raise Ended
    return saved


def _renew(saved: Json) -> int:
    """Renews in a process of its own, which finishes even if this one is stopped or gives up."""
    import subprocess  # late, as the hook seldom needs it

    # -P keeps the current folder, which can be a stranger's repository, off the import path.
    module = ("-P", "-m", "apistash_cli.remote.oauth.renew")
    command = [sys.executable, *module, saved["id"], short_id(saved["refresh_token"])]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ).wait()
