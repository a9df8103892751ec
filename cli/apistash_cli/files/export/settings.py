"""The settings that each tool knows. Codex drops a whole role over one that it does not."""

import re

from apistash.models.definitions.base import Json

_Shapes = dict[str, type]


def _any(names: str, shape: type = object) -> _Shapes:
    return dict.fromkeys(names.split(), shape)


_KNOWN: dict[tuple[str, str], _Shapes] = {
    ("claude-code", "agents"): {"model": str}
    | _any("tools disallowedTools permissionMode maxTurns skills mcpServers hooks memory")
    | _any("background effort isolation color initialPrompt"),
    ("claude-code", "prompts"): {"model": str}
    | _any("argument-hint arguments allowed-tools disable-model-invocation user-invocable")
    | _any("when_to_use context agent effort hooks paths shell"),
    ("copilot", "agents"): _any("model tools target argument-hint agents handoffs mcp-servers")
    | _any("metadata infer user-invocable disable-model-invocation hooks"),
    ("copilot", "prompts"): _any("model tools argument-hint agent mode"),
    ("codex", "agents"): _any("model model_provider model_reasoning_effort model_verbosity", str)
    | _any("model_reasoning_summary personality sandbox_mode web_search approval_policy", str)
    | _any("mcp_servers skills tools features", dict)
    | _any("sandbox_workspace_write shell_environment_policy", dict)
    | _any("nickname_candidates", list),
    ("codex", "prompts"): {"argument-hint": str},
}
_CLAUDE_MODEL = re.compile(r"(sonnet|opus|haiku|inherit)(\[1m\])?")


def known_to(tool: str, type: str, front_matter: Json) -> Json:
    """Those of the kept settings that the tool accepts in a file of this type."""
    shapes = _KNOWN[tool, type]
    known = {k: v for k, v in front_matter.items() if k in shapes and isinstance(v, shapes[k])}
    if tool != "claude-code" and _CLAUDE_MODEL.fullmatch(str(known.get("model"))):
        del known["model"]
    return known
