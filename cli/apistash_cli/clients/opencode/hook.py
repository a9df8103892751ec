"""What OpenCode's plugin is answered. The plugin stands in for hooks, which OpenCode lacks."""

import json
import re
from pathlib import Path

from apistash import Json
from apistash_cli.clients.hook import Answer, Entry, Event, Hook, shown
from apistash_cli.text import front_matter

# By a file's folder, its section in OpenCode's settings and the field that holds its text.
_SECTIONS = {"agents": ("agent", "prompt"), "commands": ("command", "template")}
_LINE = re.compile(r'(?m)^( *)("(?:[^"\\\n]|\\.)*"|[^:\n]+): ?(.*)$')


class OpenCode(Hook):
    entries = (Entry("config"),)
    # It reads agents and commands before a plugin runs, so the answer holds the changed ones.
    reloads = ("agents", "skills", "prompts")
    asks_once = True
    skill_tool = ("skill", "name")

    def at_start(self, event: Event, answer: Answer) -> str:
        config: dict[str, Json] = {}
        for file in answer.rewritten:
            if file.parent.name in _SECTIONS:
                section, text_field = _SECTIONS[file.parent.name]
                config.setdefault(section, {})[file.stem] = _settings(file, text_field)
        # It looks for skills only in the folders that were there before the plugin ran.
        if folders := {str(it.parent) for it in answer.rewritten if it.parent.name == "skills"}:
            config["skills"] = {"paths": sorted(folders)}
        if answer.manual_skills:
            config["permission"] = {"skill": dict.fromkeys(answer.manual_skills, "deny")}
        texts = {"context": answer.context, "subagent_context": answer.for_subagents}
        return json.dumps(texts | {"notices": shown(answer.notices), "config": config})

    def at_subagent(self, event: Event, answer: Answer) -> str:
        return json.dumps({"context": answer.context, "notices": shown(answer.notices)})


def _settings(file: Path, text_field: str) -> Json:
    """Reads back a file that a sync wrote, whose front matter has only mappings and scalars."""
    head, body = front_matter.block_of(file.read_text("utf-8"))
    levels: list[Json] = [{}]
    for indent, name, value in _LINE.findall(head):
        del levels[len(indent) // 2 + 1 :]
        levels[-1][str(_value(name))] = parsed = _value(value) if value else {}
        if isinstance(parsed, dict):
            levels.append(parsed)
    return levels[0] | {text_field: body.strip()}


def _value(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


HOOK = OpenCode()
