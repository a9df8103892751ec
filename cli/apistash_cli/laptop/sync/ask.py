"""Asks the server's /v1/sync routes, and never waits past a deadline."""

import json
import threading
import time

from apistash import Json
from apistash_cli.laptop.credentials import Credential
from apistash_cli.remote import http
from apistash_cli.remote.oauth.saved import Ended, NotRenewed
from apistash_cli.system.failure import Failure
from apistash_cli.system.state import object_in


class Revoked(Exception):
    """apistash itself refuses the key. A proxy's refusal is not this."""


class Unreachable(Exception):
    """No usable answer came. The message says why, in our own words."""


class TooSlow(Unreachable):
    def __init__(self) -> None:
        super().__init__("it did not answer in time")


def ask(credential: Credential, route: str, request: Json, deadline: float) -> Json:
    """Returns the answer to one request. `deadline` is a time of `time.monotonic`."""
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TooSlow
    outcome: list[Json | Exception] = []

    def run() -> None:
        try:
            outcome.append(_answer(credential, route, json.dumps(request).encode(), seconds + 1))
        except (Revoked, Unreachable) as known:
            outcome.append(known)
        except Ended:
            outcome.append(Revoked())
        except NotRenewed:
            outcome.append(Unreachable("your sign-in could not be renewed just now"))
        except Failure as failure:
            outcome.append(Unreachable(str(failure)))
        except ImportError as error:  # TLS needs a library, and the earlier copy still serves
            from apistash_cli.laptop.update import how_to_repair

            outcome.append(Unreachable(how_to_repair(error).rstrip(".")))
        except Exception:  # its text could quote the key
            outcome.append(Unreachable("the connection failed"))

    # A socket's own timeout bounds neither a name lookup nor a reply that trickles in.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome:
        raise TooSlow
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _answer(credential: Credential, route: str, body: bytes, seconds: float) -> Json:
    def post(token: str) -> tuple[int, Json]:
        headers = {"authorization": f"Bearer {token}", "content-type": "application/json"}
        reply = http.send(credential.url + route, body, headers, seconds=seconds)
        return reply.status, object_in(reply.body)

    status, answer = post(token := credential.token())
    # A token can end sooner than this machine's clock says.
    if _is_refusal(status, answer) and (renewed := credential.token(fresh=True)) != token:
        status, answer = post(renewed)
    if _is_refusal(status, answer):
        raise Revoked
    if status != 200:
        raise Unreachable(f"it answered HTTP {status}{_HINTS.get(status, '')}")
    if answer.keys().isdisjoint(("offline_hours", "answered")):
        raise Unreachable("its answer is not apistash's")
    return answer


_HINTS = {
    400: "; it may need an upgrade",
    401: ", but not in apistash's words, so a proxy may be in the way",
    404: "; it may need an upgrade",
}


def _is_refusal(status: int, answer: Json) -> bool:
    error = answer.get("error")
    return status == 401 and isinstance(error, dict) and error.get("code") == "unauthenticated"
