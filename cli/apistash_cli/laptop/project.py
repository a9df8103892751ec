"""A connected project: its settings, and what this person chose for it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from apistash import Json
from apistash_cli.remote.oauth.saved import split_address
from apistash_cli.system import project_file
from apistash_cli.system.disk import write_whole
from apistash_cli.system.homes import THIS_OS, config_home, system_root
from apistash_cli.system.state import read_json, short_id, write_json

KEY_VARIABLE = "APISTASH_KEY"

_EVERY_PROJECT = "every-project.json"
# On Windows it is not in ProgramData, where any user can make a folder.
_SYSTEM_FOLDERS = {
    "linux": "etc/apistash",
    "macos": "Library/Application Support/apistash",
    "windows": "Program Files/apistash",
}
# This file holds the path at which a project was first connected, so its choices survive a move.
# It is in git's own folder, which moves with the project and which no clone is given.
_FIRST_PATH = "apistash-first-path"


class Project(NamedTuple):
    # None stands for every folder, as connected by --user or --system.
    root: Path | None
    # https://HOST/o/ACCOUNT, or empty in a file that does not say.
    address: str
    role: str
    only: tuple[str, ...]
    # The clients that were connected by name, each with its `hooks` and `key_variable`.
    clients: Json
    # Whether it connects the other clients too.
    every_client: bool
    # What everybody who works here gets, on top of their own.
    use: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return split_address(self.address)[0]

    @property
    def account(self) -> str:
        return split_address(self.address)[1]

    def hooks(self, client: str) -> bool:
        """Whether the hook should serve this client."""
        if client in self.clients:
            return self.clients[client].get("hooks") is True
        return self.every_client

    def key_variable(self, client: str) -> str:
        return str(self.clients.get(client, {}).get("key_variable", KEY_VARIABLE))

    def choices(self) -> Json:
        """What this person chose here: `accepted`, `agreed`, and a key by client or for `*`."""
        return read_json(self._choices_path())

    def choose(self, **changes: object) -> None:
        """Saves choices outside the repository, which must not make them. None removes one."""
        kept = {name: value for name, value in (self.choices() | changes).items() if value}
        if not kept:
            self._choices_path().unlink(missing_ok=True)
            return
        checkout = self.root and project_file.checkout_of(self.root)
        if checkout and not (note := checkout.shared / _FIRST_PATH).exists():
            with suppress(OSError):  # the choices then hold until the project is moved
                write_whole(note, os.fsencode(checkout.main))
        write_json(self._choices_path(), kept)

    def _choices_path(self) -> Path:
        """The same for all of a repository's worktrees, and after it is moved."""
        name = self.root
        if self.root and (checkout := project_file.checkout_of(self.root)):
            try:
                first = Path(os.fsdecode((checkout.shared / _FIRST_PATH).read_bytes()))
            except OSError:
                first = checkout.main
            name = first / self.root.relative_to(checkout.top)
        return Path(config_home(), "projects", f"{short_id(name)}.json")


def find(start: Path) -> Project | None:
    """The project that a session started in this folder belongs to, if it is connected."""
    if found := project_file.locate(start):
        return _project(found[0], project_file.read(found[1]), every_client=True)
    return everywhere()


def everywhere() -> Project | None:
    """What --user or --system connected. Of the two, the person's own settings win."""
    system, own = project_file.read(system_path()), project_file.read(settings_path(None))
    if system and own.get("address", system.get("address")) == system.get("address"):
        return _project(None, system | own, every_client=True)
    return _project(None, own, every_client=bool(system)) if own else None


def at(root: Path | None) -> Project:
    """The project with exactly this root, whether it is connected or not."""
    if root is None:
        return everywhere() or _project(None, {}, every_client=False)
    found = project_file.locate(root := root.resolve())
    settings = project_file.read(found[1]) if found and found[0] == root else {}
    return _project(root, settings, every_client=bool(settings))


def settings_path(root: Path | None) -> Path:
    return root / project_file.NAME if root else Path(config_home(), _EVERY_PROJECT)


def system_path(root: Path | None = None, platform: str = THIS_OS) -> Path:
    return Path(root or system_root()) / _SYSTEM_FOLDERS[platform] / _EVERY_PROJECT


def _project(root: Path | None, settings: Json, every_client: bool) -> Project:
    return Project(
        root,
        settings.get("address", ""),
        settings.get("role", ""),
        tuple(settings.get("only", ())),
        settings.get("clients", {}),
        every_client,
        tuple(settings.get("use", ())),
    )
