"""The dashboard's responses: their security headers, compression and session cookie."""

import base64
import gzip
from dataclasses import dataclass

from apistash.models.errors import Refusal
from apistash.transport import web
from apistash.transport.gateway import MAX_REPLY_BYTES, Event, Request, Response
from apistash_dashboard.web.passes import LIFETIME

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
COMPRESSED_FROM_BYTES = 100_000


@dataclass(frozen=True)
class Reply(Response):
    cookie: str | None = None

    def as_event(self, request_id: str) -> Event:
        event = Response(self.status, headers=HEADERS | self.headers).as_event(request_id)
        # JSON escaping could take a large page past Lambda's limit, so it is sent as base64.
        packed = bool(self.headers) or len(self.body) > COMPRESSED_FROM_BYTES
        body = base64.b64encode(self.body) if packed else self.body
        event |= {"body": body.decode(), "isBase64Encoded": packed}
        return event | ({"cookies": [self.cookie]} if self.cookie else {})


def redirect(url: str) -> Reply:
    return Reply(303, headers={"location": url})


def fitted(request: Request, reply: Reply) -> Reply:
    """Compresses a large page, and refuses one that would still pass Lambda's limit.

    API Gateway's HTTP APIs do no compression of their own.
    """
    accepted = "gzip" in request.headers.get("accept-encoding", "")
    if accepted and len(reply.body) > COMPRESSED_FROM_BYTES:
        headers = reply.headers | {"content-encoding": "gzip"}
        reply = Reply(reply.status, gzip.compress(reply.body, 3), headers)
    if len(reply.body) * 4 // 3 > MAX_REPLY_BYTES:
        raise Refusal("limit_exceeded", "The page would pass Lambda's limit of 6 MB.")
    return reply


def session_secret(request: Request) -> str:
    return web.cookie(request, "apistash")


def session_cookie(request: Request, secret: str) -> str:
    """An empty secret removes the cookie."""
    seconds = int(LIFETIME["session"].total_seconds())
    return web.set_cookie(request, "apistash", secret, seconds, "/dashboard")
