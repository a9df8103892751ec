"""Sends one HTTPS request: to checked addresses, with no redirect, in bounded time and size."""

import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from http.client import HTTPException, HTTPSConnection
from ipaddress import ip_address

from apistash.models.errors import Refusal
from apistash.transport.outbound.guard import may_connect

MAX_REPLY_BYTES = 1_000_000
CONNECT_SECONDS = 4


@dataclass(frozen=True)
class Request:
    method: str
    host: str
    target: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    body: bytes | None = field(repr=False)


@dataclass(frozen=True)
class Reply:
    status: int
    content_type: str = field(repr=False)
    body: bytes = field(repr=False)
    location: str = field(default="", repr=False)
    retry_after: str = field(default="", repr=False)


def send(request: Request, seconds: float, loopback_ca: str | None) -> Reply:
    """Sends to the public internet or, given its certificate authority, to this machine."""
    return _send(_Guarded(request.host, time.monotonic() + seconds, loopback_ca), request, seconds)


def send_locally(request: Request, seconds: float) -> Reply:
    """Sends plain HTTP, and only to this machine. For a server that itself runs on loopback."""
    return _send(_Local(request.host, time.monotonic() + seconds, None), request, seconds)


def _send(connection: "_Guarded", request: Request, seconds: float) -> Reply:
    """No message quotes an exception, since one can hold the request and so a secret."""
    # A socket's own timeout covers neither the name look-up nor a reply that drips.
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(_exchange, connection, request).result(seconds)
    except TimeoutError:
        connection.cut()
        cause = f"did not answer within {seconds} s. It may have acted on the request."
    except ssl.SSLCertVerificationError:
        cause = "has no valid certificate. Nothing was sent."
    except (OSError, HTTPException):
        broke = "broke off its reply. It may have acted on the request."
        cause = broke if connection.secured else "could not be reached. Nothing was sent."
    finally:
        pool.shutdown(wait=False)
    raise Refusal("upstream_error", f"{request.host} {cause}")


def _exchange(connection: HTTPSConnection, request: Request) -> Reply:
    with closing(connection):
        connection.request(request.method, request.target, request.body, request.headers)
        with connection.getresponse() as response:
            body = response.read(MAX_REPLY_BYTES + 1)
            if len(body) > MAX_REPLY_BYTES:
                limit = f"over the limit of {MAX_REPLY_BYTES:,} bytes"
                raise Refusal("upstream_error", f"The reply is {limit}. Ask for less.")
            if response.length:
                raise HTTPException  # it ended before the length that it announced
            names = ("content-type", "location", "retry-after")
            kind, location, retry_after = (response.getheader(name, "") for name in names)
            return Reply(response.status, kind, body, location, retry_after)


@cache
def _tls(authority: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if authority:
        context.load_verify_locations(authority)
    return context


class _Guarded(HTTPSConnection):
    """Looks the host up once, and connects to the very addresses that it checked."""

    def __init__(self, host: str, deadline: float, loopback_ca: str | None) -> None:
        super().__init__(host, context=_tls(loopback_ca))
        self._deadline, self._loopback_ca = deadline, loopback_ca
        self.secured: socket.socket | None = None

    def connect(self) -> None:
        found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        addresses = [str(each[4][0]) for each in found]
        self._require_allowed(addresses)
        for address in addresses:
            with suppress(OSError):
                wait = min(self._time_left(), CONNECT_SECONDS)
                plain = socket.create_connection((address, self.port), wait)
                break
        else:
            raise ConnectionError
        with plain:
            plain.settimeout(self._time_left())
            self.sock = self._wrap(plain)
        self.secured = self.sock
        self._time_left()  # nothing is sent once the caller has been told of a timeout

    def _require_allowed(self, addresses: list[str]) -> None:
        if not all(may_connect(each, loopback=bool(self._loopback_ca)) for each in addresses):
            cause = f"{self.host} is not on the public internet. Nothing was sent."
            raise Refusal("permission_denied", cause)

    def _wrap(self, plain: socket.socket) -> socket.socket:
        return _tls(self._loopback_ca).wrap_socket(plain, server_hostname=self.host)

    def cut(self) -> None:
        if self.secured:
            with suppress(OSError):
                socket.socket.shutdown(self.secured, socket.SHUT_RDWR)

    def _time_left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds


class _Local(_Guarded):
    default_port = 80

    def _require_allowed(self, addresses: list[str]) -> None:
        if not all(ip_address(each).is_loopback for each in addresses):
            raise Refusal("permission_denied", f"{self.host} needs HTTPS. Nothing was sent.")

    def _wrap(self, plain: socket.socket) -> socket.socket:
        return plain.dup()
