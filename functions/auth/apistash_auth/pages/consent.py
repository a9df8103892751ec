"""The authorization endpoint: has the person sign in, then asks whether to let the client in."""

from functools import cache
from urllib.parse import urlsplit

from authlib.oauth2 import OAuth2Error

from apistash.models.errors import Refusal
from apistash.models.redirects import is_loopback
from apistash.transport.gateway import Response
from apistash_auth import begin, browsers, replies
from apistash_auth.oauth import clients
from apistash_auth.oauth.adapter import Asked, Server
from apistash_auth.oauth.codes import S256, CodeGrant
from apistash_auth.pages import login
from apistash_auth.site import Site


def authorize(site: Site) -> Response:
    person = browsers.person_at(site)
    realm = person.found.realm if person else site.realm()
    here = f"/authorize?{site.raw_query}"
    if person is None and clients.has_document(site.asked("client_id")):
        return login.ask(site, realm, here)  # a stranger cannot have anything fetched
    settings = realm.settings if realm else None
    server = Server(site, cache(lambda id: clients.find(site, settings, id)))
    server.register_grant(CodeGrant, [S256()])
    request = Asked(site, site.query)
    try:
        # Authlib holds back an error for the client until the person has signed in, so that this
        # is no open redirect.
        grant = server.get_consent_grant(request, end_user=person)
    except OAuth2Error as error:
        if error.redirect_uri:
            return server.handle_error_response(request, error)
        cause = f"The client's request is wrong, so nothing was sent to it. {error.description}"
        raise Refusal("invalid_params", cause) from None
    if person is None:
        return login.ask(site, realm, here)
    client = request.client
    begin.prepare(site, person.found.realm, person.member, client.id, client.name)
    if site.request.method != "POST":
        goes_to = _destination(grant.redirect_uri or "")
        return replies.page(
            site, "consent", person=person, client=client, address=grant.redirect_uri, to=goes_to
        )
    person.require_own_form(site)
    allowing = person if site.sent("do") == "allow" else None
    return server.create_authorization_response(request, allowing, grant)


def _destination(address: str) -> str:
    parts = urlsplit(address)
    if is_loopback(address):
        return "a program on this computer"
    return str(parts.hostname) if parts.scheme == "https" else f"the app that opens {parts.scheme}:"
