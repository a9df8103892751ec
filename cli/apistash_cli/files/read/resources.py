"""Reads any file as a Resource."""

import base64
from contextlib import suppress
from pathlib import Path

from apistash.models.definitions.resource import Resource
from apistash.models.errors import Refusal
from apistash.models.fields import MAX_TEXT_BYTES
from apistash_cli.system.disk import read_bytes, text_of
from apistash_cli.system.failure import Failure


def resource_from(file: Path, name: str) -> Resource:
    Resource.check_name(name)
    return Resource.parse(_fields_of(file)).named(name)


def _fields_of(file: Path) -> dict[str, str]:
    try:
        content = read_bytes(file, MAX_TEXT_BYTES)
    except Failure:
        raise Refusal("limit_exceeded", "over the limit of 384 KiB") from None
    with suppress(Failure):
        if "\0" not in (text := text_of(content, file)):
            return {"content": text}
    if str(Resource(content="", encoding="base64").named(file.name).mime_type).startswith("text/"):
        raise Refusal("invalid_params", "not UTF-8 text; save the file with the encoding UTF-8")
    return {"content": base64.b64encode(content).decode(), "encoding": "base64"}
