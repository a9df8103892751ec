"""The two discovery documents. Neither reads the store, so every account's name gets both."""

from apistash.transport.gateway import Response
from apistash_auth import replies
from apistash_auth.oauth import exchange
from apistash_auth.site import Site

GRANT_TYPES = ["authorization_code", "refresh_token"]


def of_resource(site: Site) -> Response:
    """RFC 9728."""
    document = {
        "resource": site.resource,
        "resource_name": "apistash",
        "authorization_servers": [site.issuer],
        "bearer_methods_supported": ["header"],
    }
    return replies.json(200, document)


def of_server(site: Site) -> Response:
    """RFC 8414."""
    document = {
        "issuer": site.issuer,
        "authorization_endpoint": f"{site.issuer}/authorize",
        "token_endpoint": f"{site.issuer}/token",
        "registration_endpoint": f"{site.issuer}/register",
        "revocation_endpoint": f"{site.issuer}/revoke",
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": [*GRANT_TYPES, exchange.GRANT_TYPE],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": True,
    }
    return replies.json(200, document)
