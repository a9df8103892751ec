"""Tells from the disk alone whether a sync wrote a file, also after a move or a copy."""

import json
import os
import re
from functools import lru_cache
from pathlib import Path

# The folder, inside a client's, that is all ours: the ledger, and texts that a model reads late.
LIBRARY = "apistash"
LEDGER = f"{LIBRARY}/synced.json"
# The lines around our patterns in one of git's ignore files.
START, END = "# Synced by apistash", "# End of apistash's files"

_BLOCK = re.compile(f"(?ms)^{START}(?: for [^\n]*)?\n(.*?)^{END}$")
_MAX_BYTES = 64 * 2**20


def is_synced(path: Path) -> bool:
    """True of a synced file or folder, of anything inside one, and of a sync's temporary files."""
    path = Path(os.path.abspath(path))  # noqa: PTH100  (`resolve` would follow links)
    if path.name.startswith(".apistash-"):
        return True
    steps: list[str] = []
    for folder in (path, *path.parents):
        if listed := _listed_in(folder, steps):
            above = ("/".join(steps[: count + 1]) for count in range(len(steps)))
            if "*" in listed or not listed.isdisjoint(above):
                return True
        steps.insert(0, folder.name)
    return False


def ignored_by_us(file: Path) -> frozenset[str]:
    """The paths that our blocks in an ignore file list. A folder that is all ours has `*`."""
    return _read(file)


def _listed_in(folder: Path, steps: list[str]) -> frozenset[str]:
    listed = _read(folder / ".gitignore")
    if len(steps) > 1:
        listed = listed or _read(folder / LEDGER) or _read(folder / ".git/info/exclude")
    return listed


def _read(file: Path) -> frozenset[str]:
    try:
        stat = file.stat()
        if not file.is_file() or stat.st_size > _MAX_BYTES:
            return frozenset()
        return _parsed(file, stat.st_mtime_ns, stat.st_size)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return frozenset()


@lru_cache(maxsize=256)
def _parsed(file: Path, *_version: int) -> frozenset[str]:
    text = file.read_text("utf-8", "replace")
    if file.suffix == ".json":
        return frozenset(json.loads(text)["units"])
    lines = (line for block in _BLOCK.findall(text) for line in block.splitlines())
    return frozenset(line.removeprefix("/") for line in lines if not line.startswith("!"))
