"""The client of a server's HTTP API."""

import json
import ssl
import time
from collections.abc import Iterator
from typing import Any

import httpx
from pydantic_core import PydanticSerializationError, to_json

from apistash import Json, __version__, releases
from apistash.operations import AdminRequest, ops
from apistash_cli.remote import http
from apistash_cli.system.failure import Failure

THROTTLED_TRIES = 8
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

# What to do about each server that has answered and is older than this command, by its address.
# Its answers may lack a field, which shows only where some command reads that field.
older_servers: dict[str, str] = {}


class Refused(Failure):
    """The server said no, and did nothing."""

    def __init__(self, code: str, message: str, details: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.details = details or {}


class Unconfirmed(Failure):
    """The request was sent and no clear answer came back, so a write may have been made."""


def open_client(url: str, transport: httpx.BaseTransport | None = None) -> httpx.Client:
    return httpx.Client(
        base_url=url,
        headers={"user-agent": http.USER_AGENT},
        # API Gateway gives a request 30 seconds. A server that is out of reach is known sooner.
        timeout=httpx.Timeout(35, connect=10),
        transport=transport,
        trust_env=False,
        proxy=http.proxy_for(url),
        # Plain HTTP needs no authorities, and they are slow to load.
        verify=_NO_AUTHORITIES if url.startswith("http:") else http.tls_context(),
    )


class Api:
    def __init__(self, url: str, key: str, transport: httpx.BaseTransport | None = None) -> None:
        http.require_secure(url)
        self.url = url
        self._http = open_client(url, transport)
        self._http.headers["authorization"] = f"Bearer {key}"

    def admin(self, request: AdminRequest[Any]) -> Json:
        return self.result_of(f"/v1/admin/{request.operation}", request.fields)

    def result_of(self, path: str, request: Json) -> Json:
        response = self.post(path, request)
        answer = self.json_of(response)
        advice = _advice_if_older(response) if path.startswith("/v1/admin/") else ""
        if response.status_code == 200:
            if advice:
                older_servers[self.url] = advice
            return answer
        error = answer.get("error")
        if not isinstance(error, dict) or "code" not in error:
            raise self.unexpected(response)
        # An older server refuses an operation or a field that it does not know yet.
        if advice and error["code"] in ("method_not_found", "invalid_params"):
            error["message"] = f"{error['message'].rstrip('.')}. {advice}"
        raise self.failure_of(error)

    def failure_of(self, error: Json) -> Failure:
        if error["code"] == "internal_error":
            return Unconfirmed(f"The server failed. {error['message']}")
        if error["code"] == "unauthenticated":
            return Refused(
                error["code"], f"{self.url} refused the key: it is wrong, revoked or expired."
            )
        return Refused(error["code"], error["message"], error)

    def pages(self, request: AdminRequest[Any]) -> Iterator[Json]:
        """Every item of a list."""
        while True:
            page = self.admin(request)
            yield from page["items"]
            if not page["next_cursor"]:
                return
            request = request.but(cursor=page["next_cursor"])

    def sweep_after(self, answer: Json) -> Json:
        """Finishes a deletion that had more to remove than one request had time for."""
        while not answer.get("swept", True):
            answer |= self.admin(ops.sweep())
        return answer

    def post(
        self, path: str, body: object, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        content = encoded(body)
        # The gateway escapes JSON into its event, which can double it. Binary grows by a third.
        kind = "application/json" if len(content) < 2_000_000 else "application/octet-stream"
        for attempt in range(THROTTLED_TRIES):
            try:
                response = self._http.post(
                    path, content=content, headers={"content-type": kind, **(headers or {})}
                )
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
                hint = " Is the server running?" if http.is_loopback(self.url) else ""
                cause = http.cause_of(error, self.url)
                raise Failure(f"Cannot reach {self.url}: {cause}.{hint}") from None
            except httpx.TransportError as error:
                raise Unconfirmed(f"{self.url} did not answer ({type(error).__name__}).") from None
            # A 429 is the gateway's throttling, so nothing ran, unless it says how long to wait.
            if response.status_code != 429 or "retry-after" in response.headers:
                break
            time.sleep(0.1 * 2**attempt)
        return response

    def json_of(self, response: httpx.Response) -> Json:
        try:
            answer = json.loads(response.content)
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise self.unexpected(response)
        return answer

    def unexpected(self, response: httpx.Response) -> Failure:
        said = f"{self.url} answered HTTP {response.status_code} {response.reason_phrase}."
        if response.status_code in (413, 429):
            return Failure(said)
        return (
            Unconfirmed(said)
            if response.is_server_error
            else Failure(f"{said} Is it an apistash server?")
        )


def encoded(body: object) -> bytes:
    try:
        return to_json(body)
    except (PydanticSerializationError, UnicodeError):
        raise Failure("The input is not valid Unicode.") from None


def _advice_if_older(response: httpx.Response) -> str:
    """What to do if the admin API's answer is from an older server, or else nothing."""
    version = response.headers.get(releases.VERSION_HEADER)
    if not releases.is_older(version or "0", __version__):
        return ""
    # A server that does not give its version has no installer either.
    way = "run `apistash update`" if version else "install the command from the server's release"
    return (
        f"The server is older than this command ({__version__}). "
        f"Ask its operator to upgrade it, or {way}."
    )
