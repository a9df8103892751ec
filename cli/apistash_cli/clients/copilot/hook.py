"""The hooks of Copilot CLI and of VS Code, which read the same settings."""

import json
from pathlib import Path

from apistash_cli.clients.hook import Answer, Entry, Event, Hook, shown, usual_reply


class Copilot(Hook):
    entries = (
        Entry("sessionStart"),
        Entry("subagentStart", "--subagent"),
        Entry("postToolUse", "--used", "skill"),
    )
    skill_tool = ("skill", "skill")

    def folders_read(self, event: Event, upward: list[Path]) -> list[Path]:
        """The CLI reads no rule files between the two ends, and VS Code only the open folder's."""
        reads_top = (upward[-1] / ".git").exists() and not _is_from_vs_code(event)
        return list(dict.fromkeys([upward[0], upward[-1]])) if reads_top else upward[:1]

    def loads_rules(self, subagent: Event) -> bool:
        return subagent.agent == "general-purpose" or _is_from_vs_code(subagent)

    def at_start(self, event: Event, answer: Answer) -> str:
        return _printed("SessionStart", event, answer)

    def at_subagent(self, event: Event, answer: Answer) -> str:
        return _printed("SubagentStart", event, answer)


def _printed(event_name: str, event: Event, answer: Answer) -> str:
    reply = usual_reply(event_name, answer)
    if answer.context:
        reply["additionalContext"] = answer.context
    if _is_from_vs_code(event):  # it parses all of the output as one value
        return json.dumps(reply)
    # The CLI shows these lines, and no `systemMessage`.
    lines = [{"type": "progress", "message": f"apistash: {it}"} for it in shown(answer.notices)]
    return "\n".join(map(json.dumps, [*lines, reply]))


def _is_from_vs_code(event: Event) -> bool:
    return not event.raw.keys().isdisjoint(("hook_event_name", "hookEventName"))


HOOK = Copilot()
