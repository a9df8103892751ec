"""The token and revocation endpoints."""

import base64
from contextlib import suppress
from urllib.parse import unquote_plus

from authlib.oauth2 import OAuth2Error

from apistash.store.failures import until_settled
from apistash.transport.gateway import Response
from apistash_auth.oauth import exchange
from apistash_auth.oauth.adapter import Asked, Server, require_own_resource, require_single_fields
from apistash_auth.oauth.clients import Client
from apistash_auth.oauth.codes import S256, CodeGrant
from apistash_auth.oauth.refresh import RefreshGrant
from apistash_auth.oauth.revoke import Revocation
from apistash_auth.site import Site


def token(site: Site) -> Response:
    # A client is only its ID here, which the code or token must match. So nothing is fetched, and
    # no error tells whether the account or the client exists.
    server = Server(site, Client)
    server.register_grant(CodeGrant, [S256()])
    server.register_grant(RefreshGrant)
    request = _asked(site)
    try:
        require_single_fields(request)
        if site.sent("grant_type") == exchange.GRANT_TYPE:
            return exchange.exchange(site)
        require_own_resource(site, request)
    except OAuth2Error as error:
        return server.handle_error_response(request, error)
    return until_settled(lambda: server.create_token_response(request))


def revoke(site: Site) -> Response:
    server = Server(site, Client)
    server.register_endpoint(Revocation)
    request = _asked(site)
    return until_settled(lambda: server.create_endpoint_response("revocation", request))


def _asked(site: Site) -> Asked:
    """Some public clients name themselves only in a Basic header, with an empty password."""
    scheme, _, encoded = site.request.headers.get("authorization", "").partition(" ")
    named = {}
    if scheme.lower() == "basic":
        with suppress(ValueError):
            pair = base64.b64decode(encoded).decode()
            # From the right, since an ID that is an address may not have been encoded.
            named["client_id"] = [unquote_plus(pair.rpartition(":")[0] or pair)]
    return Asked(site, named | site.form)
