"""Gemini CLI's headless mode."""

from apistash import Json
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


class Gemini(Headless):
    program = "gemini"

    def launch(self, task: Task) -> Launch:
        tools = ["activate_skill", *(f"run_shell_command({each})" for each in task.may_run)]
        arguments = [
            *("--output-format=stream-json", "--skip-trust", "--approval-mode=auto_edit"),
            # An empty list would allow every server.
            *("--allowed-mcp-server-names=none", "--extensions=none"),
            *(f"--allowed-tools={each}" for each in tools),
            *option("--model", task.model),
        ]
        return Launch(arguments)

    def read(self, events: list[Json], task: Task) -> Transcript:
        calls = [Call(it["tool_name"], it["parameters"]) for it in of_type(events, "tool_use")]
        if (result := last(events, "result")).get("status") != "success":
            cause = result.get("error") or last(events, "error")
            return Transcript("", calls, error=cause.get("message", "it ended with no result"))
        answer = ""
        for each in events:
            if each["type"] == "tool_use":
                answer = ""
            elif each["type"] == "message" and each["role"] == "assistant":
                answer += each["content"]
        model = last(events, "init").get("model", "")
        return Transcript(answer, calls, result["stats"]["total_tokens"], model)


HEADLESS = Gemini()
