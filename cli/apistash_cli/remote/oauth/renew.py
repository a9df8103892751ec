"""Spends the saved refresh token, unless another process just did. saved.py runs this."""

import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path

from apistash_cli.remote.oauth import endpoints, saved
from apistash_cli.system.homes import config_home
from apistash_cli.system.lock import locked
from apistash_cli.system.state import short_id

# If all are lost, the saved token is sent again later: it holds until its successor is used.
TRIES = 3


def lock() -> AbstractContextManager[None]:
    """Held by whatever replaces or removes the saved tokens."""
    return locked(Path(config_home(), "sign-in.lock"), TRIES * endpoints.SECONDS + 6)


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
