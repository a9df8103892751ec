"""Tells from the disk alone whether a sync wrote a file, also after a move or a copy."""

import json
import os
import re
from functools import lru_cache
from pathlib import Path

from apistash_cli.system.disk import DRAFT_PREFIX

# The folder, inside a client's, that is all ours: the ledger, and texts that a model reads late.
LIBRARY = "apistash"
LEDGER = f"{LIBRARY}/synced.json"
# The Plugins, the marketplace that lists them, and what the servers that we start keep.
PLUGIN_FOLDER = f"{LIBRARY}/plugins"
LISTING = f"{PLUGIN_FOLDER}/.claude-plugin"
PLUGIN_DATA = f"{LIBRARY}/plugin-data"
# The lines around our patterns in one of git's ignore files.
START, END = "# Synced by apistash", "# End of apistash's files"
# The .gitignore of a folder that is all ours.
ALL_OURS = f"{START}\n# To make a copy of this folder your own, delete this file in it.\n*\n{END}\n"

_BLOCK = re.compile(f"(?ms)^{START}(?: for [^\n]*)?\n(.*?)^{END}$")
_MAX_BYTES = 64 * 2**20


def is_synced(path: Path) -> bool:
    """True of a synced file or folder, of anything inside one, and of a sync's temporary files."""
    if path.name.startswith(DRAFT_PREFIX):
        return True
    steps = os.path.abspath(path).split(os.sep)  # noqa: PTH100, PTH206  (links must stay as they are)
    for depth in range(len(steps), 0, -1):
        folder, below = os.sep.join(steps[:depth]), steps[depth:]  # noqa: PTH118
        if listed := _listed_in(folder, below):
            above = ("/".join(below[: count + 1]) for count in range(len(below)))
            if "*" in listed or not listed.isdisjoint(above):
                return True
    return False


def _listed_in(folder: str, below: list[str]) -> frozenset[str]:
    """The paths that our marks in a folder list. One that is all ours lists `*`."""
    names = (".gitignore", LEDGER, ".git/info/exclude") if len(below) > 1 else (".gitignore",)
    # This runs for each folder above each of thousands of files, and few have any mark.
    files = (Path(file) for name in names if os.access(file := f"{folder}/{name}", os.F_OK))
    return next(filter(None, map(_read, files)), frozenset())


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
