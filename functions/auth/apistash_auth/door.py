"""Routes a request under /o/ACCOUNT, and turns what went wrong into a page or an OAuth error."""

import re
from collections.abc import Callable

from apistash.models.errors import Refusal
from apistash.models.fields import SLUG
from apistash.transport import rest, web
from apistash.transport.gateway import Response
from apistash.transport.runtime import Door, Exchange
from apistash_auth import replies
from apistash_auth.oauth import metadata, registration, server
from apistash_auth.pages import consent, home, invitation, login
from apistash_auth.provider import check
from apistash_auth.site import Site

Route = tuple[tuple[str, ...], Callable[[Site], Response]]

_GET, _POST, _BOTH = ("GET", "HEAD"), ("POST",), ("GET", "HEAD", "POST")
_PATH = re.compile(rf"(?:/\.well-known/([a-z-]+))?/o/({SLUG})(/.*)?")

# For programs, from any origin: none of these reads a cookie.
ENDPOINTS: dict[str, Route] = {
    "oauth-protected-resource/mcp": (_GET, metadata.of_resource),
    "oauth-authorization-server": (_GET, metadata.of_server),
    "/register": (_POST, registration.register),
    "/token": (_POST, server.token),
    "/revoke": (_POST, server.revoke),
}
PAGES: dict[str, Route] = {
    "": (_BOTH, home.home),
    "/authorize": (_BOTH, consent.authorize),
    "/login": (_GET, login.start),
    "/callback": (("GET",), login.callback),
    "/invitation": (_BOTH, invitation.invitation),
    "/sign-out": (_POST, home.sign_out),
    "/dashboard": (_GET, home.dashboard),
}


def _scim(site: Site) -> Response:
    from apistash_auth.scim.endpoint import endpoint  # late, so that signing in never loads it

    return endpoint(site)


# APIs that check a bearer token of their own, by their first path segment.
APIS: dict[str, Callable[[Site], Response]] = {"check": check.endpoint, "scim": _scim}


def auth_door(loopback_ca: str | None) -> Door:
    def door(exchange: Exchange) -> Response:
        if found := _PATH.fullmatch(exchange.request.path):
            site = Site(exchange, found[2], loopback_ca)
            name = (found[1] or "") + (found[3] or "").removesuffix("/")
            if name in ENDPOINTS:
                return _endpoint(site, name)
            if name in PAGES:
                return _page(site, name)
            if api := APIS.get(name.removeprefix("/").partition("/")[0]):
                return api(site)
        return rest.refused(Refusal("not_found", "There is nothing at this address."))

    return door


def _endpoint(site: Site, name: str) -> Response:
    if site.request.method == "OPTIONS":
        return replies.preflight()
    try:
        return _run(site, name, ENDPOINTS[name])
    except Refusal as refusal:
        if refusal.code == "internal_error":
            return replies.oauth_error("server_error", refusal.message, 500)
        return replies.oauth_error("invalid_request", refusal.message)


def _page(site: Site, name: str) -> Response:
    try:
        return _run(site, name or "/", PAGES[name], for_person=True)
    except Refusal as refusal:
        return replies.problem(site, refusal)


def _run(site: Site, name: str, route: Route, *, for_person: bool = False) -> Response:
    methods, answer = route
    if site.request.method not in methods:
        return Response(405, headers={"allow": ", ".join(methods)})
    with site.exchange.observed() as notes:
        notes.update(tool="auth", page=name, account=site.slug)
        if for_person and site.request.method == "POST" and web.from_elsewhere(site.request):
            raise Refusal("permission_denied", "Another site sent this form, so it was ignored.")
        response = answer(site)
        notes["outcome"] = "refused" if response.status >= 400 else "ok"
        return response
