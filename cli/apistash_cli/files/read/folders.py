"""Reads a folder that is stored whole: every file, byte for byte, with its executable bit."""

import stat
from collections.abc import Mapping, Set
from pathlib import Path

from apistash.models.definitions.folder import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_FOLDER_BYTES,
    FolderFile,
)
from apistash.models.errors import Refusal
from apistash_cli.files.read.location import is_clutter
from apistash_cli.files.walk import link_refused, walk
from apistash_cli.system.failure import Failure


def files_in(
    folder: Path, word: str, ignored: Set[Path] | None = None
) -> tuple[dict[str, Path], list[str]]:
    """Returns the files by their paths in the folder, and warnings of what is left out.

    A link is refused. `word` is "skill" or "plugin", and `ignored` is as for `walk`.
    """
    clutter, warnings = set[str](), list[str]()

    def is_left_out(name: str) -> bool:
        if is_clutter(name):
            clutter.add(name)
        return name in clutter

    def inside(path: Path) -> str:
        return path.relative_to(folder).as_posix()

    walked = walk(folder, is_left_out, ignored=ignored)
    if walked.links:
        raise link_refused(walked.links[0], inside(walked.links[0]), f"in the {word}")
    if worth_naming := sorted(name for name in clutter if name in ("node_modules", ".venv")):
        warnings.append(f"{' and '.join(worth_naming)} is left out")
    if walked.ignored:
        warnings.append(f"what git ignores is left out: {', '.join(map(inside, walked.ignored))}")
    if any(path.name == ".env" for path in walked.files):
        warnings.append(
            f"it holds a .env file, which everybody who sees the {word.title()} can read"
        )
    return {inside(each): each for each in walked.files}, warnings


def entry(name: str, path: Path | bytes, content: bytes) -> FolderFile:
    """Describes one file for a definition. `path` is the file on the disk, if there is one."""
    executable = isinstance(path, Path) and bool(path.stat().st_mode & stat.S_IXUSR)
    try:
        return FolderFile.of(name, content, executable)
    except Refusal as refusal:
        raise Failure(f"the file {name}: {refusal}") from None


def check_sizes(files: Mapping[str, Path | bytes]) -> None:
    """Refuses a folder that is too large before any of it is read."""
    if len(files) > MAX_FILES:
        raise Failure(f"its {len(files):,} files are over the limit of {MAX_FILES}")
    sizes = {n: it.stat().st_size if isinstance(it, Path) else len(it) for n, it in files.items()}
    for path, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise Failure(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB for one file")
    if sum(sizes.values()) > MAX_FOLDER_BYTES:
        raise Failure(f"its files are over the limit of {MAX_FOLDER_BYTES // 2**20} MiB in all")
