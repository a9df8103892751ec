"""Slash commands and `.prompt.md` files, as Prompts."""

import re
from pathlib import Path

from apistash.models.definitions.base import Json
from apistash.models.definitions.prompt import ARGUMENT, Prompt
from apistash_cli.files.read.source import Source
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import name_for
from apistash_cli.text.sections import trimmed

# By an argument's name: what stands before its value in the template, and its description.
Markers = dict[str, tuple[str, str]]

# Claude Code gives each argument of an MCP prompt one word, unless the words are in quotes.
QUOTE_IT = "Put several words in quotes."


def prompt_from(path: Path, stem: str, fields: Json, body: str) -> Source:
    """The text stays as typed. Last lines carry its arguments, and any free text."""
    if not body.strip():
        raise Failure("the body is empty: there is no template")
    name = name_for(fields.get("name") or stem, "prompt")
    hint = str(fields.get("argument-hint") or "")
    label = "$ARGUMENTS = " if hint or re.search(r"\$(ARGUMENTS|[0-9])", body) else ""
    markers = input_markers(body) | {"arguments": (label, f"{hint or 'Optional text.'} {QUOTE_IT}")}
    kept = {key: value for key, value in fields.items() if key not in ("name", "description")}
    prompt = {"description": fields.get("description", "").strip(), "front_matter": kept}
    return Source(path, name, Prompt.parse(prompt | with_arguments(body, markers)))


def input_markers(body: str) -> Markers:
    """Copilot's ${input:NAME} and ${input:NAME:description}."""
    inputs = re.finditer(rf"\$\{{input:({ARGUMENT})(?::([^{{}}]*))?\}}", body)
    return {found[1]: (f"${{input:{found[1]}}} = ", found[2] or "") for found in inputs}


def with_arguments(body: str, markers: Markers) -> Json:
    """A Prompt's `template` and `arguments`."""
    written = set(re.findall(rf"\{{\{{({ARGUMENT})\}}\}}", body))
    markers = {name: each for name, each in markers.items() if name not in written}
    values = "\n".join(f"{label}{{{{{name}}}}}" for name, (label, _) in markers.items())
    return {
        "template": trimmed(f"{trimmed(body)}\n\n{values}"),
        "arguments": [{"name": name, "description": hint} for name, (_, hint) in markers.items()],
    }
