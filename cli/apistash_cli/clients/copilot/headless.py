"""Copilot CLI's prompt mode."""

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


class Copilot(Headless):
    program = "copilot"

    def launch(self, task: Task) -> Launch:
        servers = table_in(formats.of("copilot").home() / "mcp-config.json", "mcpServers")
        tools = ["write", *(f"shell({each}:*)" for each in task.may_run)]
        tools += task.plugin.servers if task.plugin else ()
        arguments = [
            *("--output-format=json", "--no-ask-user", "--no-auto-update", "--no-remote-export"),
            "--disable-builtin-mcps",
            *(f"--disable-mcp-server={each}" for each in servers),
            *(f"--allow-tool={each}" for each in tools),
            f"--usage-output-file={task.aside / 'usage.json'}",
            f"--log-dir={task.aside}",
            *option("--plugin-dir", task.plugin.folder if task.plugin else ""),
            *option("--model", task.model),
        ]
        return Launch(arguments, {"COPILOT_ALLOW_ALL": "false"})

    def read(self, events: list[Json], task: Task) -> Transcript:
        started = (each["data"] for each in of_type(events, "tool.execution_start"))
        calls = [Call(each["toolName"], each.get("arguments", {})) for each in started]
        message = last(events, "assistant.message").get("data")
        if not message or last(events, "result").get("exitCode") != 0:
            cause = last(events, "session.error").get("data", {})
            return Transcript("", calls, error=cause.get("message", "it ended with no result"))
        used = [it["usage"] for it in table_in(task.aside / "usage.json", "modelMetrics").values()]
        tokens = sum(each["inputTokens"] + each["outputTokens"] for each in used)
        return Transcript(message["content"], calls, tokens, message.get("model", ""))


HEADLESS = Copilot()
