"""Finds what in a definition can run code on a laptop, or widen a client's permissions.

A version that no person saved or approved is synced without these parts. Settings and a Skill's
files are judged by lists of what is harmless, so that whatever a client adds later is withheld too.
"""

import json
import re
from typing import Any

from apistash import Json

SKILL_FILE = "SKILL.md"
_LONGEST_VALUE = 2_000

_HARMLESS_SETTINGS = frozenset(
    {
        *("name", "description", "when_to_use", "argument-hint", "arguments", "color"),
        *("license", "compatibility", "metadata", "version", "author", "tags", "category"),
        *("model", "effort", "model_reasoning_effort", "temperature", "maxTurns", "max_turns"),
        *("tools", "disallowedTools", "disable-model-invocation", "user-invocable", "paths"),
        *("disallowed-tools", "excludeAgent", "agents", "steps", "timeout_mins", "display_name"),
    }
)
_NARROWING = {
    "sandbox_mode": "read-only",
    "web_search": "disabled",
    "permissionMode": "plan",
    "readonly": True,
    "infer": False,
    "mode": "subagent",
}

_DOCUMENT = re.compile(r"(?i)(?!.*/\.|\.).*\.(?:md|txt|rst|csv|tsv|pdf|png|jpe?g|gif|webp)")
# Clients load these by themselves from any folder, with their imports and settings.
_SELF_LOADING = re.compile(r"(?i)(?:.*/)?(?:skill|claude|agents|gemini)(?:\.\w+)?\.md")

# An argument can be empty, and what stands on its two sides then touches.
_ARGUMENT = r"(?:\$\{?\w{1,64}\}?(?:\[\d{1,4}\])?|\{\{[\w.-]{1,64}\}\})"
_IN_TEXT = re.compile(
    rf"(?P<command>(?:`{_ARGUMENT}{{0,8}}){{3}}!(?s:.*?)(?:```|\Z)"  # Claude Code's block
    rf"|(?<!`)!{_ARGUMENT}{{0,8}}`[^`]*`?"  # Claude Code's line
    rf"|!{_ARGUMENT}{{0,8}}\{{[^}}]*\}}*)"  # Gemini CLI
    rf"|(?P<chain>{_ARGUMENT}{{9}})"  # too long for the patterns above to see across
    r"|(?<=`)(?P<span>@[\w./-]{1,200})(?=`)"  # a name in a code span, which no client imports
    rf"|(?P<before>{_ARGUMENT}|(?<![A-Za-z0-9])|(?=@[{{$]))@(?P<path>[^\s@!`]+)"
)


def runnable(definition: Json, skill_text: str = "") -> list[str]:
    """Names each such part of a definition of any type, for a person to review.

    `definition` is its `as_json()`. For a Skill, pass the text of its SKILL.md too.
    """
    found = [f"the setting {name}" for name in _risky_settings(definition)]
    found += (f"the file {f['path']}" for f in definition.get("files", ()) if is_script(f))
    for text in _strings([_texts(definition), body_of(skill_text)]):
        for match in _IN_TEXT.finditer(text):
            if not match["span"]:
                kind = "import" if match["path"] else "command"
                found.append(f"the {kind} {' '.join(match[0].split())[:200]}")
    return list(dict.fromkeys(found))


def with_values(parts: list[str], definition: Json) -> list[str]:
    """The parts, with each setting's value, for a person who does not have the text before them."""
    settings = definition.get("front_matter", {})
    values = {f"the setting {name}": _shown(value) for name, value in settings.items()}
    return [f"{part}: {values[part]}" if part in values else part for part in parts]


def _shown(value: Any) -> str:
    more = len(text := json.dumps(value)) - _LONGEST_VALUE
    return f"{text[:_LONGEST_VALUE]}... and {more:,} more characters" if more > 0 else text


def disarmed(definition: Json) -> Json:
    """The definition without its runnable parts.

    A Skill loses its SKILL.md, which must be rebuilt from `front_matter` and a disarmed body.
    """
    safe: Json = definition | _disarm_all(_texts(definition))
    if "front_matter" in definition:
        risky = _risky_settings(definition)
        kept = definition["front_matter"].items()
        safe["front_matter"] = {name: value for name, value in kept if name not in risky}
    if "files" in definition:
        files = definition["files"]
        safe["files"] = [f for f in files if f["path"] != SKILL_FILE and not is_script(f)]
    return safe


def disarmed_text(text: str) -> str:
    return _IN_TEXT.sub(_replacement, text)


def body_of(skill_text: str) -> str:
    """The text of a SKILL.md below its front matter."""
    return re.sub(r"(?s)\A\ufeff?\s*---[ \t]*\r?\n.*?\n---[ \t]*(?:\r?\n|\Z)", "", skill_text)


def _replacement(match: re.Match[str]) -> str:
    if match["span"]:
        return match[0]
    if not match["path"]:
        return "[a command was withheld until a person approves it]"
    return f"{match['before']}(at){match['path']}"


def _risky_settings(definition: Json) -> list[str]:
    return [
        name
        for name, value in definition.get("front_matter", {}).items()
        if name not in _HARMLESS_SETTINGS and not _narrows(name, value)
    ]


def _narrows(name: str, value: Any) -> bool:
    """Whether a setting only restricts an agent. Withholding it would let the agent do more."""
    if name == "permission":  # OpenCode's, in which even "ask" can override a person's "deny"
        return set(_strings(value)) == {"deny"}
    return (name, value) in _NARROWING.items()


def is_script(file: Json) -> bool:
    path = file["path"]
    if path == SKILL_FILE:
        return False
    inert = _DOCUMENT.fullmatch(path) and not _SELF_LOADING.fullmatch(path)
    return bool(file.get("executable") or not inert)


def _texts(definition: Json) -> Json:
    """The fields whose text a client may expand."""
    names = ("identity", "components", "instructions", "template", "arguments", "load_when")
    return {name: definition[name] for name in names if name in definition}


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in _strings(each)]
    return [value] if isinstance(value, str) else []


def _disarm_all(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _disarm_all(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_disarm_all(each) for each in value]
    return disarmed_text(value) if isinstance(value, str) else value
