"""Serves the install scripts, the wheel and its requirements. None of them needs a key."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path

from apistash import __version__
from apistash.models.errors import Refusal
from apistash.models.fields import SLUG
from apistash.releases import VERSION_HEADER
from apistash.transport import rest, web
from apistash.transport.gateway import Event, Request, Response
from apistash.transport.runtime import Exchange
from apistash_installer import wheel

# These patterns admit nothing that a shell would take for more than text.
_SCRIPT = re.compile(rf"(/o/{SLUG})?/(install\.(?:sh|ps1))")
_ORIGIN = re.compile(r"https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]+)?")

# What a laptop needs beside the wheel, with hashes. scripts/laptop_requirements.py writes it.
REQUIREMENTS = Path(__file__).with_name("requirements.txt")


@dataclass(frozen=True)
class Download(Response):
    def as_event(self, request_id: str) -> Event:
        event = Response(self.status, b"", self.headers).as_event(request_id)
        return event | {"body": base64.b64encode(self.body).decode(), "isBase64Encoded": True}


def installer_door(exchange: Exchange) -> Response:
    try:
        with exchange.observed() as notes:
            notes["tool"] = "installer"
            return _answer(exchange.request)
    except Refusal as refusal:
        return rest.refused(refusal)


def _answer(request: Request) -> Response:
    headers = {VERSION_HEADER: __version__, "x-content-type-options": "nosniff"}
    if request.path == f"/install/{wheel.NAME}":
        return Download(200, wheel.build(), headers | {"content-type": "application/zip"})
    headers["content-type"] = "text/plain; charset=utf-8"
    if request.path == f"/install/{REQUIREMENTS.name}":
        return Response(200, REQUIREMENTS.read_bytes(), headers)
    if not (found := _SCRIPT.fullmatch(request.path)):
        raise Refusal("not_found", f"There is nothing here. This server has {wheel.NAME}.")
    if not _ORIGIN.fullmatch(origin := web.origin_of(request)):
        raise Refusal("invalid_params", "The Host header is not a valid host name.")
    # Whether the account exists is not looked up, so a stranger cannot learn it here.
    values = {"SERVER": origin, "WHEEL": wheel.NAME, "ACCOUNT": found[1] or ""}
    template = Path(__file__).with_name(found[2]).read_text()
    script = re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], template)
    return Response(200, script.encode(), headers)
