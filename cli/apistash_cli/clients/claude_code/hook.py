"""Claude Code's hooks."""

import json
import os
from pathlib import Path

from apistash import Json
from apistash_cli.clients.claude_code.foreign import is_foreign
from apistash_cli.clients.hook import Answer, Entry, Event, Hook, usual_reply


class ClaudeCode(Hook):
    entries = (
        Entry("SessionStart"),
        # A rule file would hold a long role too, but every subagent would then be given it.
        *(
            Entry("SessionStart", f"--part {n}", skip_if=f"~/.cache/apistash/parts/skip-{n}")
            for n in range(2, 6)
        ),
        Entry("SubagentStart", "--subagent"),
        Entry("PostToolUse", "--used", "Skill"),
        Entry("UserPromptExpansion", "--used"),
    )
    # It turns a text of over 10,000 characters into a preview.
    room = 9_900
    reloads = ("rules", "skills", "prompts")
    subagents_load_rules = keeps_subagents = borrows_subagents = borrows_plugins = True
    skill_tool = ("Skill", "skill")

    def is_foreign(self, event: bytes) -> bool:
        return is_foreign(event)

    def read(self, raw: Json) -> Event:
        event = super().read(raw)
        # Its `cwd` follows the model's `cd`.
        return event._replace(folder=Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.folder))

    def at_start(self, event: Event, answer: Answer) -> str:
        reply = usual_reply("SessionStart", answer)
        if answer.context:
            reply["hookSpecificOutput"]["reloadSkills"] = True
        return json.dumps(reply)


HOOK = ClaudeCode()
