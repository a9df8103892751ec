"""Reads and writes the small private files that delivery keeps outside a project."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def short_id(*parts: object) -> str:
    return digest("\n".join(map(str, parts)).encode(errors="replace"))[:16]


def read_json(path: Path) -> Json:
    """The file's object. A missing or damaged file reads as an empty one."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: Path, value: Json) -> None:
    write_private(path, json.dumps(value).encode())


def write_private(path: Path, content: bytes) -> None:
    """Replaces the file in one step, in a folder that only its owner can open."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}")
    draft.touch(mode=0o600)
    draft.write_bytes(content)
    draft.replace(path)
