"""Asks git what it ignores."""

import os
import subprocess
import tempfile
from pathlib import Path

from apistash_cli.system.failure import Failure

_CHECK = ("check-ignore", "--quiet", ".")
_LIST = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_NOT_IGNORED = 1

Ran = subprocess.CompletedProcess[bytes]


def ignored_in(folder: Path) -> set[Path]:
    """The files and folders below a folder that git ignores. It never ignores what it tracks."""
    real = folder.resolve()
    upward = [real, *real.parents]
    repository = next((each for each in upward if (each / ".git").exists()), None)
    upward = upward[: upward.index(repository) + 1] if repository else upward
    files = [file for each in upward if (file := each / ".gitignore").is_file()]
    if not (repository or files or any(".gitignore" in names for _, _, names in os.walk(real))):
        return set()
    if repository and _git(real, *_CHECK).returncode == _NOT_IGNORED:
        listed = _git(real, *_LIST)
    else:
        listed = _list_with_no_repository(real, files)
    if listed.returncode:
        raise Failure(f"git cannot say what it ignores here: {os.fsdecode(listed.stderr).strip()}")
    return {folder / name for name in os.fsdecode(listed.stdout).split("\0") if name.strip("./")}


def _list_with_no_repository(folder: Path, files: list[Path]) -> Ran:
    """`files` are the .gitignore files from the folder upward. An empty repository stands in."""
    with tempfile.TemporaryDirectory() as empty:
        _git(Path(empty), "init", "--quiet", "--bare", "--template=")
        place = f"--git-dir={empty}", f"--work-tree={files[-1].parent if files else folder}"
        if _git(folder, *place, *_CHECK).returncode == _NOT_IGNORED:
            return _git(folder, *place, *_LIST)
        # The folder is ignored whole, as `.claude` often is. Patterns such as `.env` still hold.
        lines = (line for file in reversed(files) for line in file.read_bytes().splitlines())
        patterns = (line for line in lines if line.strip().strip(b"*/"))
        (inherited := Path(empty, "inherited")).write_bytes(b"\n".join(patterns))
        return _git(folder, place[0], "--work-tree=.", *_LIST, f"--exclude-from={inherited}")


def _git(folder: Path, *arguments: str) -> Ran:
    # A repository's own settings can name a program as its monitor. A git hook sets the variables.
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    placed = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in placed}
    try:
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env=env)
    except FileNotFoundError:
        raise Failure("git is not installed, and only it can say which files it ignores") from None
