"""One client in one project, or in all of a person's, with the settings that `connect` saved."""

import json
from pathlib import Path
from typing import NamedTuple

from apistash_cli.laptop.sync.disk import Json, read_json, short_id, write_json
from apistash_cli.laptop.sync.layouts import LAYOUTS, Layout
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home

SETTINGS_FILE = ".apistash.json"
KEY_VARIABLE = "APISTASH_KEY"
MAX_SETTINGS_BYTES = 65_536


class Target(NamedTuple):
    layout: Layout
    # The project. None stands for every project of this person.
    root: Path | None
    role: str = ""
    only: tuple[str, ...] = ()
    hooks: bool = False
    key_variable: str = KEY_VARIABLE

    @classmethod
    def of(cls, client: str, root: Path | None) -> "Target":
        settings = read_settings(root)
        own = settings.get("clients", {}).get(client, {})
        role, only = settings.get("role", ""), tuple(settings.get("only", ()))
        variable = own.get("key_variable", KEY_VARIABLE)
        return cls(LAYOUTS[client], root, role, only, own.get("hooks") is True, variable)

    @property
    def client(self) -> str:
        return self.layout.client

    @property
    def folder(self) -> Path:
        """The client's folder, which holds all that is synced. A person's own may be a link."""
        return self.root / self.layout.folder if self.root else self.layout.home().resolve()

    @property
    def has_helper(self) -> bool:
        """Whether the client asks the command for its MCP key, and so needs no variable.

        Codex takes a variable or a helper, not both. A project names the variable, which is all
        that a colleague without the command has.
        """
        return self.hooks and (
            self.client == "claude-code" or (self.client == "codex" and not self.root)
        )

    def choices(self) -> Json:
        """What this person chose here: `accepted`, and by client the server and key."""
        return read_json(self._choices_path())

    def choose(self, **changes: object) -> None:
        """Saves choices outside the repository, which must not make them. None removes one."""
        kept = {name: value for name, value in (self.choices() | changes).items() if value}
        if kept:
            write_json(self._choices_path(), kept)
        else:
            self._choices_path().unlink(missing_ok=True)

    def _choices_path(self) -> Path:
        return Path(config_home(), "projects", f"{short_id(self.root)}.json")


def settings_path(root: Path | None) -> Path:
    return root / SETTINGS_FILE if root else Path(config_home(), "every-project.json")


def read_settings(root: Path | None) -> Json:
    """The settings, checked. They come with a clone, and so can name no server."""
    if not (path := settings_path(root)).is_file():
        return {}
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise Failure(f"{path} is over the limit of 64 KiB.")
    try:
        settings = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise Failure(f"{path} is not valid JSON.") from None
    if not _well_formed(settings):
        raise Failure(
            f"{path} must hold an object with a `role` (text), `only` (a list of text) and "
            "`clients` (an object for each)."
        )
    return dict(settings)


def _well_formed(settings: object) -> bool:
    if not isinstance(settings, dict):
        return False
    only, clients = settings.get("only", []), settings.get("clients", {})
    if not (isinstance(only, list) and isinstance(clients, dict)):
        return False
    if not all(isinstance(each, dict) for each in clients.values()):
        return False
    variables = [each.get("key_variable", "") for each in clients.values()]
    texts = (settings.get("role", ""), *only, *variables)
    return all(isinstance(text, str) and text.isprintable() and len(text) <= 200 for text in texts)


def project_of(start: Path) -> Path | None:
    """The nearest connected folder at or above this one, within its repository."""
    for folder in (start := start.resolve(), *start.parents):
        if (folder / SETTINGS_FILE).is_file():
            return folder
        if (folder / ".git").exists():
            break
    return None
