"""What is believed of a browser's request: the address that it used, its sender and its cookies."""

import re

from apistash.transport.gateway import Request

LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)


def is_local(request: Request) -> bool:
    """Whether it came by plain HTTP on loopback. API Gateway never delivers such a request."""
    secured = request.headers.get("x-forwarded-proto") == "https"
    return not secured and bool(LOOPBACK_HOST.fullmatch(request.headers.get("host", "")))


def origin_of(request: Request) -> str:
    return f"{'http' if is_local(request) else 'https'}://{request.headers.get('host', '')}"


def from_elsewhere(request: Request) -> bool:
    """Whether another site's page made the browser send this. No page can set these headers."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def cookie(request: Request, name: str) -> str:
    return cookies(request).get(name, "")


def cookies(request: Request) -> dict[str, str]:
    """This server's own, by the names that `set_cookie` was given."""
    # API Gateway moves the header into a list. ministack leaves it.
    sent = request.event.get("cookies") or request.headers.get("cookie", "").split(";")
    before, _, after = _cookie_name(request, "=").partition("=")
    return {
        name.removeprefix(before).removesuffix(after): value
        for name, _, value in (each.strip().partition("=") for each in reversed(sent))
        if name.startswith(before) and name.endswith(after)
    }


def set_cookie(request: Request, name: str, value: str, seconds: int, local_path: str) -> str:
    """A Set-Cookie header. An empty value removes the cookie."""
    scope = f"Path={local_path}" if is_local(request) else "Path=/; Secure"
    life = f"Max-Age={seconds if value else 0}"
    return f"{_cookie_name(request, name)}={value}; {life}; {scope}; HttpOnly; SameSite=Lax"


def _cookie_name(request: Request, name: str) -> str:
    if is_local(request):
        # Cookies know no ports, and two local servers must not sign each other out.
        return f"{name}-{request.headers['host'].rpartition(':')[2]}"
    return f"__Host-{name}"  # the prefix stops a sibling domain from setting it
