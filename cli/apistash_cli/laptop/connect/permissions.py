"""Lets a client call the reading tools, and read synced texts, without asking each time.

Codex and Copilot need none of this: they allow a tool that is marked as read-only.
"""

from apistash_cli.laptop.connect.hooks import or_nothing
from apistash_cli.laptop.sync.target import Target
from apistash_cli.laptop.sync.wording import LIBRARY
from apistash_cli.text import jsonc

_READING_TOOLS = ("bootstrap", "agent_context", "rule_context")

_UNHIDDEN = f"""\
# Gemini CLI reads no file that git ignores, as it does those that apistash syncs.
!/.gemini/{LIBRARY}/**
!/.gemini/skills/**
"""


def in_settings(text: str, target: Target, wanted: bool) -> str:
    new = start = text if text.strip() else "{}\n"
    for place, entries in _entries(target).items():
        if not wanted:
            new = jsonc.drop(new, place, entries.__contains__)
        for entry in entries if wanted else ():
            new = new if entry in jsonc.list_at(new, *place) else jsonc.append(new, place, entry)
    return text if new == start else or_nothing(new)


def _entries(target: Target) -> dict[tuple[str, ...], list[str]]:
    # A person's own synced texts lie outside every project.
    library = [] if target.root else [(target.folder / LIBRARY).as_posix()]
    if target.client == "claude-code":
        # It writes C:/Users as //c/Users.
        rooted = (p if p[0] == "/" else f"/{p[0].lower()}{p[2:]}" for p in library)
        tools = [f"mcp__apistash__{tool}" for tool in _READING_TOOLS]
        return {("permissions", "allow"): [*tools, *(f"Read(/{path}/**)" for path in rooted)]}
    if target.client == "gemini":
        tools = [f"mcp_apistash_{tool}" for tool in _READING_TOOLS]
        return {("tools", "allowed"): tools, ("context", "includeDirectories"): library}
    return {}


def in_geminiignore(text: str, wanted: bool) -> str:
    """Our lines go first, so that the person's own still win."""
    if wanted and _UNHIDDEN in text:
        return text
    return _UNHIDDEN * wanted + text.replace(_UNHIDDEN, "", 1)
