"""Claude Code's print mode."""

import json
import re
from pathlib import Path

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
from apistash_cli.clients.settings import list_in, table_in

# Of the person's own settings, a run takes those that reach a model, and those that forbid.
_KEPT = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "effortLevel"),
)
# With its memory on, one run could leave notes for the next.
_SWITCHES = {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "ENABLE_CLAUDEAI_MCP_SERVERS": "false"}
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeCode(Headless):
    program = "claude"
    # With only the project as a source of settings, it loads nothing from the person's folder.
    hides = ("rules", "skills", "plugins")

    def launch(self, task: Task) -> Launch:
        path = formats.of("claude-code").home() / "settings.json"
        own, file = table_in(path), task.aside / "settings.json"
        settings = {name: own[name] for name in _KEPT if name in own}
        settings["permissions"] = _permissions(path, task)
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
            *("--permission-mode=acceptEdits", "--setting-sources=project", f"--settings={file}"),
            # The second would leave out a plugin's servers too.
            f"--plugin-dir={task.plugin.folder}" if task.plugin else "--strict-mcp-config",
            *option("--model", task.model),
        ]
        variables = {name: str(value) for name, value in table_in(path, "env").items()}
        return Launch(arguments, variables | _SWITCHES, {file: json.dumps(settings)})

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


def _permissions(own: Path, task: Task) -> dict[str, list[str]]:
    rules = {kind: list_in(own, "permissions", kind) for kind in ("deny", "ask")}
    allowed = ["Skill", *(f"Bash({each} *)" for each in task.may_run)]
    if plugin := task.plugin:
        rules = {kind: [*each, *plugin.rules.get(kind, ())] for kind, each in rules.items()}
        names = (f"mcp__plugin_{plugin.name}_{server}" for server in plugin.servers)
        allowed += (re.sub(r"[^\w-]", "_", name) for name in names)
    return rules | {"allow": allowed}


HEADLESS = ClaudeCode()
