"""Keeps writes inside a client's folder, whatever links a cloned repository holds."""

import os
import stat
from pathlib import Path

from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.wording import LIBRARY

_JUNCTION = 0xA0000003  # Windows's other kind of link to a folder


def crosses_link(folder: Path, below: str) -> bool:
    """Whether the folder, or a step on the way to `below` in it, is anything but a plain folder."""
    for step in ("", *filter(None, below.split("/"))):
        try:
            found = os.lstat(folder := folder / step)
        except FileNotFoundError:
            return False
        if not stat.S_ISDIR(found.st_mode) or getattr(found, "st_reparse_tag", 0) == _JUNCTION:
            return True
    return False


def scratch_of(folder: Path, copy: Copy) -> Path:
    """For drafts, which must be on the same disk, and for context that a hook has no room for."""
    return folder / LIBRARY / f"scratch-{copy.home.name[:8]}"
