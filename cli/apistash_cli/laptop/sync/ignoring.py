"""Keeps synced files out of git, without changing a file that git tracks."""

import os
import re
import subprocess
from pathlib import Path

from apistash_cli.laptop.sync.links import crosses_link

_FOLDERS = ("agents", "apistash", "commands", "instructions", "rules", "skills")


def ignore(folder: Path, units: list[str]) -> list[str]:
    """Has git ignore exactly these paths, and returns the files that see to it.

    Each subfolder gets a .gitignore that ignores itself too. That works before `git init`, and wins
    over the repository's own patterns. Where a person has one already, .git/info/exclude is used.
    """
    used, elsewhere = [], list[str]()
    for name in _FOLDERS:
        inside = sorted(unit.removeprefix(name) for unit in units if unit.startswith(f"{name}/"))
        if crosses_link(folder, name):
            continue
        file = folder / name / ".gitignore"
        if not os.path.lexists(file) or (not file.is_symlink() and _START in file.read_bytes()):
            _set_block(file, b"", ["/.gitignore", *inside] if inside else [])
        else:
            elsewhere += (f"/{name}{path}" for path in inside)
        used += [f"{name}/.gitignore"] * bool(inside)
    found = _git(
        folder, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude", "--show-prefix"
    )
    if len(lines := found.splitlines()) == 2:
        prefix = re.sub(r"[\\*?\[]", r"\\\g<0>", lines[1].rstrip("/"))
        patterns = [f"/{prefix}{path}".replace("//", "/") for path in elsewhere]
        _set_block(Path(lines[0]), b" for " + os.fsencode(folder), patterns)
    return used


def tracked(folder: Path) -> set[str]:
    """The files below the folder that git tracks, and their folders."""
    files = _git(folder, "ls-files", "-z").split("\0")
    return {path.as_posix() for file in files for path in (Path(file), *Path(file).parents)}


_START = b"# Synced by apistash"


def _set_block(file: Path, owner: bytes, patterns: list[str]) -> None:
    start, end = _START + owner + b"\n", b"# End of apistash's files\n"
    old = file.read_bytes() if file.exists() else b""
    new = re.sub(b"(?s)" + re.escape(start) + b".*?" + re.escape(end), b"", old)
    if patterns:
        new = start + b"".join(os.fsencode(pattern) + b"\n" for pattern in patterns) + end + new
    if new == old:
        return
    if new:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(new)
    else:
        file.unlink()


def _git(folder: Path, *arguments: str) -> str:
    """Its output, which is empty outside a repository or without git."""
    try:
        command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
        ran = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(ran.stdout) if ran.returncode == 0 else ""
