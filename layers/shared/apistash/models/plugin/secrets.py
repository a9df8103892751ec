"""Finds a secret that is written into an MCP server's settings, by the name that it is given."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from apistash.models.plugin.layout import Server
from apistash.models.plugin.manifest import BadPlugin

# The last word of a name such as GITHUB_TOKEN, X-Api-Key or clientSecret.
_SECRET = re.compile(
    r"(?:.*(?:token|secret|password|passwd|passphrase|apikey)|key|pat|pass|pwd|auth"
    r"|authorization|cookie|credentials?)"
)
_HARMLESS_KEYS = (
    "public",
    "project",
    "space",
    "sort",
    "cache",
    "partition",
    "primary",
    "idempotency",
)
# ${NAME}, ${NAME:-default}, ${user_config.NAME} or $NAME.
_VARIABLE = re.compile(r"\$\{[\w.]{1,200}(?::-([^{}]*+))?\}|\$[A-Z_][A-Z0-9_]*+")
_NO_SECRET = re.compile(r"(?i)(bearer|basic|token)?[\s:]*+|true|false|none|oauth2?|(~|\.\.?)?/.*")
_IN_ADDRESS = re.compile(r"://[^/:@\s]*+:([^/@\s]*+)@")
_NAMED_VALUE = re.compile(r"(?:^|[?&;\s])([\w.-]{1,100}+)(?:=([^&;\s]*+)|: *+((?!//).*))")


def require_no_secret(server: Server) -> None:
    """Raises BadPlugin, which names the setting and never its value."""
    for name, value in _candidates(server.settings):
        if not _NO_SECRET.fullmatch(_VARIABLE.sub(lambda found: found[1] or "", value)):
            raise BadPlugin(
                server.path,
                f"the MCP server {server.name[:64]} has a secret in {name[:64]}. Write a "
                "variable's name there, such as ${MY_TOKEN}, and set that on each laptop",
            )


def _candidates(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text that stands where a secret would, with the name of that place."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _candidates(each, key)
    elif isinstance(value, list):
        for flag, each in pairwise(["", *value]):
            is_its_value = re.fullmatch(r"--[\w-]+", str(flag)) and not str(each).startswith("-")
            yield from _candidates(each, flag if is_its_value else "")
    elif isinstance(value, str):
        if _names_a_secret(name):
            yield name, value
        # A variable's default has a colon, which would read as the start of a password.
        text = _VARIABLE.sub(lambda found: found[1] or "", value)
        yield from (("an address", found[1]) for found in _IN_ADDRESS.finditer(text))
        for found in _NAMED_VALUE.finditer(text):
            if _names_a_secret(found[1]):
                yield found[1], found[2] or found[3] or ""


def _names_a_secret(name: str) -> bool:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200]).lower())
    is_harmless = words[:1] == ["no"] or (words[-1:] == ["key"] and set(words) & {*_HARMLESS_KEYS})
    return bool(words and _SECRET.fullmatch(words[-1]) and not is_harmless)
