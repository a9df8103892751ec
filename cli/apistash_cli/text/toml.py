"""Writes TOML, which the standard library only reads."""

import json
import re
from collections.abc import Mapping
from typing import Any


def as_toml(fields: Mapping[str, Any]) -> str:
    """Writes a table's fields, one on each line. TOML has no null, so a null is left out."""
    return "".join(f"{_key(k)} = {_top(v)}\n" for k, v in fields.items() if v is not None)


def _top(value: Any) -> str:
    if isinstance(value, str) and "\n" in value:
        return '"""\n' + "\n".join(inline(line)[1:-1] for line in value.split("\n")) + '"""'
    return inline(value)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else inline(name)


def inline(value: Any) -> str:
    """Writes any value on one line."""
    if isinstance(value, dict):
        pairs = (f"{_key(k)} = {inline(v)}" for k, v in value.items() if v is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(each) for each in value if each is not None) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
