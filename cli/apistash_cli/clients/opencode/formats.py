"""OpenCode's agents, skills and commands. It has no rule files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from apistash import Json
from apistash_cli.clients import backticks
from apistash_cli.clients.formats import Ability, Formats, Loads, Piece, shaped
from apistash_cli.text import front_matter

_PERMISSIONS: dict[str, frozenset[Ability]] = {
    "read": frozenset({"read"}),
    "glob": frozenset({"find"}),
    "grep": frozenset({"search"}),
    "edit": frozenset({"edit", "write"}),
    "bash": frozenset({"shell"}),
    "webfetch": frozenset({"fetch"}),
    "websearch": frozenset({"web"}),
    "task": frozenset({"delegate"}),
}
_COLOR = r"#[0-9a-fA-F]{6}|primary|secondary|accent|success|warning|error|info"


def _is_permission(value: object, depth: int = 2) -> bool:
    if isinstance(value, dict) and depth:
        return all(_is_permission(each, depth - 1) for each in value.values())
    return value in ("allow", "ask", "deny")


class OpenCode(Formats):
    name, title = "opencode", "OpenCode"
    folder, home_folder, home_variable = ".opencode", ".config/opencode", "XDG_CONFIG_HOME"
    loads = (
        *(Loads("agents", folder, ".md") for folder in ("agents", "agent")),
        *(Loads("prompts", folder, ".md") for folder in ("commands", "command")),
    )
    also_reads = {"claude-code": ("skills",)}

    # It does not start if a value has the wrong shape, and sends a model any unknown setting.
    settings = {
        "agents": shaped((int, float), "temperature", "top_p")
        | shaped(int, "steps")
        | shaped(bool, "hidden", "disable")
        | {"permission": _is_permission, "mode": lambda m: m in ("subagent", "primary", "all")}
        | {"color": lambda color: bool(re.fullmatch(_COLOR, str(color)))},
        "prompts": shaped(bool, "subtask"),
    }
    models = r"[\w.-]+/\S+"

    agent_file = "agents/{}.md"
    most_turns = "steps"
    agent_defaults = {"mode": "subagent"}
    built_in_agents = {"build": False, "general": False, "explore": True, "plan": True}

    command_file = "commands/{}.md"
    arguments, numbers_arguments = "$ARGUMENTS", True

    def home(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home() / ".config") / "opencode"

    def forbids(self, settings: Json) -> frozenset[Ability]:
        """The last rule that fits a tool decides. Patterns that start by denying all deny it."""
        denied: set[Ability] = set()
        for name, action in _rules(settings).items():
            tools = _PERMISSIONS.values() if name == "*" else [_PERMISSIONS.get(name, frozenset())]
            is_denied = (action.get("*") if isinstance(action, dict) else action) == "deny"
            denied = denied.union(*tools) if is_denied else denied.difference(*tools)
        return frozenset(denied)

    def other_limits(self, type: str, settings: Json) -> list[str]:
        is_exact = all(
            action == "allow" or (action == "deny" and name in ("*", *_PERMISSIONS))
            for name, action in _rules(settings).items()
        )
        limits = [] if is_exact else ["permission" if "permission" in settings else "tools"]
        return limits + (["disable"] if front_matter.is_yes(settings.get("disable")) else [])

    def switches(self, allowed: frozenset[Ability]) -> Json:
        # To allow the rest would override a person's own "ask".
        denied = {name: "deny" for name, does in _PERMISSIONS.items() if not does & allowed}
        return {"permission": denied} if denied else {}

    def pieces(self, text: str) -> Iterator[Piece]:
        return backticks.pieces(text, r"!`([^`]+)`")

    def spelled(self, piece: Piece) -> str | None:
        return piece.text.replace("!`", "! `") if piece.kind == "text" else backticks.spelled(piece)

    def runs_agent(self, agent: str) -> Json:
        return {"agent": agent}


def _rules(settings: Json) -> Json:
    """An agent's permissions, with those of the older `tools` map before them."""
    tools, permission = settings.get("tools"), settings.get("permission")
    older = {
        "edit" if name in ("write", "patch") else name: "allow" if is_on else "deny"
        for name, is_on in (tools.items() if isinstance(tools, dict) else ())
    }
    own = {"*": permission} if isinstance(permission, str) else permission
    return older | (own if isinstance(own, dict) else {})


FORMATS = OpenCode()
