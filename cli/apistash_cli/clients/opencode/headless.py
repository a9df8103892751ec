"""`opencode run`. It allows every tool unless it is told otherwise, so a task tells it."""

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

_CONFIGS = ("config.json", "opencode.json", "opencode.jsonc")


class OpenCode(Headless):
    program = "opencode"
    settings_files = ("opencode.json", "opencode.jsonc")

    def launch(self, task: Task) -> Launch:
        home = formats.of("opencode").home()
        servers = (name for file in _CONFIGS for name in table_in(home / file, "mcp"))
        config = {"mcp": {name: {"enabled": False} for name in servers}, "snapshot": False}
        commands = {"*": "deny"} | {f"{each} *": "allow" for each in task.may_run}
        permissions = {"bash": commands, "external_directory": "deny", "webfetch": "deny"}
        variables = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config | {"share": "disabled"}),
            "OPENCODE_PERMISSION": json.dumps(permissions),
        }
        # With no title, it would ask a model for one.
        arguments = ["run", "--format=json", "--title=apistash", *option("--model", task.model)]
        return Launch(arguments, variables)

    def read(self, events: list[Json], task: Task) -> Transcript:
        parts = (each["part"] for each in of_type(events, "tool_use"))
        calls = [Call(each["tool"], each["state"].get("input", {})) for each in parts]
        steps = [each["part"]["tokens"] for each in of_type(events, "step_finish")]
        if (failed := last(events, "error")) or not steps:
            cause = failed.get("error", {}).get("data", {})
            return Transcript("", calls, error=cause.get("message", "it ended with no result"))
        tokens = sum(
            each["input"] + each["output"] + each["reasoning"] + sum(each["cache"].values())
            for each in steps
        )
        answer = last(events, "text").get("part", {}).get("text", "")
        return Transcript(answer, calls, tokens, task.model)


HEADLESS = OpenCode()
