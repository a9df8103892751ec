"""Writes front matter and TOML. Each value is written as JSON, which both formats can read."""

import json
import re
from typing import Any

from apistash_cli.laptop.sync.disk import Json

# YAML and TOML refuse these raw, and some clients end the front matter at any three dashes.
_ESCAPED = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|-(?=--)")
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def markdown(fields: Json, body: str) -> str:
    lines = "".join(f"{_key(name)}: {_plain(value)}\n" for name, value in fields.items())
    return f"---\n{lines}---\n\n{body.strip(chr(10))}\n"


def toml(fields: Json) -> str:
    return "".join(f"{_key(k)} = {_inline(v)}\n" for k, v in fields.items() if v is not None)


def _key(name: str) -> str:
    simple = re.fullmatch(r"[A-Za-z]\w*(-\w+)*", name, re.ASCII)
    return name if simple and name.lower() not in _NOT_TEXT else _json(name)


def _plain(value: Any) -> str:
    """Leaves the quotes off a simple name, which YAML cannot take for anything else."""
    simple = isinstance(value, str) and re.fullmatch("[a-z][a-z0-9]*(-[a-z0-9]+)*", value)
    return value if simple and value not in _NOT_TEXT else _json(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(toml(value).split("\n")[:-1]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_inline(each) for each in value if each is not None) + "]"
    return _json(value)


def _json(value: Any) -> str:
    return _ESCAPED.sub(lambda c: f"\\u{ord(c[0]):04x}", json.dumps(value, ensure_ascii=False))
