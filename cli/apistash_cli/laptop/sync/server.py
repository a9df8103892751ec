"""Asks the server's /v1/sync routes, and never waits past a deadline."""

import json
import threading
import time
import urllib.error
import urllib.request
import zlib
from urllib.parse import urlsplit

from apistash import __version__
from apistash_cli.laptop.sync.credentials import Credential
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.remote.oauth.saved import Ended

MAX_REPLY_BYTES = 8 * 2**20


class Revoked(Exception):
    """The server does not accept the key."""


class Unreachable(Exception):
    """No usable answer came. The message says why, in our own words."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key to another address."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def ask(credential: Credential, route: str, request: Json, deadline: float) -> Json:
    """`deadline` is a time of `time.monotonic`."""
    if (seconds := deadline - time.monotonic()) <= 0:
        raise Unreachable("it did not answer in time")
    outcome: list[Json | Exception] = []

    def run() -> None:
        try:
            outcome.append(_post(credential, route, request, seconds + 1))
        except (Revoked, Unreachable) as known:
            outcome.append(known)
        except Ended:
            outcome.append(Revoked())
        except Exception:  # its text could quote the key
            outcome.append(Unreachable("the connection failed"))

    # A socket's own timeout bounds neither a name lookup nor a reply that trickles in.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome:
        raise Unreachable("it did not answer in time")
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def opener_for(url: str) -> urllib.request.OpenerDirector:
    # A proxy that the environment names must not be sent a loopback request, or its key.
    local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    proxies = urllib.request.ProxyHandler({} if local else None)
    return urllib.request.build_opener(proxies, _NoRedirects)


def _post(credential: Credential, route: str, request: Json, timeout: float) -> Json:
    headers = {
        "authorization": f"Bearer {credential.token()}",
        "accept-encoding": "gzip",
        "content-type": "application/json",
        "user-agent": f"apistash/{__version__}",
    }
    sent = urllib.request.Request(credential.url + route, json.dumps(request).encode(), headers)
    try:
        with opener_for(credential.url).open(sent, timeout=timeout) as reply:
            body = reply.read(MAX_REPLY_BYTES)
            if reply.headers.get("content-encoding") == "gzip":
                body = zlib.decompressobj(wbits=31).decompress(body, MAX_REPLY_BYTES)
    except urllib.error.HTTPError as error:
        error.close()
        if error.code == 401:
            raise Revoked from None
        hint = "; it may need an upgrade" if error.code == 404 else ""
        raise Unreachable(f"it answered HTTP {error.code}{hint}") from None
    try:
        answer = json.loads(body)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or not answer.keys() & {"offline_hours", "answered"}:
        raise Unreachable("its answer is not apistash's")
    return answer
