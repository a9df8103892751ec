"""The rule files of Cursor, Copilot and Claude Code, as Rules."""

from apistash.models.definitions.base import Json
from apistash.models.definitions.rule import Rule
from apistash_cli.files.read import scope
from apistash_cli.files.read.includes import with_imports
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.source import Source
from apistash_cli.system.failure import Failure
from apistash_cli.text import globs
from apistash_cli.text.names import name_for
from apistash_cli.text.sections import title_of, trimmed

_UNDERSTOOD = {"name", "description", "alwaysApply", "load_when", "agents", *scope.KEYS}


def rule_from(at: Location, fields: Json, body: str) -> Source:
    if not body.strip():
        raise Failure("the body is empty: there are no instructions")
    name = name_for(str(fields.get("name", "")).strip() or _name_from_path(at), "rule")
    text, warnings, included = with_imports(body, at.file, at.project)
    description = str(fields.get("description", "")).strip()
    rule: Json = {"description": description, "instructions": trimmed(text)}
    rule |= _scope(at, fields, name, description or title_of(text[:2000]))
    if agents := fields.get("agents"):
        rule["agents"] = agents if isinstance(agents, list) else [agents]
    if unknown := [key for key in fields if key not in _UNDERSTOOD]:
        warnings.append(f"a Rule has no place for {', '.join(unknown)}, so that is left out")
    return Source(at.file, name, Rule.parse(rule), warnings=warnings, included=included)


def files_in_scope(at: Location, fields: Json) -> list[str]:
    """The rule's globs, or else all of the folder that it is kept for."""
    whole = [globs.within(at.scope, "**")] if at.scope else []
    return scope.globs_of(fields, at.scope) or whole


def _scope(at: Location, fields: Json, name: str, topic: str) -> Json:
    condition = str(fields.get("load_when") or "")
    if scope.globs_of(fields):
        return {"globs": files_in_scope(at, fields)} | (
            {"load_when": condition} if condition else {}
        )
    if not condition and (scope.always_applies(fields) or not at.needs_a_reason_to_apply):
        return {"globs": files_in_scope(at, fields)}
    # With a description the client lets the model choose. Without one, only a person can.
    if not condition and fields.get("description", "").strip():
        condition = f"The task fits this description: {' '.join(topic.split())}"[:1800]
    elif not condition:
        condition = f"The user asks for the rule '{name}'" + (f" ({topic})" if topic else "")
    # Not as a glob, since a Rule that has both applies on either.
    return {"load_when": f"Only for work in {at.scope}/. {condition}" if at.scope else condition}


def _name_from_path(at: Location) -> str:
    if at.stem == "RULE":  # Cursor's form with a folder for each rule
        return at.folders[-1]
    if at.is_folder_instructions or at.file.name == ".cursorrules":
        return f"{at.scope} {at.stem}".lower()
    return at.stem
