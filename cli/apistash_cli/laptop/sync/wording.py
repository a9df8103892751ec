"""A role and its Rules as compact Markdown, the same in a hook's context and in a file. Pure."""

from pathlib import Path

from apistash_cli.laptop.sync import roles
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.laptop.sync.naming import file_name

# The folder, inside the client's, of the texts that a model reads when it needs them.
LIBRARY = "apistash"
TITLE = "# apistash"

Rules = list[tuple[Json, Json]]


def agent_path(item: Json) -> str:
    return f"{LIBRARY}/agents/{item['local']}.md"


def context_folder(item: Json) -> str:
    return f"{LIBRARY}/context/{item['local']}"


def rule_path(item: Json) -> str:
    return f"{LIBRARY}/rules/{item['local']}.md"


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def role_text(item: Json, agent: Json, folder: Path, with_tools: bool) -> str:
    """`with_tools` says whether the reader is likely to have apistash's MCP tools."""
    parts = [f"## Your role: {item['name']}, version {item['version']}", agent["identity"]]
    hints = []
    for component in agent["components"]:
        if "load_when" in component:
            key, name = component["key"], file_name(component["key"])
            hints.append(
                f"- {key}{f' ({name}.md)' * (name != key)}: {one_line(component['load_when'])}"
            )
        elif component["instructions"].lstrip().startswith("#"):
            parts.append(component["instructions"])
        else:
            parts.append(f"### {one_line(component['name'])}\n\n{component['instructions']}")
    if hints:
        how = f"read {(folder / context_folder(item)).as_posix()}/KEY.md"
        if with_tools:
            how = f"call `agent_context` (agent `{item['name']}`) if you have it, or else {how}"
        parts.append("\n".join([f"### Load each KEY once it applies\n\nTo do so, {how}.", *hints]))
    return joined(parts)


def rules_text(rules: Rules, role: str, folder: Path, with_tools: bool) -> str:
    """The Rules that join a role. One that the client applies by itself is left out."""
    parts, hints = [], []
    for item, rule in rules:
        if not roles.joins(rule, role):
            continue
        if roles.is_always_on(rule):
            parts.append(
                f"## Rule: {item['name']}, version {item['version']}\n\n{rule['instructions']}"
            )
        elif when := _condition(rule, with_globs=not item.get("native")):
            file = f" ({item['local']}.md)" * (item["local"] != item["name"])
            hints.append(f"- {item['name']}{file}: {when}")
    if hints:
        how = f"read {(folder / LIBRARY).as_posix()}/rules/NAME.md"
        if with_tools:
            how = f"call `rule_context` if you have it, or else {how}"
        parts.append("\n".join([f"## Load each Rule once it applies\n\nTo do so, {how}.", *hints]))
    return joined(parts)


def _condition(rule: Json, with_globs: bool) -> str:
    conditions = [one_line(rule["load_when"])] if rule.get("load_when") else []
    if with_globs and (globs := rule.get("globs")):
        wanted = " or ".join(glob for glob in globs if not glob.startswith("!")) or "**"
        unwanted = "".join(f", but not {glob[1:]}" for glob in globs if glob.startswith("!"))
        conditions.append(one_line(f"You read or change a file that matches {wanted}{unwanted}"))
    return " Or: ".join(conditions)


def joined(parts: list[str]) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())
