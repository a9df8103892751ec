"""Claude Code's print mode."""

import json

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.headless import (
    Call,
    Headless,
    Launch,
    Task,
    Transcript,
    last,
    of_type,
    option,
)
from apistash_cli.clients.settings import table_in

# Of the person's own settings, a run takes those that reach a model, and those that forbid.
_KEPT = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "effortLevel"),
)
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeCode(Headless):
    program = "claude"
    # With only the project as a source of settings, it loads nothing from the person's folder.
    hides = ("rules", "skills", "plugins")

    def launch(self, task: Task) -> Launch:
        path = formats.of("claude-code").home() / "settings.json"
        own, limits = table_in(path), table_in(path, "permissions")
        permissions: Json = {name: limits[name] for name in ("deny", "ask") if name in limits}
        permissions["allow"] = ["Skill", *(f"Bash({each} *)" for each in task.may_run)]
        settings = {name: own[name] for name in _KEPT if name in own} | {"permissions": permissions}
        file = task.aside / "settings.json"
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
            *("--permission-mode=acceptEdits", "--setting-sources=project", "--strict-mcp-config"),
            f"--settings={file}",
            *option("--model", task.model),
        ]
        variables = {name: str(value) for name, value in table_in(path, "env").items()}
        # Or one run could leave notes for the next.
        variables["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] = "1"
        return Launch(arguments, variables, {file: json.dumps(settings)})

    def read(self, events: list[Json], task: Task) -> Transcript:
        blocks = (b for each in of_type(events, "assistant") for b in each["message"]["content"])
        calls = [Call(each["name"], each["input"]) for each in blocks if each["type"] == "tool_use"]
        if not (result := last(events, "result")):
            return Transcript("", calls, error="it ended with no result")
        answer, used = result.get("result", ""), result.get("modelUsage", {}).values()
        return Transcript(
            answer,
            calls,
            sum(each.get(name, 0) for each in used for name in _TOKENS),
            next((each["model"] for each in of_type(events, "system") if "model" in each), ""),
            (answer or result["subtype"]) if result["is_error"] else "",
        )


HEADLESS = ClaudeCode()
