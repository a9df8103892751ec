"""Codex's agents and skills. It has no rule files, and no longer loads its own prompts."""

import re
from collections.abc import Callable

from apistash import Json
from apistash_cli.clients.formats import (
    BROWSING,
    CHANGING,
    Ability,
    Formats,
    Loads,
    Place,
    given,
    shaped,
)
from apistash_cli.text.toml import as_toml

_POLICY_FILE, _SWITCH = "agents/openai.yaml", "allow_implicit_invocation"
# The switch on a line of its own or between braces, and then its value.
_POLICY = re.compile(rf"""(?m)^([^#\n]*\b{_SWITCH}["']?[ \t]*:[ \t]*)["']?(\w*)["']?""")


class Codex(Formats):
    name, title = "codex", "Codex"
    folder = home_folder = ".codex"
    home_variable = "CODEX_HOME"
    loads = (Loads("agents", "agents", ".toml"), Loads("prompts", "prompts", ".md"))
    instruction_files = ("AGENTS.md", "AGENTS.override.md", "AGENTS.local.md")

    # It drops a whole agent over one setting that it does not know.
    settings = {
        "agents": shaped(str, "model_provider", "model_reasoning_effort", "model_verbosity")
        | shaped(str, "model_reasoning_summary", "personality", "sandbox_mode", "web_search")
        | shaped(str, "approval_policy")
        | shaped(dict, "mcp_servers", "skills", "features", "sandbox_workspace_write")
        | shaped(dict, "shell_environment_policy")
        | shaped(list, "nickname_candidates"),
        "prompts": shaped(str, "argument-hint"),
    }
    models = r"(gpt-|o\d|codex-)[a-z0-9.-]*"

    agent_file = "agents/{}.toml"
    toml_text = {"agents": "developer_instructions"}
    display_name = "name"

    has_manual_skills = True

    def forbids(self, settings: Json) -> frozenset[Ability]:
        changing = CHANGING if settings.get("sandbox_mode") == "read-only" else frozenset()
        return changing | (BROWSING if settings.get("web_search") == "disabled" else frozenset())

    def other_limits(self, type: str, settings: Json) -> list[str]:
        limits = given(settings, "sandbox_workspace_write", "shell_environment_policy")
        narrow = {"sandbox_mode": "workspace-write", "approval_policy": "untrusted"}
        return limits + [name for name, value in narrow.items() if settings.get(name) == value]

    def switches(self, allowed: frozenset[Ability]) -> Json:
        sandbox = {} if allowed & CHANGING else {"sandbox_mode": "read-only"}
        return sandbox | ({} if allowed & BROWSING else {"web_search": "disabled"})

    def agent_text(self, fields: Json, body: str) -> str:
        return as_toml(fields | {self.toml_text["agents"]: body})

    def prompt_file(self, place: Place, settings: Json, body: str) -> tuple[str, str] | None:
        return ("prompts/{}.md", "$ARGUMENTS") if place == "export" else None

    def is_manual_skill(self, read: Callable[[str], str]) -> bool:
        found = _POLICY.search(read(_POLICY_FILE))
        return bool(found and found[2].lower() in ("false", "no", "off"))

    def manual_skill_files(self, read: Callable[[str], str]) -> dict[str, str]:
        text, count = _POLICY.subn(r"\1false", read(_POLICY_FILE))
        if not count:
            # A new line goes in at the depth of the policy's others.
            opening = r"(?m)^policy:[ \t]*(?:#.*)?\r?\n(?=([ \t]+)\S)"
            text, count = re.subn(opening, rf"\g<0>\1{_SWITCH}: false\n", text)
        if not count:
            text = re.sub(r"(?m)^policy:.*\n?", "", text).rstrip()
            text = f"{text}\npolicy:\n  {_SWITCH}: false\n".lstrip("\n")
        return {_POLICY_FILE: text}


FORMATS = Codex()
