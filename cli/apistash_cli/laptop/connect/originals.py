"""Remembers a file's bytes from before `connect`, so that `--remove` can give back exactly those.

Taking the additions out again is exact for nearly every file. It cannot tell that a file held only
`{}`, or an empty list that `connect` then filled.
"""

import base64
from pathlib import Path

from apistash_cli.laptop.connect.edits import Edit
from apistash_cli.system.disk import write_whole
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import digest, read_json, short_id, write_json

MAX_BYTES = 256 * 1024


def make(edit: Edit) -> None:
    """Makes an edit that connects."""
    before = edit.path.read_bytes() if edit.path.exists() else None
    edit.make()
    if before is None or edit.action == "unchanged" or len(before) > MAX_BYTES:
        return
    kept = read_json(_note(edit.path))
    if b"apistash" not in before and "apistash" in edit.new:
        kept = {"original": base64.b64encode(before).decode()}
    elif kept.get("written") != digest(before):
        return
    write_json(_note(edit.path), kept | {"written": digest(edit.path.read_bytes())})


def undo(edit: Edit) -> None:
    """Makes an edit that disconnects."""
    if edit.action == "unchanged":
        return
    kept = read_json(_note(edit.path))
    if "apistash" not in edit.new and kept.get("written") == digest(edit.path.read_bytes()):
        write_whole(edit.path, base64.b64decode(kept["original"]))
    else:
        edit.make()
    _note(edit.path).unlink(missing_ok=True)


def _note(path: Path) -> Path:
    return Path(config_home(), "originals", f"{short_id(path.resolve())}.json")
