"""The hook's entries in each client's settings."""

import json

from apistash.models.definitions.base import Json
from apistash_cli.laptop.sync.layouts import PARTS
from apistash_cli.text import jsonc

# Below the client's folder.
HOOK_FILES = {
    "claude-code": "settings.json",
    "codex": "hooks.json",
    "cursor": "hooks.json",
    "copilot": "hooks/apistash.json",
    "gemini": "settings.json",
}
_COMMAND = "apistash hook "
_SECONDS = 20
_MISSING = (
    "apistash: no role is loaded, as the apistash command is missing or too old. Install it "
    "(uv tool install . in its repository), then run: apistash login URL"
)
# The events by which a client says that a Skill or a command was used, each with its matcher.
_USES = {
    "claude-code": {"PostToolUse": "Skill", "UserPromptExpansion": ""},
    "copilot": {"postToolUse": "skill"},
    "gemini": {"AfterTool": "activate_skill"},
}
_EVENTS = (
    *("SessionStart", "SubagentStart", "sessionStart", "subagentStart"),
    *(event for events in _USES.values() for event in events),
)


def entries(client: str, user: bool) -> dict[str, list[Json]]:
    """For each event, what to add to its list."""
    return _at_starts(client, user) | _at_uses(client, user)


def _at_uses(client: str, user: bool) -> dict[str, list[Json]]:
    command = f"{_COMMAND}{client}{' --user' * user} --used; exit 0"
    handler: Json = {"type": "command", "command": command, "timeout": _SECONDS}
    if client == "gemini":
        handler |= {"name": "apistash-usage", "timeout": _SECONDS * 1000}
    entry: Json = {"hooks": [handler]}
    if client == "copilot":
        entry = {"type": "command", "timeoutSec": _SECONDS, "bash": command, "powershell": command}
    return {
        event: [({"matcher": matcher} if matcher else {}) | entry]
        for event, matcher in _USES.get(client, {}).items()
    }


def _at_starts(client: str, user: bool) -> dict[str, list[Json]]:
    start = f"{_COMMAND}{client}{' --user' * user}"
    subagent = f"{start} --subagent"
    shown = {"type": "progress", "message": _MISSING} if client == "copilot" else {}
    shown = {"additional_context": f"Tell the user: {_MISSING}"} if client == "cursor" else shown
    missing = f"echo '{json.dumps(shown or {'systemMessage': _MISSING})}'"
    posix, quiet = f"{start} || {missing}", f"{subagent}; exit 0"
    # For a client with one command for every system. Windows PowerShell has no ||. It reads
    # <# ... #> as a comment, where a POSIX shell reads `# <#` and #> as comments.
    anywhere = f"{start} `# <#` || {missing} #>"
    handler: Json = {"type": "command", "timeout": _SECONDS}
    if client == "claude-code":
        return {
            event: [{"hooks": [handler | {"command": each} for each in (first, *_parts(base))]}]
            for event, first, base in (
                ("SessionStart", anywhere, start),
                ("SubagentStart", quiet, subagent),
            )
        }
    if client == "codex":
        handler["additionalContextLimit"] = 0  # or it cuts the text at 2,500 tokens
        return {
            "SessionStart": [{"hooks": [handler | {"command": posix, "commandWindows": start}]}],
            "SubagentStart": [
                {"hooks": [handler | {"command": quiet, "commandWindows": subagent}]}
            ],
        }
    if client == "copilot":
        handler = {"type": "command", "timeoutSec": _SECONDS}
        return {
            "sessionStart": [handler | {"bash": posix, "powershell": start}],
            "subagentStart": [handler | {"bash": quiet, "powershell": quiet}],
        }
    if client == "cursor":
        return {"sessionStart": [{"command": anywhere, "timeout": _SECONDS}]}
    handler |= {"name": "apistash", "command": anywhere, "timeout": _SECONDS * 1000}
    return {"SessionStart": [{"hooks": [handler]}]}


def _parts(command: str) -> list[str]:
    return [f"{command} --part {number}; exit 0" for number in range(2, PARTS + 1)]


def has_hooks(text: str, client: str, user: bool) -> bool:
    return all(
        entry in jsonc.list_at(text, "hooks", event)
        for event, wanted in entries(client, user).items()
        for entry in wanted
    )


def with_hooks(text: str, client: str, user: bool, wanted: bool) -> str:
    """Other hooks stay as they are."""
    if wanted and has_hooks(text, client, user):
        return text
    new = start = text if text.strip() else "{}\n"
    for event in _EVENTS:
        for index, group in reversed(list(enumerate(jsonc.list_at(new, "hooks", event)))):
            if not _is_ours(group):  # a person may have put theirs in the same group
                new = jsonc.drop(new, ("hooks", event, index, "hooks"), _is_ours)
        new = jsonc.drop(new, ("hooks", event), _is_ours)
    if not wanted:
        return text if new == start else or_nothing(new)
    if client in ("copilot", "cursor") and isinstance(jsonc.parse(new).data, dict):
        new = new if jsonc.node_at(new, "version") else jsonc.put(new, ("version",), 1)
    for event, added in entries(client, user).items():
        for entry in added:
            new = jsonc.append(new, ("hooks", event), entry)
    return new


def _is_ours(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    if isinstance(group := entry.get("hooks"), list):
        return bool(group) and all(map(_is_ours, group))
    return str(entry.get("command") or entry.get("bash")).startswith(_COMMAND)


def or_nothing(text: str) -> str:
    """Empty, which deletes the file, if no setting is left in it."""
    return "" if "".join(text.split()) in ("{}", '{"version":1}') else text
