"""Plans the edits that connect a project, a laptop or a machine, or that undo it."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from apistash import Json
from apistash_cli.clients import setup
from apistash_cli.clients.settings import Server, Setting
from apistash_cli.clients.setup import LAPTOP, SYSTEM, Scope, Setup
from apistash_cli.laptop import project as projects
from apistash_cli.laptop.connect import checks, instructions, settings
from apistash_cli.laptop.connect.edits import Edit, unchanged
from apistash_cli.laptop.project import KEY_VARIABLE, Project
from apistash_cli.system import project_file


class Plan:
    def __init__(self) -> None:
        self._edits: dict[Path, Edit] = {}

    @property
    def edits(self) -> list[Edit]:
        """The files that change, and those that hold something of ours already."""
        every = self._edits.values()
        return [e for e in every if e.old != e.new or "apistash" in e.new or _is_ours(e)]

    def project_file(self, project: Project, connected: bool) -> None:
        """Saves the project's settings, or with no root those of --user. Unknown fields stay."""
        path = projects.settings_path(project.root)
        old = project_file.read(path)
        chosen: Json = {"address": project.address, "role": project.role}
        chosen |= {"only": list(project.only), "clients": project.clients}
        new = {name: value for name, value in (old | chosen).items() if value or name not in chosen}
        self._change(path, partial(_as_json, old=old, new=new if connected else None))

    def committed(self, client: Setup, project: Project, block: str) -> None:
        """Adds the project's files that serve a cloud session, or a colleague with no command."""
        assert project.root is not None
        scope = Scope("project", project.root, address=project.address)
        hooks = project.hooks(client.name)
        self._set(client.server(scope, project.key_variable(client.name), hooks), True)
        self._instruct(client, project, block)
        self._set(client.hooks(scope), hooks)
        self._set(client.permissions(scope), True)

    def off_project(self, client: Setup, project: Project) -> None:
        """Takes out what `committed` added."""
        assert project.root is not None
        scope = Scope("project", project.root)
        self._set(client.server(scope, KEY_VARIABLE, False), False)
        self._instruct(client, project, "")
        self._set([*client.hooks(scope), *client.permissions(scope)], False)

    def laptop(self, client: Setup, everywhere: Project, had: Project) -> None:
        """Puts the hook and the MCP relay in the person's own settings.

        `everywhere` is what --user and --system will have connected, and `had` what they have now.
        """
        scope = LAPTOP._replace(fills_home=everywhere.hooks(client.name))
        direct = _servers(client.server(LAPTOP, KEY_VARIABLE, False))
        if client.name in had.clients:
            self._set(direct, False)
        # An entry that the person wrote themselves stays, and the relay would be a second one.
        if not any(settings.is_present(self._text(each.path), each) for each in direct):
            self._set(client.relay(_program()), True)
        has_system_hook = checks.is_listed(client, SYSTEM) and not client.blocked(
            SYSTEM, Path.home()
        )
        self._set(client.hooks(scope), client.needs_laptop_hook or not has_system_hook)
        if had.hooks(client.name) and not scope.fills_home:
            self._set(client.permissions(LAPTOP._replace(fills_home=True)), False)
        self._set(client.permissions(scope), True)
        own = client.name in everywhere.clients
        block = instructions.HOOK_BLOCK if own else instructions.marked(client.standing_instruction)
        if block or client.name in had.clients:
            self._instruct(client, everywhere, block)

    def laptop_without_hook(self, client: Setup, everywhere: Project, block: str) -> None:
        """For --user --no-hooks: the account's MCP server, and the instruction to call it."""
        scope = LAPTOP._replace(address=everywhere.address)
        self._set([*_servers(client.relay("")), *client.hooks(scope)], False)
        self._set(client.server(scope, everywhere.key_variable(client.name), False), True)
        self._set(client.permissions(LAPTOP), True)
        self._instruct(client, everywhere, block)

    def off_laptop(self, client: Setup, everywhere: Project, had: Project) -> None:
        """Takes everything of ours out of the person's own settings."""
        scope = LAPTOP._replace(fills_home=True)
        direct = client.server(scope, KEY_VARIABLE, False) if client.name in had.clients else []
        self._set([*direct, *client.relay(""), *client.hooks(scope)], False)
        self._set(client.permissions(scope), False)
        self._instruct(client, everywhere, "")

    def system(self, clients: Iterable[Setup], scope: Scope, more: Json | None) -> None:
        """Managed settings, and the file that names the account. With no `more`, it undoes them."""
        for client in clients:
            self._set([*client.hooks(scope), *client.permissions(scope)], more is not None)
        path = projects.system_path(scope.root, scope.platform)
        old = project_file.read(path)
        new = None if more is None else {k: v for k, v in (old | more).items() if v}
        self._change(path, partial(_as_json, old=old, new=new))

    def _set(self, wanted_settings: Iterable[Setting], wanted: bool) -> None:
        for each in wanted_settings:
            self._change(each.path, partial(settings.changed, setting=each, wanted=wanted))

    def _instruct(self, client: Setup, project: Project, block: str) -> None:
        """Puts the block in the file that the client reads, and in none of its others."""
        wanted = client.instruction_file(project.root) if block else None
        others = (setup.of(name) for name in checks.named_in(project) if name != client.name)
        files = (other.instruction_file(project.root) for other in others)
        kept = {file.resolve() for file in (*files, wanted) if file}
        for path in client.instruction_files(project.root):
            if path == wanted or path.resolve() not in kept:
                opening, imports = client.new_instruction_file(path)
                text = block if path == wanted else ""
                how = partial(instructions.with_block, block=text, opening=opening, imports=imports)
                self._change(path, how)

    def _text(self, path: Path) -> str:
        return (self._edits.get(path.resolve()) or unchanged(path)).new

    def _change(self, path: Path, how: Callable[[str], str]) -> None:
        """Two paths that lead to one file share an edit."""
        self._edits[path.resolve()] = (self._edits.get(path.resolve()) or unchanged(path)).then(how)


def _servers(listed: list[Setting]) -> list[Setting]:
    return [each for each in listed if isinstance(each, Server)]


def _is_ours(edit: Edit) -> bool:
    return bool(edit.new) and edit.path.name == project_file.NAME


def _as_json(text: str, old: Json, new: Json | None) -> str:
    if new is None:
        return ""
    return text if new == old and text else json.dumps(new, indent=2, sort_keys=True) + "\n"


def _program() -> str:
    """The command's whole path, since a client starts an MCP server with no shell."""
    started = Path(sys.argv[0])
    is_installed = started.stem == "apistash" and started.is_absolute()
    return shutil.which("apistash") or (str(started) if is_installed else "apistash")
