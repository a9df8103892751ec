"""Makes an Agent of a file's fields and body."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from apistash import Json
from apistash.analysis.globs import EVERY_FILE
from apistash.models.definitions.agent import MAX_AGENT_BYTES, MAX_COMPONENTS, Agent
from apistash_cli.files.read import split as splitting
from apistash_cli.files.read.scope import globs_of
from apistash_cli.files.read.source import Source
from apistash_cli.system.failure import Failure
from apistash_cli.text.globs import in_words
from apistash_cli.text.names import key_for, name_for
from apistash_cli.text.sections import Section, at_most, cut, prose_of

KEYS_PER_CALL = 20
MAX_PARTS_JUDGED = 2000


def agent_from(
    path: Path,
    stem: str,
    fields: Json,
    body: str,
    split: bool,
    references: Sequence[Section] = (),
    globs: list[str] | None = None,
) -> Source:
    """Makes a component of each `##` section, and the identity of the text before them.

    `stem` is the name that the path suggests. `globs` replace any that the fields give.
    """
    if not body.strip():
        raise Failure("the body is empty: there are no instructions")
    if len(body.strip()) > MAX_AGENT_BYTES:
        raise Failure("over the limit of 2 MiB for an Agent in all")
    written = str(fields.get("name", "")).strip() or stem
    name = name_for(written)
    lead, *sections = cut(body, 2)
    description = str(fields.get("description", "")).strip()
    kept = {k: v for k, v in fields.items() if k != "description" and (k, v) != ("name", name)}
    identity = lead.text

    globs = globs_of(fields) if globs is None else globs
    if EVERY_FILE & set(globs) and not any(each.startswith("!") for each in globs):
        globs = []
    if globs:
        if lead.text and (prose_of(lead.text) or "\n" in lead.text or not sections):
            # The identity is always on, so text that the globs limit becomes a component.
            title = "Overview" if sections else written[:200]
            identity, sections = "", [replace(lead, title=title), *sections]
        condition = f"The task reads or changes a file that matches {in_words(globs)}"
        why = {"load_when": condition, "reason": "its file's own globs"}
        sections = [replace(each, **why) for each in at_most(sections, KEYS_PER_CALL)]  # type: ignore[arg-type]
    sections = at_most(sections, max(MAX_COMPONENTS - len(references), 1))

    def assembled(sections: Sequence[Section]) -> tuple[Agent, dict[str, str]]:
        components, reasons = [], dict[str, str]()
        for each in (*sections, *references):
            key = key_for(each.title, reasons)
            reasons[key] = each.reason
            when = {"load_when": each.load_when} if each.load_when else {}
            components.append({"key": key, "name": each.title, "instructions": each.text} | when)
        whole = {"description": description, "identity": identity or description}
        return Agent.parse(whole | {"components": components, "front_matter": kept}), reasons

    agent, reasons = assembled(sections)
    if split and not globs and body.count("###") <= MAX_PARTS_JUDGED:
        pieces = [piece for section in sections for piece in splitting.split(section)]
        if len(pieces) + len(references) <= MAX_COMPONENTS:
            lazy, reasons = assembled(pieces)
            return Source(path, name, lazy, reasons=reasons, unsplit=agent)
    return Source(path, name, agent, reasons=reasons)
