"""Each client's rule files, as Rules."""

from apistash import Json
from apistash.models.definitions.rule import Rule
from apistash_cli.clients.translate.rules import BY_DESCRIPTION, ON_REQUEST
from apistash_cli.files.read import scope
from apistash_cli.files.read.includes import with_imports
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.source import Source
from apistash_cli.system.failure import Failure
from apistash_cli.text import globs
from apistash_cli.text.names import name_for
from apistash_cli.text.sections import title_of, trimmed, without_comments

_UNDERSTOOD = {"name", "description", "alwaysApply", "load_when", "agents", *scope.KEYS}


def rule_from(at: Location, fields: Json, body: str) -> Source:
    hides = bool(at.client and at.client.hides_comments)
    shown = without_comments(body) if hides else body
    if not shown.strip():
        raise Failure("the body is empty: there are no instructions")
    name = name_for(str(fields.get("name", "")).strip() or _name_from_path(at), "rule")
    whole, warnings, included = with_imports(shown, at.file, at.project)
    text = without_comments(whole) if hides and included else whole
    description = str(fields.get("description", "")).strip()
    rule: Json = {"description": description, "instructions": trimmed(text)}
    rule |= _scope(at, fields, name, description or title_of(text[:2000]))
    if agents := fields.get("agents"):
        rule["agents"] = agents if isinstance(agents, list) else [agents]
    others = {key: value for key, value in fields.items() if key not in _UNDERSTOOD}
    if at.client and at.client.rule_file:
        rule["front_matter"] = others
    elif others:
        warnings.append(f"a Rule has no place for {', '.join(others)}, so that is left out")
    source = Source(at.file, name, Rule.parse(rule), warnings=warnings, included=included)
    if (shown, text) != (body, whole):
        source = source.reread_as("the comments that its client hides are now left out")
    return (
        source.reread_as("its other settings are now kept") if rule.get("front_matter") else source
    )


def files_in_scope(at: Location, fields: Json) -> list[str]:
    """The rule's globs, or else all of the folder that it is kept for."""
    whole = [globs.within(at.scope, "**")] if at.scope else []
    return scope.globs_of(fields, at.scope) or whole


def _scope(at: Location, fields: Json, name: str, topic: str) -> Json:
    """The Rule's `globs` and `load_when`, so that it applies when its client would apply it."""
    condition = str(fields.get("load_when") or "")
    has_globs = bool(scope.globs_of(fields))
    if has_globs and condition:
        return {"globs": files_in_scope(at, fields), "load_when": condition}
    applies_unasked = has_globs or scope.always_applies(fields) or not at.needs_a_reason_to_apply
    if applies_unasked and not condition:
        return {"globs": files_in_scope(at, fields)}
    # With a description the client lets the model choose. Without one, only a person can.
    if not condition and fields.get("description", "").strip():
        condition = f"{BY_DESCRIPTION}{' '.join(topic.split())}"[:1800]
    elif not condition:
        condition = f"{ON_REQUEST}{name}'" + (f" ({topic})" if topic else "")
    # Not as a glob, since a Rule that has both applies on either.
    return {"load_when": f"Only for work in {at.scope}/. {condition}" if at.scope else condition}


def _name_from_path(at: Location) -> str:
    if at.stem == "RULE":  # Cursor's form with a folder for each rule
        return at.folders[-1]
    if at.is_folder_instructions:
        return f"{at.scope} {at.stem}".lower()
    return at.stem
