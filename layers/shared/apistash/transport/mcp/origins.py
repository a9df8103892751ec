"""Which web pages may call /mcp, and the CORS headers that let a browser do so."""

import re

from apistash.transport.gateway import Request, Response

# Hosted assistants. They are here, and not a parameter's default, since a stack keeps its values.
HOSTED = ("https://claude.ai", "https://claude.com", "https://chatgpt.com")

_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_HEADER_NAMES = re.compile(r"[\w ,-]{1,2048}", re.ASCII)


def is_allowed(origin: str, allowed: frozenset[str]) -> bool:
    if origin in HOSTED or (origin in allowed and origin != "loopback"):
        return True
    return "loopback" in allowed and _LOOPBACK.fullmatch(origin) is not None


def preflight(request: Request) -> Response:
    """A browser asks this, with no key, before it sends the real request."""
    headers = {"access-control-allow-methods": "POST", "access-control-max-age": "600"}
    if _HEADER_NAMES.fullmatch(asked := request.headers.get("access-control-request-headers", "")):
        headers["access-control-allow-headers"] = asked
    return Response(204, headers=headers)


def readable_by(origin: str, response: Response) -> Response:
    headers = {
        "access-control-allow-origin": origin,
        "access-control-expose-headers": "www-authenticate, x-request-id",
        "vary": "origin",
    }
    return response.with_headers(headers)
