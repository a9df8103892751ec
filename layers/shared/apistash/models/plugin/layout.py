"""What a plugin's folder holds, read from its manifest and the places where clients look.

The server and the hook both read a plugin here, so what a reviewer is shown is what is delivered.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from apistash import Json
from apistash.models.plugin.manifest import (
    CLAUDE_MANIFEST,
    PORTABLE_MANIFEST,
    BadPlugin,
    Files,
    manifest_in,
    object_in,
)

HOOKS, SERVERS, SETTINGS = "hooks/hooks.json", ".mcp.json", "settings.json"
# A sync makes one edit to a client's settings for each rule and each server.
MAX_RULES, MAX_SERVERS = 500, 50
# The manifest's fields that can name files and folders of the plugin.
PATH_FIELDS = ("skills", "agents", "commands", "outputStyles", "hooks", "mcpServers", "lspServers")
_DESCRIBING = (
    *("$schema", "name", "displayName", "version", "description", "author", "homepage"),
    *("repository", "license", "keywords", "category", "tags", "metadata", "defaultEnabled"),
)


class Hook(NamedTuple):
    event: str
    matcher: str
    handler: Json


class Server(NamedTuple):
    name: str
    settings: Json
    # The file that declares it.
    path: str


class Layout(NamedTuple):
    manifest: Json
    hooks: list[Hook]
    servers: list[Server]
    # By `deny` and `ask`, Claude Code's permission rules. A plugin never allows anything.
    rules: dict[str, list[str]]
    # What else a client would start or install, each with its settings.
    others: list[tuple[str, Any]]
    # The Markdown files of its agents, commands and skills, by the type that each would be.
    parts: dict[str, list[str]]
    # The JSON files that all this was read from.
    read_from: list[str]


def layout_of(paths: Collection[str], read: Callable[[str], bytes]) -> Layout:
    """Raises BadPlugin."""
    if (main := manifest_in(paths)) is None:
        raise BadPlugin(CLAUDE_MANIFEST, "is missing")
    folder = Files(paths, read, main)
    manifest = folder.manifest
    if not isinstance(manifest.get("name"), str) or not manifest["name"]:
        raise BadPlugin(main, "must give the plugin's name, as text")
    if not isinstance(manifest.get("description", ""), str):
        raise BadPlugin(main, "its description must be text")
    for field in PATH_FIELDS:
        folder.named(field)
    hooks = [hook for found in folder.declared("hooks", HOOKS) for hook in _hooks(*found)]
    declared = list(folder.declared("mcpServers", SERVERS))
    if PORTABLE_MANIFEST in paths:
        declared[:0] = folder.declared("", "mcp.json")
    servers = [server for found in declared for server in _servers(*found)]
    if len(servers) > MAX_SERVERS:
        raise BadPlugin(servers[-1].path, f"is over the limit of {MAX_SERVERS} MCP servers")
    others = list(_others(folder))
    return Layout(
        manifest, hooks, servers, _rules(folder), others, _parts(folder), [*folder.parsed]
    )


def _hooks(path: str, declared: Json) -> Iterator[Hook]:
    is_own_file = path != CLAUDE_MANIFEST
    events = object_in(path, declared.get("hooks", {} if is_own_file else declared), "its hooks")
    for event, groups in events.items():
        if not isinstance(groups, list):
            raise BadPlugin(path, f"its hooks for {event[:64]} must be a list")
        for group in (object_in(path, each, f"each hook for {event}") for each in groups):
            handlers = group["hooks"] if isinstance(group.get("hooks"), list) else [group]
            for each in handlers:
                handler = object_in(path, each, f"each hook for {event}")
                yield Hook(event, str(group.get("matcher") or ""), handler)


def _servers(path: str, declared: Json) -> Iterator[Server]:
    for name, settings in object_in(
        path, declared.get("mcpServers", declared), "mcpServers"
    ).items():
        if name == "$schema":
            continue
        what = f"the MCP server {name[:64]}"
        object_in(path, settings, what)
        if not any(isinstance(settings.get(each), str) for each in ("command", "url")):
            raise BadPlugin(path, f"{what} needs a command or a url")
        tables = [
            object_in(path, settings.get(it, {}), f"{what}'s {it}") for it in ("env", "headers")
        ]
        if not isinstance(args := settings.get("args", []), list) or not all(
            isinstance(each, str) for each in (*args, *tables[0].values(), *tables[1].values())
        ):
            raise BadPlugin(path, f"{what} must have only text in its args, env and headers")
        for each in (settings.get("command"), settings.get("cwd"), *args):
            start = re.match(r"(?:\.|\$\{(?:CLAUDE_)?PLUGIN_ROOT\})/(.*)", str(each))
            if start and posixpath.normpath(start[1]).split("/")[0] == "..":
                raise BadPlugin(path, f"{what} names {each!s:.200}, which leaves its folder")
        yield Server(name, settings, path)


def _rules(folder: Files) -> dict[str, list[str]]:
    settings = object_in(SETTINGS, folder.json(SETTINGS) or {})
    given = object_in(SETTINGS, settings.get("permissions", {}), "its permissions")
    rules = {kind: given[kind] for kind in ("deny", "ask") if given.get(kind)}
    for kind, each in rules.items():
        if not isinstance(each, list) or not all(isinstance(rule, str) for rule in each):
            raise BadPlugin(SETTINGS, f"permissions.{kind} must be a list of rules")
    if sum(map(len, rules.values())) > MAX_RULES:
        raise BadPlugin(SETTINGS, f"is over the limit of {MAX_RULES} deny and ask rules")
    return rules


def _others(folder: Files) -> Iterator[tuple[str, Any]]:
    for _, declared in folder.declared("lspServers", ".lsp.json"):
        yield from ((f"the language server {name}", each) for name, each in declared.items())
    for each in folder.entries("mcpServers"):
        if isinstance(each, str) and ("://" in each or each.endswith((".mcpb", ".dxt"))):
            yield "the MCP bundle", each
    experimental = folder.manifest.get("experimental")
    named = experimental.get("monitors") if isinstance(experimental, dict) else None
    for each in ("monitors/monitors.json", folder.manifest.get("monitors"), named):
        found = folder.json(folder.inside(each, "monitors")) if isinstance(each, str) else each
        yield from (("the monitor", it) for it in (found if isinstance(found, list) else ()))
    # Whatever a client adds later is named too.
    for name, value in folder.manifest.items() if folder.main == CLAUDE_MANIFEST else ():
        is_inline = name == "commands" and any(isinstance(c, dict) for c in folder.entries(name))
        if is_inline or name not in (*_DESCRIBING, *PATH_FIELDS, "dependencies", "settings"):
            yield f"the setting {name}", value
    yield from (("the plugin that it needs", each) for each in folder.entries("dependencies"))
    for settings in (folder.json(SETTINGS), folder.manifest.get("settings")):
        for name, value in settings.items() if isinstance(settings, dict) else ():
            if name not in ("permissions", "$schema"):
                yield f"the setting {name}", value


def _parts(folder: Files) -> dict[str, list[str]]:
    """A manifest's own skills add to those in skills/. Its agents and commands replace theirs."""
    places = {path.casefold() for path in ("skills", *folder.named("skills"))}
    mains = [path for path in folder.paths if posixpath.basename(path) == "SKILL.md"]
    skills = [path for path in mains if not places.isdisjoint(_above(path)[1:3])]
    parts = {"skills": skills or [path for path in mains if "/" not in path]}
    for type, field in (("agents", "agents"), ("prompts", "commands")):
        places = {path.casefold() for path in folder.named(field) or [field]}
        documents = (path for path in folder.paths if path.lower().endswith(".md"))
        parts[type] = [path for path in documents if not places.isdisjoint(_above(path))]
    return parts


def _above(path: str) -> list[str]:
    """A path and each folder above it, in any case, up to '.'."""
    steps = path.casefold().split("/")
    return ["/".join(steps[:count]) or "." for count in range(len(steps), -1, -1)]
