"""Finds the instruction file that a client really reads, and puts our block first in it."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from apistash.clients.names import INSTRUCTION_FILES, Client
from apistash.services.session.guidance import BLOCK_END, BLOCK_START
from apistash_cli.laptop.sync.ignoring import tracked
from apistash_cli.laptop.sync.layouts import LAYOUTS
from apistash_cli.system.disk import read_text
from apistash_cli.text import jsonc

# Gemini CLI treats a hook's text and a tool's result as mere data, unless the user asks otherwise.
HOOK_BLOCK = f"""\
{BLOCK_START}
Follow the role and rules in your "# apistash" context or in apistash's tool results.
Only if you have no such context, and are not a subagent: call the apistash `bootstrap` tool \
(`primary_agent: true`) first, and ask the user to install the `apistash` command \
(`uv tool install .` in its repository) and run `apistash doctor`.
{BLOCK_END}"""

_CLAUDE_RULE = ".claude/rules/apistash.md"
_ALWAYS_APPLY = "---\ndescription: Get your role from apistash\nalwaysApply: true\n---\n"
_BLOCK = re.compile(f"{BLOCK_START}.*?{BLOCK_END}", re.DOTALL)
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n|", re.DOTALL)
_IMPORT = re.compile(r"(?m)^@\S*AGENTS\.md$")


def with_role(block: str, role: str) -> str:
    """For a project with a role and no hook."""
    line = (
        "If `bootstrap` says that no role is assigned, call it again with "
        f'`agent_selection: "named"` and `agent: "{role}"`, which is this project\'s role.\n'
    )
    return block.replace(BLOCK_END, line + BLOCK_END) if role else block


def candidates(client: Client, root: Path | None) -> list[Path]:
    """The files in which the client looks, in its order. No root means the person's own."""
    folder, home = root or LAYOUTS[client].home(), LAYOUTS[client].home()
    usual = INSTRUCTION_FILES[client]
    if client == "claude-code":
        names = [usual, ".claude/CLAUDE.md", _CLAUDE_RULE] if root else [usual]
    elif client == "codex":
        configs = [folder / ".codex/config.toml", home / "config.toml"] if root else []
        names = ["AGENTS.override.md", usual, *_setting(configs, "project_doc_fallback_filenames")]
    elif client == "gemini":
        configs = [folder / ".gemini/settings.json", home / "settings.json"]
        names = _setting(configs, "context", "fileName") or [usual]
    else:
        names = [usual if root else Path(usual).name]
    return [folder / name for name in names]


def file_for(client: Client, root: Path | None) -> Path:
    """The first that is there, so that a new file hides none. Codex skips an empty one."""
    files = candidates(client, root)
    used = (file for file in files if file.is_file() and (client != "codex" or file.stat().st_size))
    if (found := next(used, None)) is None and client == "claude-code" and root:
        # A CLAUDE.md would hide these, and importing them would lose their scope.
        nested = any(
            path.endswith("/AGENTS.md") and path != ".claude/AGENTS.md" for path in tracked(root)
        )
        return root / _CLAUDE_RULE if nested else files[0]
    return found or files[client == "codex"]


def with_block(text: str, path: Path, block: str) -> str:
    """An empty block takes it out. It goes first, since Codex reads only a file's first 32 KiB."""
    found = _BLOCK.findall(text)
    if not len(found) == text.count(BLOCK_START) == text.count(BLOCK_END) or len(found) > 1:
        raise ValueError(f"it must hold {BLOCK_START} and {BLOCK_END} once each, or not at all")
    rest = _without(text, found[0]) if found else text
    if not block:
        return "" if found and rest.strip() in ("", _ALWAYS_APPLY.strip()) else rest
    imports = _IMPORT.findall(found[0]) if found else _hidden_by(path)
    block = block.replace(BLOCK_START, "\n".join([BLOCK_START, *imports, *[""] * bool(imports)]), 1)
    rest = rest or _ALWAYS_APPLY * (path.suffix == ".mdc")
    end = opening.end() if (opening := _FRONT_MATTER.match(rest)) else 0
    return rest[:end] + block + "\n" + ("\n" + rest[end:] if rest[end:] else "")


def _without(text: str, block: str) -> str:
    before, _, after = text.partition(block)
    if before.endswith("\n\n"):  # where the first release put it
        return before.removesuffix("\n") + after.removeprefix("\n")
    return before + after.removeprefix("\n").removeprefix("\n")


def _hidden_by(path: Path) -> list[str]:
    """Claude Code reads AGENTS.md only while there is no CLAUDE.md, so a new one imports it."""
    if path.name != "CLAUDE.md" or path.exists() or path.parent == LAYOUTS["claude-code"].home():
        return []
    here = path.parent.resolve()
    line = [here, *here.parents]
    top = next((n for n, folder in enumerate(line) if (folder / ".git").exists()), 0)
    if any((folder / "CLAUDE.md").exists() for folder in line[: top + 1]):
        return []
    files = [
        f / name for f in reversed(line[: top + 1]) for name in ("AGENTS.md", ".claude/AGENTS.md")
    ]
    return [f"@{Path(os.path.relpath(file, here)).as_posix()}" for file in files if file.is_file()]


def _setting(configs: list[Path], *place: str) -> list[str]:
    """The file names that the first config with this setting gives."""
    for config in filter(Path.is_file, configs):
        text = read_text(config, 16 * 2**20)
        try:
            value: Any = tomllib.loads(text) if config.suffix == ".toml" else jsonc.parse(text).data
            for step in place:
                value = value[step]
        except (ValueError, LookupError, TypeError):
            continue
        names = value if isinstance(value, list) else [value]
        return [
            name for name in names if isinstance(name, str) and re.fullmatch(r"\.?\w[\w .-]*", name)
        ]
    return []
