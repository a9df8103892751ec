"""`codex exec`. Its sandbox confines every command, so a task needs no list of those allowed."""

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
from apistash_cli.clients.settings import list_in, table_in, value_in
from apistash_cli.text.toml import inline

_SETTINGS = (
    # What would need more than the sandbox gives is refused, and no reviewing model allows it.
    'approvals_reviewer="user"',
    "sandbox_workspace_write.writable_roots=[]",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    *(f"features.{name}=false" for name in ("apps", "plugins", "memories")),
)
_NO_CALLS = ("agent_message", "reasoning", "error")


class Codex(Headless):
    program = "codex"
    hides = ("skills",)

    def launch(self, task: Task) -> Launch:
        config, settings = formats.of("codex").home() / "config.toml", list(_SETTINGS)
        # For this run alone. Otherwise it would load none of the project's subagents.
        settings.append(f"projects={inline({str(task.project): {'trust_level': 'trusted'}})}")
        if servers := table_in(config, "mcp_servers"):
            settings.append(f"mcp_servers={inline({n: {'enabled': False} for n in servers})}")
        if task.hidden:
            off = [{"path": str(each / "SKILL.md"), "enabled": False} for each in task.hidden]
            settings.append(f"skills.config={inline([*list_in(config, 'skills', 'config'), *off])}")
        arguments = [
            # A person's rules can let a command out of the sandbox.
            *("exec", "--json", "--ephemeral", "--sandbox=workspace-write", "--ignore-rules"),
            *(f"--config={each}" for each in settings),
            *option("--model", task.model),
        ]
        return Launch([*arguments, "-"])

    def read(self, events: list[Json], task: Task) -> Transcript:
        items = [each["item"] for each in of_type(events, "item.completed")]
        calls = [_call(each) for each in items if each["type"] not in _NO_CALLS]
        if not (turn := last(events, "turn.completed")):
            cause = last(events, "turn.failed").get("error") or last(events, "error")
            return Transcript("", calls, error=cause.get("message", "it ended with no result"))
        return Transcript(
            last(items, "agent_message").get("text", ""),
            calls,
            turn["usage"]["input_tokens"] + turn["usage"]["output_tokens"],
            task.model or value_in(formats.of("codex").home() / "config.toml", "model") or "",
        )


def _call(item: Json) -> Call:
    given: Json = {name: item[name] for name in ("command", "changes", "query") if name in item}
    return Call(item.get("tool") or item["type"], given or item.get("arguments") or {})


HEADLESS = Codex()
