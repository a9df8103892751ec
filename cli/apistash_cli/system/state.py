"""Reads and writes the small private JSON files that the command keeps in a person's home."""

import hashlib
import json
from pathlib import Path

from apistash import Json
from apistash_cli.system.disk import write_private


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def short_id(*parts: object) -> str:
    return digest("\n".join(map(str, parts)).encode(errors="replace"))[:16]


def read_json(path: Path) -> Json:
    """Returns the file's object. A missing or damaged file reads as an empty one."""
    try:
        return object_in(path.read_bytes())
    except OSError:
        return {}


def object_in(content: bytes) -> Json:
    """Parses a JSON object. Anything else gives an empty one."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: Path, value: Json, *, durable: bool = True) -> None:
    write_private(path, json.dumps(value).encode(), durable=durable)
