"""Sends a form to the token or the revocation endpoint."""

import json
import urllib.error
import urllib.request
from http.client import HTTPException
from urllib.parse import urlencode

from apistash import __version__
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.laptop.sync.server import opener_for
from apistash_cli.remote.oauth.saved import CLIENT_ID

SECONDS = 8


def post(issuer: str, endpoint: str, **fields: str) -> tuple[int, Json]:
    """The status and the answer. The status is 0 if there was no answer in JSON."""
    body = urlencode({"client_id": CLIENT_ID, **fields}).encode()
    sent = urllib.request.Request(
        f"{issuer}/{endpoint}", body, {"user-agent": f"apistash/{__version__}"}
    )
    try:
        try:
            reply = opener_for(issuer).open(sent, timeout=SECONDS)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status, dict(json.loads(reply.read(65_536)))
    except (OSError, HTTPException, ValueError, TypeError):
        return 0, {}
