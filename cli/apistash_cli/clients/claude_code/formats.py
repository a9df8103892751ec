"""Claude Code's subagents, rules, skills and commands."""

import re
from collections.abc import Iterator

from apistash import Json
from apistash_cli.clients import backticks
from apistash_cli.clients.formats import (
    CHANGING,
    Ability,
    Formats,
    Loads,
    Piece,
    given,
    shaped,
    tool_names,
)
from apistash_cli.text import front_matter, globs

# Unlike OpenCode, it wants a space before the !, and has a form for several lines.
_SHELL = r"(?s:```!(?P<block>.*?)```)|(?<!\S)!`(?P<line>[^`]+)`"


class ClaudeCode(Formats):
    name, title = "claude-code", "Claude Code"
    folder = home_folder = ".claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    loads = (
        Loads("agents", "agents", ".md"),
        Loads("rules", "rules", ".md"),
        Loads("prompts", "commands", ".md"),
    )
    instruction_files = ("CLAUDE.md", "CLAUDE.local.md")
    is_default = True

    settings = {
        "agents": shaped(object, "disallowedTools", "permissionMode", "maxTurns", "mcpServers")
        | shaped(object, "hooks", "memory", "background", "effort", "isolation", "color")
        | shaped(object, "initialPrompt")
        | shaped((list, str), "skills"),
        "prompts": shaped(object, "argument-hint", "arguments", "allowed-tools", "when_to_use")
        | shaped(object, "disable-model-invocation", "user-invocable", "context", "effort")
        | shaped(object, "hooks", "paths", "shell", "disallowed-tools"),
    }
    models = r"(sonnet|opus|haiku|fable|inherit|claude-[a-z0-9-]+)(\[1m\])?"

    agent_file = "agents/{}.md"
    most_turns = "maxTurns"
    tools = {
        "read": ("Read",),
        "find": ("Glob",),
        "search": ("Grep",),
        "edit": ("Edit",),
        "write": ("Write",),
        "shell": ("Bash",),
        "fetch": ("WebFetch",),
        "web": ("WebSearch",),
        "delegate": ("Agent",),
    }
    tool_aliases = {"MultiEdit": ("edit",), "NotebookEdit": (), "Task": ("delegate",)}
    other_tools = r"[A-Z].*|mcp__.*"
    tools_as_text = True
    built_in_agents = {"general-purpose": False, "explore": True, "plan": True}

    rule_file, globs_key = "rules/{}.md", "paths"
    globs_as = "list"
    hides_comments = True

    command_file = "commands/{}.md"
    arguments, numbers_arguments = "$ARGUMENTS", True
    lists_commands = True

    has_manual_skills = names_skills_by_folder = True
    skill_variable = "${CLAUDE_SKILL_DIR}"

    def forbids(self, settings: Json) -> frozenset[Ability]:
        denied = [name.partition("(")[0] for name in _denied(settings)]
        plans = settings.get("permissionMode") == "plan"
        return self.abilities(denied) | (CHANGING if plans else frozenset())

    def other_limits(self, type: str, settings: Json) -> list[str]:
        limits = given(settings, "hooks", "isolation", "disallowed-tools")
        if settings.get("permissionMode") == "dontAsk":
            limits.append("permissionMode")
        if not all(self.knows_tool(name.partition("(")[0]) for name in _denied(settings)):
            limits.append("disallowedTools")
        return limits

    def holds_globs(self, scope: list[str]) -> bool:
        return True

    def rule_text(self, fields: Json, scope: list[str], always: bool, body: str) -> str:
        paths = {"paths": globs.with_a_start(scope)} if scope else {}
        return front_matter.markdown(fields | paths, body)

    def pieces(self, text: str) -> Iterator[Piece]:
        return backticks.pieces(text, _SHELL)

    def spelled(self, piece: Piece) -> str | None:
        if piece.kind == "text":
            return re.sub(r"(?<!\S)!(?=`)|(?<=```)!", r"\\!", piece.text)
        if piece.kind == "shell" and "`" in piece.text and "```" not in piece.text:
            return f"\n```!\n{piece.text}\n```\n"
        return backticks.spelled(piece)

    def runs_agent(self, agent: str) -> Json:
        return {"context": "fork", "agent": agent}


def _denied(settings: Json) -> list[str]:
    return tool_names(settings.get("disallowedTools")) or []


FORMATS = ClaudeCode()
