"""Sends a form to the token or the revocation endpoint, and makes a request's challenge."""

import hashlib
import json
from base64 import urlsafe_b64encode
from typing import Any
from urllib.parse import urlencode

from apistash_cli.remote import http
from apistash_cli.remote.oauth.saved import CLIENT_ID

# The server may ask the identity provider before it renews.
SECONDS = 20


def challenge_for(verifier: str) -> dict[str, str]:
    """The fields that tie an authorization code to this verifier (PKCE, RFC 7636)."""
    digest = urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    return {"code_challenge": digest.decode().rstrip("="), "code_challenge_method": "S256"}


def post(issuer: str, endpoint: str, **fields: str) -> tuple[int, dict[str, Any]]:
    """The status and the answer. With no answer in JSON, the status is 0.

    If the server was not reached, the answer's `unreachable` says why.
    """
    body = urlencode({"client_id": CLIENT_ID, **fields}).encode()
    try:
        reply = http.send(f"{issuer}/{endpoint}", body, seconds=SECONDS, most_bytes=65_536)
        return reply.status, dict(json.loads(reply.body))
    except http.NoReply as error:
        return 0, {"unreachable": str(error)}
    except (ValueError, TypeError):
        return 0, {}
