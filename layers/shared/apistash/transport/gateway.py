"""API Gateway's HTTP API events (payload 2.0): a request in, a response out."""

import base64
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from apistash.models.errors import Refusal
from apistash.models.keys import Credential, hash_key

Event = dict[str, Any]

MAX_BODY_BYTES = 4_500_000
LARGE_BODY_BYTES = 256_000
# Lambda returns 6 MiB, counted after the body is escaped into its answer. The rest is for headers.
MAX_REPLY_BYTES = 6 * 1024 * 1024 - 8192

# Stands for a missing key. It is no hash, so it finds nothing, and every bad key fares alike.
NO_KEY = "none"


class Unreadable(Exception):
    """A body that is not one JSON document in UTF-8."""


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    event: Event

    def __repr__(self) -> str:
        return f"Request({self.method} {self.path})"  # the headers and the body can hold keys

    @classmethod
    def of(cls, event: Event) -> "Request":
        headers = {name.lower(): value for name, value in (event.get("headers") or {}).items()}
        return cls(event["requestContext"]["http"]["method"], event["rawPath"], headers, event)

    @property
    def credential(self) -> Credential:
        return Credential(self.key_hash, account=self.account)

    @property
    def account(self) -> str:
        """The ACCOUNT of /o/ACCOUNT/…, which a call keeps when it is handed to another function."""
        if self.path.startswith("/o/"):
            return self.path.split("/")[2] or "-"
        return str(self.event.get("account", ""))

    @property
    def is_large(self) -> bool:
        """Whether the body is costly to parse, so that the key should be checked first."""
        size = len(self.event.get("body") or "") * (
            0.75 if self.event.get("isBase64Encoded") else 1
        )
        return LARGE_BODY_BYTES < size <= MAX_BODY_BYTES  # a larger one is refused unread

    @property
    def authorization(self) -> str:
        """A key in `Apistash-Key` comes first. An MCP entry that uses it can also sign in.

        If the key's variable is not set, a client sends that header empty, or with the name in it.
        """
        key = self.headers.get("apistash-key", "").strip()
        is_set = key and not key.startswith("$")
        return f"Bearer {key}" if is_set else self.headers.get("authorization", "")

    @property
    def key_hash(self) -> str:
        scheme, _, key = self.authorization.strip().partition(" ")
        key = key.strip()
        return hash_key(key) if scheme.lower() == "bearer" and key else NO_KEY

    def body(self) -> bytes:
        text: str = self.event.get("body") or ""
        try:
            body = base64.b64decode(text) if self.event.get("isBase64Encoded") else text.encode()
        except ValueError:
            raise Unreadable("The body is not UTF-8.") from None
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(
                "limit_exceeded", f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."
            )
        return body

    def json(self) -> object:
        try:
            # This parser also refuses lone surrogates and deep nesting.
            return from_json(self.body(), allow_inf_nan=False)
        except ValueError as error:
            raise Unreadable(f"The body is not valid JSON: {error}.") from None


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, status: int, value: object, headers: dict[str, str] | None = None) -> "Response":
        return cls(status, to_json(value), headers or {})

    def with_headers(self, headers: dict[str, str]) -> "Response":
        return replace(self, headers=self.headers | headers)

    def as_event(self, request_id: str) -> Event:
        headers = {"cache-control": "no-store", "x-request-id": request_id}
        if self.body:
            headers["content-type"] = "application/json"
        if self.status == 401:
            headers["www-authenticate"] = 'Bearer realm="apistash"'
        packed = _fits_in_base64(self.body) and not _fits_as_text(self.body)
        return {
            "statusCode": self.status,
            "headers": headers | self.headers,
            "body": (base64.b64encode(self.body) if packed else self.body).decode(),
            "isBase64Encoded": packed,
        }


def require_fit(body: bytes) -> bytes:
    """Base64 costs a third more, but less than escaping does for text full of quotes."""
    if not (_fits_in_base64(body) or _fits_as_text(body)):
        raise Refusal(
            "limit_exceeded",
            "The reply would pass Lambda's limit of 6 MB. Ask for less at a time, or have an "
            "administrator make always-on components conditional or shorten the catalog.",
        )
    return body


def _fits_in_base64(body: bytes) -> bool:
    return len(body) * 4 // 3 <= MAX_REPLY_BYTES


def _fits_as_text(body: bytes) -> bool:
    if len(body) < MAX_REPLY_BYTES // 2:
        return True  # whatever it holds, so most replies are spared the count
    # Looking for a byte is much quicker than counting it.
    escapes = sum(body.count(byte) for byte in b'"\\\n' if byte in body)
    return len(body) + escapes <= MAX_REPLY_BYTES
