"""What the first release made of a rule, a skill or a command.

These files are now read more exactly. An item that still holds this older reading of its file has
not changed, so `import` and `apply` make no version of it.
"""

import re
from pathlib import Path

from apistash.models.definitions.agent import MAX_AGENT_BYTES, MAX_COMPONENTS
from apistash.models.definitions.base import Json
from apistash.models.definitions.prompt import Prompt
from apistash_cli.files.read import front_matter, skill_references
from apistash_cli.files.read.agents import agent_from
from apistash_cli.files.read.location import Location, is_skill
from apistash_cli.files.read.prompts import input_markers, with_arguments
from apistash_cli.files.read.source import MAX_FILE_BYTES, UNREADABLE, Source
from apistash_cli.system.disk import read_text
from apistash_cli.text.globs import EVERY_FILE
from apistash_cli.text.names import name_for


def reading(file: Path, split: bool) -> Source | None:
    """None if that release could not read the file."""
    try:
        return _read(file, split)
    except UNREADABLE:
        return None


def _read(file: Path, split: bool) -> Source | None:
    fields, body = front_matter.read(read_text(file, MAX_FILE_BYTES))
    stem, references = Location(file).stem, []
    kinds = [each for each in file.absolute().parent.parts[-3:] if each in ("agents", "commands")]
    if is_skill(file):
        stem = file.parent.resolve().name
        kept = [
            f
            for f in skill_references.companions(file)
            if not skill_references.why_no_reference(f, file.parent)
        ]
        if len(kept) > MAX_COMPONENTS or sum(f.stat().st_size for f in kept) > 2 * MAX_AGENT_BYTES:
            return None
        references = [skill_references.reference(each, file.parent, body) for each in kept]
    elif file.name.lower().endswith(".prompt.md") or kinds[-1:] == ["commands"]:
        return Source(file, name_for(fields.get("name") or stem, "prompt"), _prompt(fields, body))
    return agent_from(file, stem, fields, body, split, references, globs=_globs(fields))


def _prompt(fields: Json, body: str) -> Prompt:
    markers = input_markers(body)
    if "$ARGUMENTS" in body or "argument-hint" in fields:
        hint = fields.get("argument-hint") or ""
        words = f"[{', '.join(map(str, hint))}]" if isinstance(hint, list) else str(hint)
        markers["arguments"] = ("$ARGUMENTS = ", words)
    description = fields.get("description", "").strip()
    return Prompt.parse({"description": description} | with_arguments(body, markers))


def _globs(fields: Json) -> list[str]:
    given = fields.get("applyTo") or fields.get("globs") or fields.get("paths") or []
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    found = re.findall(r"(?:\{[^{}]*\}|[^,\n])+", text)
    globs = [glob for each in found if (glob := each.strip().removeprefix("- ").strip("\"' "))]
    if fields.get("alwaysApply") is True or EVERY_FILE & set(globs) or not globs:
        return []
    return [" or ".join(globs)]  # as one, since it gave an exclusion no words of its own
