"""Reads the TOML in which some clients keep an agent or a command."""

import re
import tomllib

from pydantic_core import to_jsonable_python

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.formats import Formats
from apistash_cli.files.read import front_matter
from apistash_cli.system.failure import Failure

# Strings and comments. tomllib is slow on the rest, and quadratic in a dotted key's parts.
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.DOTALL,
)
_DEEP_KEY = re.compile(r"(?:\.[\w \t-]*+){64}")


def form_of(type: str) -> tuple[Formats, str]:
    """The client that keeps this type in TOML, and the field that holds the text."""
    return next((c, c.toml_text[type]) for c in formats.every() if type in c.toml_text)


def read(type: str, text: str) -> tuple[Json, str]:
    """The fields, and the text."""
    structure, key = _TOML_TEXT.sub("", text), form_of(type)[1]
    if len(structure) > front_matter.MAX_CHARACTERS or _DEEP_KEY.search(structure):
        raise Failure("its settings are over the limit of 64 KiB, or are nested too deeply")
    try:
        fields = to_jsonable_python(tomllib.loads(text), inf_nan_mode="strings")
    except (ValueError, RecursionError) as error:
        raise Failure(f"not valid TOML: {error}") from None
    if not isinstance(body := fields.pop(key, None), str):
        raise Failure(f"has no {key}")
    return fields | {k: str(fields[k]) for k in ("name", "description") if k in fields}, body
