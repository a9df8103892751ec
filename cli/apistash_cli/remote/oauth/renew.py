"""Spends the saved refresh token, unless another process just did. saved.py runs this."""

import sys
import time
from pathlib import Path

from filelock import FileLock

from apistash_cli.remote.oauth import endpoints, saved
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import short_id

# These must all fit in the 30 seconds in which the server repeats an answer that was lost.
TRIES = 3


def lock() -> FileLock:
    """Held by whatever replaces or removes the saved tokens."""
    (folder := Path(config_home())).mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(folder / "sign-in.lock", timeout=TRIES * endpoints.SECONDS + 6)


def renew(id: str, spent: str) -> int:
    """`spent` is the short ID of the refresh token that the caller saw. Returns an exit code."""
    with lock():
        old = saved.load(id)
        if old is None or short_id(old["refresh_token"]) != spent:
            return 0
        for attempt in range(TRIES):
            time.sleep(0.2 * attempt)
            asked_at = time.time()
            status, answer = endpoints.post(
                saved.issuer_of(old),
                "token",
                grant_type="refresh_token",
                refresh_token=old["refresh_token"],
            )
            if status == 200:
                saved.keep(old, answer, asked_at)
                return 0
            if answer.get("error") == "invalid_grant":
                return saved.REFUSED  # the tokens stay, since a suspension can be lifted
        return 1


if __name__ == "__main__":
    sys.exit(renew(*sys.argv[1:]))
