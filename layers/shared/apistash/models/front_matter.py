"""Writes and finds one field of front matter. The hook loads it, so it needs no YAML library."""

import json
import re

# YAML refuses these raw, and some clients end the front matter at any three dashes.
_ESCAPED = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|-(?=--)")
_PLAIN = re.compile(r"[^\W\d_](?:[\w ,.'()/;?!+=@-]|:(?=\w))*(?<! )")
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def scalar(value: object) -> str:
    """Plain where YAML cannot take it for anything else. Otherwise as JSON, which YAML reads."""
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value) and "---" not in value
    if is_plain and str(value).lower() not in _NOT_TEXT:
        return str(value)
    return _ESCAPED.sub(lambda c: f"\\u{ord(c[0]):04x}", json.dumps(value, ensure_ascii=False))


def field_pattern(key: str) -> re.Pattern[str]:
    """Matches a top-level key's line, and the indented lines that continue it."""
    return re.compile(rf"""(?m)^(["']?){re.escape(key)}\1[ \t]*:(.*\n(?:(?:\r?\n)*[ \t].*\n)*)""")
