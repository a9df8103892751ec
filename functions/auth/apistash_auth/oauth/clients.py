"""Finds an OAuth client by its ID.

It is the apistash command, or one that an admin listed, that publishes a metadata document, or that
registered itself.
"""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from authlib.oauth2.rfc6749 import ClientMixin
from pydantic_core import from_json, to_json

from apistash.models.errors import Refusal
from apistash.models.records.sign_in import COMMAND, Settings
from apistash.models.redirects import REDIRECT_RULE, is_redirect, without_port
from apistash_auth import labels
from apistash_auth.fetch import fetch_json
from apistash_auth.oauth.metadata import GRANT_TYPES
from apistash_auth.site import Site

# Starts the ID of a client that registered itself. An admin's client IDs are in lower case.
SELF_REGISTERED = "DCR-"
MAX_ID = 1_200
_DOCUMENT = re.compile(r"https://[^/?#@\s]+/[!-~]+")
# What these clients' documents say. claude.ai is reported to refuse requests from data centres, and
# a local server may be offline. So a document is fetched only for a redirect that is not here.
_LOOPBACK = ("http://127.0.0.1/callback", "http://localhost/callback")
WELL_KNOWN = {
    "https://claude.ai/oauth/claude-code-client-metadata": ("Claude Code", _LOOPBACK),
    "https://claude.ai/oauth/mcp-oauth-client-metadata": (
        "Claude",
        ("https://claude.ai/api/mcp/auth_callback",),
    ),
    "https://chatgpt.com/oauth/codex/client.json": ("Codex", _LOOPBACK[:1]),
}


@dataclass(frozen=True)
class Client(ClientMixin):
    """Every client is public: it has no secret. PKCE and its redirect protect the code."""

    id: str
    name: str = ""
    redirect_uris: tuple[str, ...] = ()
    known_by: Literal["apistash", "admin", "document", "itself"] = "itself"

    @property
    def host(self) -> str:
        """Where its metadata document is."""
        return urlsplit(self.id).netloc

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return without_port(redirect_uri) in map(without_port, self.redirect_uris)

    def get_allowed_scope(self, scope: str | None) -> str:
        """There are no scopes: the account's settings say what a sign-in gets."""
        return ""

    def check_client_secret(self, client_secret: str) -> bool:
        return False

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


def find(site: Site, settings: Settings | None, client_id: str) -> Client | None:
    if len(client_id) > MAX_ID:
        return None
    if client_id == COMMAND:
        return Client(COMMAND, "The apistash command", ("http://127.0.0.1/callback",), "apistash")
    if client_id.startswith(SELF_REGISTERED):
        return _from_id(client_id)
    if client_id in WELL_KNOWN:
        known = Client(client_id, *WELL_KNOWN[client_id], known_by="document")
        if known.check_redirect_uri(site.asked("redirect_uri")):
            return known
    if has_document(client_id):
        return _from_document(site, client_id)
    for each in settings.clients if settings else ():
        if each.client_id == client_id:
            return Client(client_id, each.name, tuple(each.redirect_uris), "admin")
    return None


def is_allowed(settings: Settings, client_id: str) -> bool:
    """False for a client that an admin registered and has since removed."""
    listed = client_id in (COMMAND, *(each.client_id for each in settings.clients))
    return listed or client_id.startswith(SELF_REGISTERED) or has_document(client_id)


def has_document(client_id: str) -> bool:
    plain = "#" not in client_id and not {".", ".."} & set(client_id.split("/"))
    return plain and client_id.isascii() and _DOCUMENT.fullmatch(client_id) is not None


def self_registered(metadata: dict[str, Any]) -> Client:
    """The ID holds the name and the redirects, so registering stores nothing.

    It needs no signature, since anybody may register anything. The same client gets the same ID,
    whichever port it listens on, and so keeps its Connection.
    """
    name, redirects = _name_in(metadata), _redirects_in(metadata)
    packed = to_json([name, *sorted(set(map(without_port, redirects)))])
    id = SELF_REGISTERED + base64.urlsafe_b64encode(packed).decode().rstrip("=")
    if len(id) > MAX_ID:
        raise Refusal("invalid_params", "redirect_uris: together they are over 800 characters")
    return Client(id, name, redirects)


def _from_id(client_id: str) -> Client | None:
    with suppress(ValueError, TypeError, Refusal):
        packed = base64.urlsafe_b64decode(client_id.removeprefix(SELF_REGISTERED) + "==")
        name, *redirects = from_json(packed)
        client = self_registered({"client_name": name, "redirect_uris": redirects})
        return client if client.id == client_id else None
    return None


def _from_document(site: Site, address: str) -> Client:
    try:
        document = fetch_json(site, address)
        if document.get("client_id") != address:
            raise Refusal("invalid_params", "Its client_id is not its own address.")
        return Client(address, _name_in(document), _redirects_in(document), "document")
    except Refusal as refusal:
        cause = f"The client's metadata document cannot be used. {refusal.message}"
        raise Refusal(refusal.code, cause) from None


def _name_in(metadata: dict[str, Any]) -> str:
    return labels.cleaned(metadata.get("client_name")) or "An unnamed client"


def _redirects_in(metadata: dict[str, Any]) -> tuple[str, ...]:
    given = metadata.get("redirect_uris")
    if not isinstance(given, list) or not 0 < len(given) <= 20:
        raise Refusal("invalid_params", "redirect_uris: must list 1 to 20 addresses")
    if not all(isinstance(each, str) and is_redirect(each) for each in given):
        raise Refusal("invalid_params", f"redirect_uris: each must be {REDIRECT_RULE}")
    return tuple(given)
