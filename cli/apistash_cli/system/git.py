"""Asks git what it ignores, what it tracks, and what files held in earlier commits."""

import os
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from apistash_cli.system.failure import Failure
from apistash_cli.system.project_file import is_checkout_top

# A git hook sets these, and they would point git at that hook's repository.
PLACE_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
)
_CHECK = ("check-ignore", "--quiet", ".")
_NOT_IGNORED = 1
MAX_COPIED_BYTES = 32 * 2**20

Ran = subprocess.CompletedProcess[bytes]


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in PLACE_VARIABLES}


def ignored_in(folder: Path) -> set[Path]:
    """The files and folders below a folder that git ignores. It never ignores what it tracks."""
    real = folder.resolve()
    upward = [real, *real.parents]
    repository = next(filter(is_checkout_top, upward), None)
    upward = upward[: upward.index(repository) + 1] if repository else upward
    files = [file for each in upward if (file := each / ".gitignore").is_file()]
    if not (repository or files or any(".gitignore" in names for _, _, names in os.walk(real))):
        return set()
    listed = _git(real, *_list()) if repository else None
    if listed and not listed.returncode and not listed.stdout:
        return set()
    if not listed or _git(real, *_CHECK).returncode != _NOT_IGNORED:
        listed = _list_with_no_repository(real, files)
    if listed.returncode:
        raise Failure(f"git cannot say what it ignores here: {os.fsdecode(listed.stderr).strip()}")
    return {folder / name for name in os.fsdecode(listed.stdout).split("\0") if name.strip("./")}


def tracked_in(top: Path, folders: Sequence[Path]) -> list[Path]:
    """The files that the repository at `top` tracks in these folders, if git can say."""
    inside = [f":(literal){folder.relative_to(top).as_posix()}" for folder in folders]
    return _tracked(top, inside) if inside else []


def tracks_any(folder: Path, *patterns: str) -> bool:
    """Whether git tracks a file below this folder that matches these pathspecs."""
    return bool(_tracked(folder, patterns))


def not_ignored(top: Path, paths: Sequence[Path]) -> set[Path]:
    """Those of the paths, which need not exist, that git would list as untracked."""
    given = b"\0".join(os.fsencode(f"./{path.relative_to(top).as_posix()}") for path in paths)
    try:
        ran = _git(top, "check-ignore", "-z", "--stdin", given=given)
    except Failure:
        return set()
    ignored = {top / name for name in os.fsdecode(ran.stdout).split("\0")}
    return set(paths) - ignored if ran.returncode in (0, _NOT_IGNORED) else set()


def commits_of(top: Path, paths: Sequence[Path], most: int) -> list[str]:
    """The latest commits that changed these files or folders, newest first, if git can say."""
    inside = [f":(literal){path.relative_to(top).as_posix()}" for path in paths]
    try:
        return _git(top, "rev-list", f"-{most}", "HEAD", "--", *inside).stdout.decode().split()
    except Failure:
        return []


@cache  # a plan asks for each changed item
def is_shallow(folder: Path) -> bool:
    """Whether this absolute path is in a clone that lacks the older commits."""
    try:
        return _git(folder, "rev-parse", "--is-shallow-repository").stdout.strip() == b"true"
    except Failure:
        return False


def copy_from(top: Path, commit: str, paths: Sequence[Path], target: Path) -> None:
    """Makes `target` a repository with these paths as they were committed. No filter is run."""
    inside = [path.relative_to(top).as_posix() for path in paths]
    listed = _git(top, "ls-tree", "-r", "-l", "-z", commit, "--", *inside).stdout
    target.mkdir()
    _git(target, "init", "--quiet", "--template=")
    room = MAX_COPIED_BYTES
    for line in filter(None, os.fsdecode(listed).split("\0")):
        mode, _, blob, size, name = re.split(r" +|\t", line, maxsplit=4)
        file = target / name
        is_own = file.resolve().is_relative_to(target) and ".git" not in name.lower().split("/")
        if mode.startswith("100") and is_own and size.isdigit() and (room := room - int(size)) >= 0:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_git(top, "cat-file", "blob", blob).stdout)
            file.chmod(int(mode[3:], 8))


def _tracked(folder: Path, patterns: Sequence[str]) -> list[Path]:
    try:
        listed = _git(folder, "ls-files", "-z", "--", *patterns).stdout
    except Failure:
        return []
    return [folder / name for name in os.fsdecode(listed).split("\0") if name]


def _list_with_no_repository(folder: Path, files: list[Path]) -> Ran:
    """Asks through an empty repository. `files` are the .gitignore files from the folder upward."""
    import tempfile  # late, as the hook loads this module

    with tempfile.TemporaryDirectory() as empty:
        _git(Path(empty), "init", "--quiet", "--bare", "--template=")
        place = f"--git-dir={empty}", f"--work-tree={files[-1].parent if files else folder}"
        if _git(folder, *place, *_CHECK).returncode == _NOT_IGNORED:
            return _git(folder, *place, *_list())
        # The folder is ignored whole, as `.claude` often is. Patterns such as `.env` still hold.
        lines = (line for file in reversed(files) for line in file.read_bytes().splitlines())
        patterns = (line for line in lines if line.strip().strip(b"*/"))
        (inherited := Path(empty, "inherited")).write_bytes(b"\n".join(patterns))
        return _git(folder, place[0], "--work-tree=.", *_list(), f"--exclude-from={inherited}")


@cache
def _list() -> tuple[str, ...]:
    """`--directory` spares a walk of each ignored folder, but before git 2.32 it missed files."""
    version = tuple(map(int, re.findall(rb"\d+", _git(Path("/"), "--version").stdout)[:2]))
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    return (*listing, "--directory") if version >= (2, 32) else listing


def _git(folder: Path, *arguments: str, given: bytes = b"") -> Ran:
    # A repository's own settings can name a program as its monitor.
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, capture_output=True, input=given, env=environment())
    except FileNotFoundError:
        raise Failure("git is not installed, and only it can say which files it ignores") from None
