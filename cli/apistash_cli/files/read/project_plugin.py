"""A project's own set-up for Claude Code, as one Plugin: for `push --as-plugin`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apistash import Json
from apistash.models.plugin.layout import HOOKS, SERVERS, SETTINGS
from apistash.models.plugin.manifest import CLAUDE_MANIFEST
from apistash_cli.clients import formats
from apistash_cli.clients.hook_command import is_ours
from apistash_cli.clients.settings import SERVER
from apistash_cli.files.read import folders
from apistash_cli.files.read.plugin_folders import as_file, json_file, plugin_of
from apistash_cli.files.read.source import UNREADABLE, Source
from apistash_cli.files.walk import link_refused
from apistash_cli.system.failure import Failure

_PARTS = ("agents", "commands", "skills", "hooks", "output-styles")
_ROOT = "${CLAUDE_PLUGIN_ROOT}"
_SCRIPT = re.compile(r".*\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|ps1|php)")
# A path from the project's folder, which may start with that folder's variable.
_PATH = re.compile(
    r"""(?<![\w/.~$}:-])(?P<start>(?P<quote>"?)\$\{?CLAUDE_PROJECT_DIR(?::-\.)?\}?(?P=quote)/|\./)?"""
    r"(?P<path>[\w.@-]{1,255}+(?:/[\w.@-]{1,255}+){0,20}+)"
)


def project_in(paths: Sequence[Path]) -> Path | None:
    """The one project whose folder, or whose settings, the paths name."""
    own = formats.default().folder
    found = {path.parent if path.name in (own, SERVERS) else path for path in paths}
    return found.pop() if len(found) == 1 else None


def left_behind(project: Path) -> list[str]:
    """What the project has that only a Plugin can carry."""
    with suppress(*UNREADABLE):
        found = _declared(project)
        names = {"hooks": "hooks", "mcpServers": "MCP servers", "permissions": "deny and ask rules"}
        return [name for key, name in names.items() if found[key]]
    return []


def project_plugin(project: Path, name: str) -> Source:
    own = project / formats.default().folder
    declared, packed = _declared(project), _Packed(project, own)
    for part in _PARTS:
        packed.add_folder(part)
    if packed.files.keys() & {HOOKS}:
        raise Failure(f"{own / HOOKS} is where a plugin lists its hooks; rename that file")
    servers = packed.moved(declared["mcpServers"], by_shell=False)
    hooks, rules = packed.moved(declared["hooks"], by_shell=True), declared["permissions"]
    # Claude Code puts the plugin's name into its tools' names, which a guard must still match.
    tools = f"mcp__(?=(?:{'|'.join(map(re.escape, servers))})(?:__|$))" if servers else "(?!)"
    prefix = f"plugin_{re.sub(r'[^A-Za-z0-9_-]', '_', name)}_"
    for group in (each for groups in hooks.values() for each in groups if "matcher" in each):
        group["matcher"] = re.sub(tools, f"mcp__(?:{prefix})?", str(group["matcher"]))
    for kind, given in rules.items():
        rules[kind] = [
            *dict.fromkeys(given + [re.sub(tools, f"mcp__{prefix}", str(r)) for r in given])
        ]
    made = {
        HOOKS: {"hooks": hooks},
        SERVERS: {"mcpServers": servers},
        SETTINGS: {"permissions": rules},
    }
    files = packed.files | {path: as_file(it) for path, it in made.items() if all(it.values())}
    if not files:
        raise Failure(f"it has nothing for a plugin in {own.name} or {SERVERS}")
    folders.check_sizes(files)
    texts = packed.rewritten_documents(tools, f"mcp__{prefix}")
    files[CLAUDE_MANIFEST] = as_file({"name": name})
    warnings = [*packed.warnings, *_not_carried(own, declared["others"])]
    return plugin_of(own.with_name(f"{own.name}#{name}"), files, warnings, texts)


def _declared(project: Path) -> Json:
    """The project's hooks, servers and permission rules, apart from apistash's own.

    A person's settings.local.json is never read.
    """
    paths = project / formats.default().folder / SETTINGS, project / SERVERS
    settings, listed = (json_file(path) if path.exists() else {} for path in paths)
    try:
        hooks: Json = {}
        for event, groups in settings.get("hooks", {}).items():
            for group in groups:
                if theirs := [it for it in group["hooks"] if not is_ours(it.get("command"))]:
                    hooks.setdefault(event, []).append(group | {"hooks": theirs})
        given = settings.get("permissions", {})
        others = [*settings.keys() - {"hooks", "permissions", "$schema"}]
        return {
            "hooks": hooks,
            "mcpServers": {n: it for n, it in listed.get("mcpServers", {}).items() if n != SERVER},
            "permissions": {kind: given[kind] + [] for kind in ("deny", "ask") if given.get(kind)},
            "others": sorted(
                others + [f"permissions.{it}" for it in given.keys() - {"deny", "ask"}]
            ),
        }
    except (AttributeError, KeyError, TypeError):
        told = "the hooks, permissions or MCP servers are not in the form that Claude Code takes"
        raise Failure(f"in {SETTINGS} or {SERVERS}, {told}") from None


def _not_carried(own: Path, settings: list[str]) -> Iterator[str]:
    if settings:
        yield f"a plugin cannot carry these settings, which stay: {', '.join(settings)}"
    if (own / "rules").is_dir():
        yield f"a plugin cannot carry rules. To store them: apistash push {own / 'rules'}"


@dataclass
class _Packed:
    """The project's files that go into the plugin."""

    project: Path
    own: Path
    files: dict[str, Path | bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _added: set[str] = field(default_factory=set)

    def add_folder(self, name: str) -> None:
        if (self.own / name).is_symlink():
            raise link_refused(self.own / name, self.own / name)
        if name not in self._added and (self.own / name).is_dir():
            found, warnings = folders.files_in(self.own / name, "plugin")
            self.files |= {f"{name}/{path}": file for path, file in found.items()}
            self.warnings += warnings
            self._added.add(name)

    def moved(self, value: Any, *, by_shell: bool) -> Any:
        """Adds each script that the settings name, and points them at the plugin's copy."""
        if isinstance(value, dict):
            by_shell = by_shell and "args" not in value
            return {name: self.moved(each, by_shell=by_shell) for name, each in value.items()}
        if isinstance(value, list):
            return [self.moved(each, by_shell=by_shell) for each in value]
        if not isinstance(value, str):
            return value

        def in_plugin(found: re.Match[str]) -> str:
            if (path := self._script(found["path"])) is None:
                return found[0]
            is_bare = by_shell and value.count('"', 0, found.start()) % 2 == 0
            return f'"{_ROOT}"/{path}' if is_bare or found["quote"] else f"{_ROOT}/{path}"

        return _PATH.sub(in_plugin, value)

    def _script(self, path: str) -> str | None:
        """Adds a script, and returns its path in the plugin. None for another file, as a log."""
        file, (top, _, rest) = self.project / path, path.partition("/")
        if (
            ".." in file.parts[len(self.project.parts) :]
            or "node_modules" in path
            or not file.is_file()
        ):
            return None
        if (
            top == self.own.name
            and "/" in rest
            and (_SCRIPT.fullmatch(rest) or "." not in file.name)
        ):
            self.add_folder(rest.partition("/")[0])
        if top == self.own.name and rest in self.files:
            return rest
        if not _SCRIPT.fullmatch(path):
            return None
        if file.resolve() != self.project.resolve() / path:
            raise link_refused(file, path)
        if (inside := f"project/{path}") not in self.files:
            self.files[inside] = file
            self.warnings.append(f"{path} goes with it, but no file that this script needs")
        return inside

    def rewritten_documents(self, tools: str, renamed: str) -> dict[str, bytes]:
        """Updates the Markdown that names a moved file or a tool. A script only gets a warning."""

        def in_plugin(found: re.Match[str]) -> str:
            top, _, rest = found["path"].rstrip(".").partition("/")
            is_own = top == self.own.name and rest in self.files
            return f"{_ROOT}{found['path'].removeprefix(top)}" if is_own else found[0]

        texts = {}
        for path, file in self.files.items():
            old = (
                file.read_bytes().decode(errors="surrogateescape") if isinstance(file, Path) else ""
            )
            new = _PATH.sub(in_plugin, old) if self.own.name in old else old
            if path.endswith(".md") and (new := re.sub(tools, renamed, new)) != old:
                texts[path] = new.encode(errors="surrogateescape")
            elif new != old:
                self.warnings.append(
                    f"{path} names a file in {self.own.name}, which is now in {_ROOT}"
                )
        return texts
