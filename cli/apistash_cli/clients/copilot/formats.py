"""Copilot's agents, instructions, skills and prompt files, for its CLI and for VS Code."""

import re

from apistash import Json
from apistash_cli.clients.formats import MANUAL_ONLY, Formats, Loads, Place, given, shaped
from apistash_cli.text import front_matter, globs

_VARIABLE = re.compile(r"\$\{(input:|selection|selectedText|file|workspaceFolder)")


class Copilot(Formats):
    name, title = "copilot", "Copilot"
    folder, home_folder, home_variable = ".github", ".copilot", "COPILOT_HOME"
    loads = (
        Loads("agents", "agents", ".md"),
        Loads("agents", "chatmodes", ".chatmode.md"),
        Loads("rules", "instructions", ".instructions.md"),
        Loads("prompts", "prompts", ".prompt.md"),
    )
    endings = {
        ".agent.md": "agents",
        ".chatmode.md": "agents",
        ".instructions.md": "rules",
        ".prompt.md": "prompts",
    }
    instruction_files = ("copilot-instructions.md",)
    also_reads = {"claude-code": ("agents", "rules", "skills")}

    settings = {
        "agents": shaped(object, "argument-hint", "handoffs", "agents", "target", "mcp-servers")
        | shaped(object, "metadata", "infer", "user-invocable", MANUAL_ONLY)
        | shaped(list, "model"),
        "rules": shaped(object, "excludeAgent"),
        "prompts": shaped(object, "argument-hint", "tools", "agent", "mode"),
    }
    models = r"(?!(sonnet|opus|haiku|fable|inherit|fast)\b)[^/]+"

    agent_file = "agents/{}.agent.md"
    display_name = "name"
    tools = {
        "read": ("read",),
        "find": ("search",),
        "search": ("search",),
        "edit": ("edit",),
        "write": ("edit",),
        "shell": ("execute",),
        "fetch": ("web",),
        "web": ("web",),
        "delegate": ("agent",),
    }
    tool_aliases = {
        **dict.fromkeys(("codebase", "search/codebase"), ("read", "find", "search")),
        **dict.fromkeys(("editFiles", "edit/editFiles"), ("edit", "write")),
        **dict.fromkeys(("runCommands", "runInTerminal", "execute/runInTerminal"), ("shell",)),
        **dict.fromkeys(("fetch", "web/fetch"), ("fetch",)),
        "shell": ("shell",),
        "read/readFile": ("read",),
    }
    other_tools = r"(?!mcp_)[a-z].*|.*/.*"
    built_in_agents = {"agent": False, "edit": False, "ask": True, "plan": True}

    rule_file, globs_key = "instructions/{}.instructions.md", "applyTo"
    rules_wait = True

    has_manual_skills = True

    def other_limits(self, type: str, settings: Json) -> list[str]:
        if type == "rules":
            return given(settings, "excludeAgent")
        if type == "prompts":
            return given(settings, "tools")
        if type != "agents":
            return []
        limits = {
            "agents": settings.get("agents") not in (None, "*", ["*"]),
            "infer": settings.get("infer") is False,
            MANUAL_ONLY: front_matter.is_yes(settings.get(MANUAL_ONLY)),
        }
        return [name for name, is_set in limits.items() if is_set]

    def holds_globs(self, scope: list[str]) -> bool:
        return globs.fit_between_commas(scope)

    def rule_text(self, fields: Json, scope: list[str], always: bool, body: str) -> str:
        applied = {"applyTo": globs.with_commas(scope) or "**"} if scope or always else {}
        return front_matter.markdown(fields | applied, body)

    def runs_agent(self, agent: str) -> Json:
        return {"agent": agent}

    def prompt_file(self, place: Place, settings: Json, body: str) -> tuple[str, str] | None:
        """VS Code alone loads these, and only they can hold an agent, tools or a variable."""
        needed = settings.keys() - {"argument-hint"} or _VARIABLE.search(body)
        if place == "export" or (needed and place == "project"):
            return "prompts/{}.prompt.md", "${{input:{}}}"
        return None


FORMATS = Copilot()
