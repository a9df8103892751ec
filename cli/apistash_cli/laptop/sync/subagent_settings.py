"""Translates an Agent's kept settings, such as `tools` and `model`, into one client's words. Pure.

A limit on tools is never widened: a tool that has no counterpart is left out.
"""

import re

from apistash_cli.laptop.sync.disk import Json

# What a tool does, and its names in Claude Code, Gemini CLI and Copilot.
_CLIENTS = ("claude-code", "gemini", "copilot")
_TOOLS = {
    "read": (["Read"], ["read_file", "read_many_files"], ["read"]),
    "find": (["Glob"], ["glob", "list_directory"], ["search"]),
    "search": (["Grep"], ["grep_search"], ["search"]),
    "edit": (["Edit"], ["replace"], ["edit"]),
    "write": (["Write"], ["write_file"], ["edit"]),
    "shell": (["Bash"], ["run_shell_command"], ["execute"]),
    "fetch": (["WebFetch"], ["web_fetch"], ["web"]),
    "web": (["WebSearch"], ["google_web_search"], ["web"]),
    "delegate": (["Agent"], [], ["agent"]),
}
_OLDER_NAMES = {
    **dict.fromkeys(("codebase", "search/codebase"), ("read", "find", "search")),
    **dict.fromkeys(("editFiles", "edit/editFiles"), ("edit", "write")),
    **dict.fromkeys(("runCommands", "runInTerminal", "execute/runInTerminal", "shell"), ("shell",)),
    **dict.fromkeys(("fetch", "web/fetch"), ("fetch",)),
    "MultiEdit": ("edit",),
    "Task": ("delegate",),
    "read/readFile": ("read",),
}
_CHANGING = {"edit", "write", "shell"}

_MODELS = {
    "claude-code": r"(sonnet|opus|haiku|fable|inherit|claude-[a-z0-9-]+)(\[1m\])?",
    "codex": r"(gpt-|o\d|codex-)[a-z0-9.-]*",
    "gemini": r"gemini-[a-z0-9.-]+",
    "copilot": r"(?!(sonnet|opus|haiku|fable|inherit|fast)\b).+",
    "cursor": r"inherit|fast|[a-z]+-[a-z0-9.-]+",
}
_OWN_SETTINGS = {
    "claude-code": (
        *("disallowedTools", "permissionMode", "maxTurns", "skills", "mcpServers", "hooks"),
        *("memory", "background", "effort", "isolation", "color"),
    ),
    "codex": ("model_reasoning_effort", "sandbox_mode", "mcp_servers", "nickname_candidates"),
    "gemini": ("temperature", "max_turns", "timeout_mins"),
    "copilot": (
        *("argument-hint", "handoffs", "agents", "target", "mcp-servers"),
        *("user-invocable", "disable-model-invocation"),
    ),
    "cursor": ("readonly", "is_background"),
}


def translated(kept: Json, client: str) -> Json:
    settings = {name: kept[name] for name in _OWN_SETTINGS[client] if kept.get(name) is not None}
    settings |= model_for(kept, client)
    listed, allowed = _listed(kept.get("tools")), _allowed(kept)
    if allowed is None:
        return settings
    if client not in _CLIENTS:  # it has no list of tools, only a switch
        switch: Json = {"sandbox_mode": "read-only"} if client == "codex" else {"readonly": True}
        return settings if allowed & _CHANGING else settings | switch
    if client == "claude-code" and listed is None and not _is_read_only(kept):
        return settings
    column = _CLIENTS.index(client)
    names = [name for does in _TOOLS if does in allowed for name in _TOOLS[does][column]]
    if client == "claude-code":
        own = [name for name in listed or () if re.match("[A-Z]|mcp__", name)]
        return settings | {"tools": ", ".join(own or names) or []}
    if client == "copilot":
        own = [name for name in listed or () if not re.match("[A-Z]|mcp__", name)]
        names = own if own and "read_file" not in own else names
    return settings | {"tools": list(dict.fromkeys(names))}


def model_for(kept: Json, client: str) -> Json:
    """Another vendor's model would make the client fail, so it is left out."""
    model = kept.get("model")
    return (
        {"model": model} if isinstance(model, str) and re.fullmatch(_MODELS[client], model) else {}
    )


def _allowed(kept: Json) -> set[str] | None:
    """What the Agent's tools may do, or None if nothing limits them."""
    listed = _listed(kept.get("tools"))
    denied = _doing([name.partition("(")[0] for name in _listed(kept.get("disallowedTools")) or ()])
    denied |= _CHANGING if _is_read_only(kept) else set()
    if listed is None and not denied:
        return None
    return (set(_TOOLS) if listed is None else _doing(listed)) - denied


def _is_read_only(kept: Json) -> bool:
    return kept.get("sandbox_mode") == "read-only" or kept.get("readonly") is True


def _listed(value: object) -> list[str] | None:
    if isinstance(value, str):
        value = re.findall(r"(?:\([^()]*\)|[^,\s\[\]'\"])+", value) or None
    return [str(name) for name in value] if isinstance(value, list) and "*" not in value else None


def _doing(names: list[str]) -> set[str]:
    known = {does for does, row in _TOOLS.items() if any(set(names) & set(each) for each in row)}
    return known.union(*(_OLDER_NAMES.get(name, ()) for name in names))
