"""What is likely to go wrong with a Rule, a Skill or a Prompt."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from urllib.parse import unquote

from pydantic_core import to_json

from apistash.analysis import globs
from apistash.analysis.lint import HEAVY_TOKENS, MOST_PER_TEXT, Finding, hazards_in, vagueness
from apistash.analysis.skill_format import departures
from apistash.analysis.tokens import estimate_tokens
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.rule import Rule
from apistash.models.definitions.skill import MAIN_FILE, Skill

# Every role pays for an always-on Rule, so it should be lighter than a role.
HEAVY_RULE_TOKENS = HEAVY_TOKENS // 2

_CODE_OR_LINK = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|\]\(([\w./%-]{1,500}\.\w{1,8})[#)]")


def rule_findings(rule: Rule) -> Iterator[Finding]:
    for field in ("description", "instructions", "load_when"):
        yield from hazards_in(getattr(rule, field) or "", field)
    yield from hazards_in("\n".join(rule.globs), "globs")
    for glob in (each for each in rule.globs if globs.split(each)[1:]):
        yield Finding(
            rule="several-globs-in-one",
            place="globs",
            message=f"'{glob}' is one pattern, and matches only names that hold its comma.",
            remedy="Give each pattern an entry of its own.",
        )
    if rule.load_when:
        yield from vagueness(rule.load_when, "Rule", "load_when")
    if rule.always_on and (tokens := estimate_tokens(rule.instructions)) > HEAVY_RULE_TOKENS:
        yield Finding(
            rule="heavy-always-on",
            place="instructions",
            message=f"Every task gets its {tokens:,} or so tokens; aim for {HEAVY_RULE_TOKENS:,}.",
            remedy="Give it globs or a load_when, or divide it.",
        )


def prompt_findings(prompt: Prompt) -> Iterator[Finding]:
    yield from hazards_in(prompt.description, "description")
    yield from hazards_in(prompt.template, "template")
    yield from hazards_in(to_json(prompt.front_matter).decode(), "front_matter")


def file_findings(contents: Mapping[str, bytes]) -> Iterator[Finding]:
    """Lints files, given by path. It skips those that are not UTF-8 text."""
    for path, content in contents.items():
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            yield from hazards_in(text, path)


def skill_findings(skill: Skill, contents: Mapping[str, bytes]) -> Iterator[Finding]:
    yield from file_findings(contents)
    text = contents.get(MAIN_FILE, b"").decode("utf-8-sig", "replace")
    yield from islice(_broken_links(skill, text), MOST_PER_TEXT)
    for departure in departures(skill.front_matter):
        yield Finding(
            rule="skill-format",
            place=MAIN_FILE,
            message=f"{departure[0].upper()}{departure[1:]}.",
            remedy="Change that if a strict client must load it.",
        )


def _broken_links(skill: Skill, text: str) -> Iterator[Finding]:
    paths = {file.path for file in skill.files}
    for target in dict.fromkeys(filter(None, _CODE_OR_LINK.findall(text))):
        if not target.startswith("/") and posixpath.normpath(unquote(target)) not in paths:
            yield Finding(
                rule="missing-file",
                place=MAIN_FILE,
                message=f"It links to {target}, which is not in the Skill.",
                remedy="Add the file to its folder, or mend the link.",
            )
