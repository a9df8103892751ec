"""Fetches from a provider or a client, through the address guard that Custom Tools use."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pydantic_core import from_json

from apistash import __version__
from apistash.models.errors import Refusal
from apistash.models.redirects import is_loopback
from apistash.transport import web
from apistash.transport.outbound import send
from apistash_auth.site import Site

# A sign-in makes at most five requests, and the function has 29 seconds.
SECONDS = 5


def fetch(
    site: Site, address: object, headers: dict[str, str] | None = None, body: str | None = None
) -> send.Reply:
    """Raises `upstream_error` with a plain cause. It follows no redirect."""
    if not (isinstance(address, str) and may_use(site, address)):
        raise Refusal("upstream_error", "It gives an address that is not HTTPS.")
    parts = urlsplit(address)
    request = send.Request(
        "GET" if body is None else "POST",
        parts.netloc,
        (parts.path or "/") + (f"?{parts.query}" if parts.query else ""),
        {"accept": "application/json", "user-agent": f"apistash/{__version__}"} | (headers or {}),
        None if body is None else body.encode(),
    )
    try:
        if parts.scheme == "http":
            return send.send_locally(request, SECONDS)
        return send.send(request, SECONDS, site.loopback_ca)
    except Refusal as refusal:  # its second sentence is for a tool's caller
        raise Refusal("upstream_error", refusal.message.partition(". ")[0] + ".") from None
    except ValueError:
        raise Refusal(
            "upstream_error", "It gives an address or a token that is malformed."
        ) from None


def may_use(site: Site, address: str) -> bool:
    """Plain HTTP is only for a provider on the same machine as a local server."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if address.isascii() and address.isprintable() and parts.hostname and parts.port != 0:
            local = is_loopback(address) and web.is_local(site.request)
            return "@" not in parts.netloc and (parts.scheme == "https" or local)
    return False


def json_of(reply: send.Reply) -> dict[str, Any]:
    """Empty unless the body is a JSON object."""
    with suppress(ValueError):
        if isinstance(value := from_json(reply.body), dict):
            return value
    return {}


def fetch_json(
    site: Site, address: object, headers: dict[str, str] | None = None
) -> dict[str, Any]:
    reply = fetch(site, address, headers)
    if reply.status != 200:
        raise Refusal("upstream_error", f"{address} answered HTTP {reply.status}.")
    if not (value := json_of(reply)):
        raise Refusal("upstream_error", f"{address} did not answer with JSON.")
    return value
