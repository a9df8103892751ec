"""For a skill that becomes an Agent: its references, each with the condition for loading it."""

import re
from pathlib import Path

from apistash.models.definitions.agent import MAX_AGENT_BYTES, MAX_COMPONENTS
from apistash.models.fields import MAX_TEXT_BYTES
from apistash_cli.files.read.location import is_clutter, is_skill
from apistash_cli.files.read.source import MAX_FILE_BYTES, UNREADABLE, reason_for
from apistash_cli.files.walk import walk
from apistash_cli.system.disk import read_text
from apistash_cli.text.sections import Section, plain, title_of, trimmed

_TEXT = ".md .markdown .mdx .txt .rst .adoc .json .yaml .yml .toml .xml .csv .template"
_PROSE = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")
_FOR_READING = {"references", "reference", "resources", "templates", "examples", "docs"}
_FOR_TESTING = {"evals", "eval", "evaluations", "tests", "test", "fixtures"}
# Room for the names and conditions, and for the components that SKILL.md itself makes.
_SPARE_BYTES, _SPARE_COMPONENTS = 2500, 1
_POINTING = r"(?i)\b(see|read|refer|to|the|in|at|for|more|details?|full|file|and)\b"


def companions(file: Path) -> list[Path]:
    """The files beside a SKILL.md and below it, but for those of a skill inside it."""
    files = walk(file.parent, is_clutter).files
    nested = {each.parent for each in files if is_skill(each)} - {file.parent}
    return [each for each in files if each.name != file.name and nested.isdisjoint(each.parents)]


def references_of(file: Path, body: str) -> tuple[list[Section], dict[Path, str]]:
    """The files that instruct and fit in an Agent, and the reason why each other is left out."""
    references, left_out = list[Section](), {}
    room = MAX_AGENT_BYTES - len(body.encode()) - 2 * _SPARE_BYTES
    for each in companions(file):
        size = each.stat().st_size
        if reason := why_no_reference(each, file.parent) or _why_not_for_reading(each, file, body):
            left_out[each] = reason
        elif (
            size > min(room, MAX_TEXT_BYTES)
            or len(references) + _SPARE_COMPONENTS >= MAX_COMPONENTS
        ):
            left_out[each] = "an Agent has no room for it; `apistash push` keeps the whole skill"
        else:
            try:
                references.append(reference(each, file.parent, body))
                room -= size + _SPARE_BYTES
            except UNREADABLE as error:
                left_out[each] = reason_for(error, each)
    return references, left_out


def _why_not_for_reading(file: Path, main: Path, body: str) -> str | None:
    relative = file.relative_to(main.parent)
    if not _FOR_TESTING.isdisjoint(relative.parts[:-1]):
        return "a skill's tests, whose answers a model must not be given"
    is_prose = file.suffix.lower() in _PROSE
    if is_prose or _FOR_READING.intersection(relative.parts[:-1]) or file.name in body:
        return None
    return "a skill's data or settings, which its instructions do not mention"


def why_no_reference(file: Path, skill: Path) -> str | None:
    if file.name.upper().startswith(("LICENSE", "LICENCE")) or file.name.startswith("."):
        return "a skill's licence or settings"
    if "scripts" in file.relative_to(skill).parts or file.suffix.lower() not in _TEXT.split():
        return "a skill's script or binary file, which cannot be served as instructions"
    return None


def reference(file: Path, skill: Path, body: str) -> Section:
    text, relative = trimmed(read_text(file, MAX_FILE_BYTES)), file.relative_to(skill).as_posix()
    topic = title_of(text) if file.suffix.lower() in (".md", ".markdown", ".mdx") else ""
    condition = f"The task needs detail on {topic or file.stem} ({relative})."
    mention = re.compile(rf"(?<![\w/-])(?:\./)?{re.escape(relative)}(?![\w/-])")
    for line in filter(mention.search, (line for line in body.split("\n") if relative in line)):
        said = plain(line)
        # A line that only points at the file says less than the file's own title.
        if len(re.findall(r"\w+", re.sub(_POINTING, "", mention.sub("", said)))) > 3:
            condition = f"As the instructions say of {relative}: {said}."
            break
    return Section(relative[-200:], 0, text, condition[:2048], "a reference file of the skill")
