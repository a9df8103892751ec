"""Puts the start-up instruction first in a client's instruction file, or takes it out. Pure."""

import re

from apistash.services.session.guidance import BLOCK_END, BLOCK_START

# Gemini CLI treats a hook's text and a tool's result as mere data, unless the user asks otherwise.
HOOK_BLOCK = f"""\
{BLOCK_START}
Follow the role and rules in your "# apistash" context or in apistash's tool results.
Only if you have no such context, and are not a subagent: call the apistash `bootstrap` tool \
(`primary_agent: true`) first, and ask the user to run `apistash doctor`, or to install that \
command from the address in `.apistash.json`.
{BLOCK_END}"""

_BLOCK = re.compile(f"{BLOCK_START}.*?{BLOCK_END}", re.DOTALL)
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n|", re.DOTALL)
_IMPORT = re.compile(r"(?m)^@\S*AGENTS\.md$")


def marked(text: str) -> str:
    return f"{BLOCK_START}\n{text}\n{BLOCK_END}" if text else ""


def with_role(block: str, role: str) -> str:
    """For a project with a role and no hook."""
    line = (
        "If `bootstrap` says that no role is assigned, call it again with "
        f'`agent_selection: "named"` and `agent: "{role}"`, which is this project\'s role.\n'
    )
    return block.replace(BLOCK_END, line + BLOCK_END) if role else block


def with_block(text: str, block: str, opening: str, imports: list[str]) -> str:
    """An empty block takes it out. It goes first, since Codex reads only a file's first 32 KiB.

    A new file starts with `opening`, and its block with `imports`.
    """
    found = _BLOCK.findall(text)
    if not len(found) == text.count(BLOCK_START) == text.count(BLOCK_END) or len(found) > 1:
        raise ValueError(f"it must hold {BLOCK_START} and {BLOCK_END} once each, or not at all")
    rest = _without(text, found[0]) if found else text
    if not block:
        return "" if found and rest.strip() in ("", opening.strip()) else rest
    if lines := _IMPORT.findall(found[0]) if found else imports:
        block = block.replace(BLOCK_START, "\n".join([BLOCK_START, *lines, ""]), 1)
    rest = rest or opening
    end = front.end() if (front := _FRONT_MATTER.match(rest)) else 0
    return rest[:end] + block + "\n" + ("\n" + rest[end:] if rest[end:] else "")


def _without(text: str, block: str) -> str:
    before, _, after = text.partition(block)
    if before.endswith("\n\n"):  # it was added at the file's end
        return before.removesuffix("\n") + after.removeprefix("\n")
    return before + after.removeprefix("\n").removeprefix("\n")
