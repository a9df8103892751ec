"""Turns the reply of a tool's server into a result, with every echo of a secret taken out."""

import codecs
from collections.abc import Iterable
from contextlib import suppress
from email.message import Message
from typing import Any

from pydantic_core import from_json

from apistash.models.errors import Refusal
from apistash.services.session.models.custom_call import CustomResult
from apistash.transport.outbound.send import Reply
from apistash_custom_tool.redact import Redact, redactor

ERROR_CHARACTERS = 2000
CONTENT_TYPE_CHARACTERS = 1000

# UTF-8 covers ASCII. The rest are codecs that no server means, and punycode takes quadratic time.
_READ_AS_UTF_8 = "utf-8 ascii idna punycode raw-unicode-escape undefined unicode-escape utf-7"


def result_of(reply: Reply, secrets: Iterable[str]) -> CustomResult:
    redact = redactor(secrets)
    text = redact(_text_of(reply, redact))
    if not 200 <= reply.status < 300:
        redirect = " Redirects are not followed." if 300 <= reply.status < 400 else ""
        raise Refusal(
            "upstream_error",
            f"The tool's server answered HTTP {reply.status}.{redirect}",
            status=reply.status,
            body=text[:ERROR_CHARACTERS],
            body_is_cut=len(text) > ERROR_CHARACTERS,
        )
    body: Any = text
    if "json" in reply.content_type.lower():
        with suppress(ValueError):
            body = from_json(text, allow_inf_nan=False)
    content_type = redact(reply.content_type)[:CONTENT_TYPE_CHARACTERS]
    return CustomResult(status=reply.status, content_type=content_type, body=body)


def _text_of(reply: Reply, redact: Redact) -> str:
    """Decodes the body by its declared charset, or as UTF-8 if it declares no known one."""
    headers = Message()
    headers["content-type"] = reply.content_type[:CONTENT_TYPE_CHARACTERS]
    with suppress(LookupError, ValueError):
        charset = codecs.lookup(headers.get_content_charset("utf-8")).name
        if charset not in _READ_AS_UTF_8.split():
            # A wrongly declared charset would disguise a secret, so the bytes are searched too.
            body = redact(reply.body.decode("latin-1")).encode("latin-1")
            return body.decode(charset, errors="replace")
    return reply.body.decode("utf-8-sig", errors="replace")
