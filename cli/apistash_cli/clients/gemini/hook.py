"""Gemini CLI's hooks."""

import json
from collections.abc import Mapping
from pathlib import Path

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.hook import Answer, Entry, Event, Hook, first_text, usual_reply
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.system.state import read_json


class Gemini(Hook):
    entries = (
        Entry("SessionStart"),
        # It has no event for a subagent's start, but lets a hook add to the subagent's task.
        Entry("BeforeTool", "--subagent", "invoke_agent"),
        Entry("AfterTool", "--used", "activate_skill"),
    )
    asks_consent = True
    preface = "Below, &lt; and &gt; stand for angle brackets."
    # It reads no file that git ignores, unless a list that its settings name says otherwise.
    own_files = {f"{LIBRARY}/readable": f"!/.gemini/{LIBRARY}/**\n!/.gemini/skills/**\n"}
    skill_tool = ("activate_skill", "name")

    def read(self, raw: Json) -> Event:
        return super().read(raw)._replace(agent=first_text(_call(raw), "agent_name"))

    def folders_read(self, event: Event, upward: list[Path]) -> list[Path]:
        return upward[:1]

    def awaiting_consent(self, folder: Path, digests: Mapping[str, str]) -> set[str]:
        """It asks before it loads a project's subagent that is new or has changed."""
        home = formats.of("gemini").home()
        if folder == home.resolve():
            return set()
        accepted = read_json(home / "acknowledgments/agents.json").get(str(folder.parent), {})
        return {name for name, it in digests.items() if not str(accepted.get(name)).startswith(it)}

    def at_subagent(self, event: Event, answer: Answer) -> str:
        reply, call = usual_reply("BeforeTool", answer._replace(context="")), _call(event.raw)
        if answer.context and (task := first_text(call, "prompt")):
            changed = call | {"prompt": f"{answer.context}\n\n# Your task\n\n{task}"}
            reply["hookSpecificOutput"] = {"hookEventName": "BeforeTool", "tool_input": changed}
        return json.dumps(reply)


def _call(raw: Json) -> Json:
    return given if isinstance(given := raw.get("tool_input"), dict) else {}


HOOK = Gemini()
