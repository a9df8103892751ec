"""One run's throwaway project, and the programs that are run in it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

from apistash_cli.clients.formats import File
from apistash_cli.system import git, process

# These lead to the person's own checkout, session or apistash login.
_NOT_PASSED = (
    *("APISTASH_", "OLDPWD", "INIT_CWD", "CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE"),
    *git.PLACE_VARIABLES,
)
_NOT_ITS_WORK = {".git", "node_modules", "__pycache__", ".venv"}


class Project(NamedTuple):
    root: Path
    # A folder beside it, for a client's settings and for temporary files.
    aside: Path
    # How long one program may run in it, and the signal to end that early.
    seconds: float
    stop: Event

    def run(
        self, command: list[str] | str, given: str, variables: Mapping[str, str]
    ) -> process.Ended:
        kept = {name: it for name, it in variables.items() if not name.startswith(_NOT_PASSED)}
        own = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.aside / "tmp"))
        return process.run(
            command,
            folder=self.root,
            environment=kept | own | {"PWD": str(self.root)},
            given=given,
            seconds=self.seconds,
            stop=self.stop,
        )

    def has(self, path: str) -> bool:
        return (self.root / path).exists() and (self.root / path).resolve().is_relative_to(
            self.root
        )

    def files(self) -> Iterator[Path]:
        """Its files, but for links and what tools leave behind."""
        for top, folders, names in os.walk(self.root):
            folders[:] = sorted(set(folders) - _NOT_ITS_WORK)
            paths = (Path(top, name) for name in sorted(names))
            yield from (each for each in paths if each.is_file() and not each.is_symlink())


@contextmanager
def throwaway(
    inside: Path, files: Mapping[str, File], seconds: float, stop: Event
) -> Iterator[Project]:
    with TemporaryDirectory(dir=inside, ignore_cleanup_errors=True) as made:
        top = Path(made).resolve()
        project = Project(top / "project", top / "aside", seconds, stop)
        # As a repository of its own, it is never taken for a part of one around it.
        for folder in ("project/.git/objects", "project/.git/refs", "aside/tmp"):
            (top / folder).mkdir(parents=True)
        (project.root / ".git/HEAD").write_text("ref: refs/heads/main\n")
        for name, file in files.items():
            (path := project.root / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.content or b"")
            path.chmod(0o755 if file.executable else 0o644)
        yield project
