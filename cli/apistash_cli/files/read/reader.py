"""Reads one file by its format."""

from dataclasses import replace
from functools import cache, partial

from apistash.models.definitions.base import Json
from apistash.models.kinds import ContentType
from apistash_cli.files.read import (
    codex,
    first_release,
    front_matter,
    native,
    scope,
    skill_references,
)
from apistash_cli.files.read.agents import agent_from
from apistash_cli.files.read.includes import with_imports
from apistash_cli.files.read.location import Location, is_skill
from apistash_cli.files.read.prompts import prompt_from
from apistash_cli.files.read.rules import files_in_scope, rule_from
from apistash_cli.files.read.skill_folders import skill_from
from apistash_cli.files.read.source import MAX_FILE_BYTES, Source
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure


class Skipped(Failure):
    """The file is no agent file."""


def read(at: Location, *, split: bool = False, as_agents: bool = False) -> Source:
    """Reads a file as what it is. With `as_agents`, a rule or a skill becomes an Agent."""
    file, is_toml = at.file, at.file.suffix.lower() == ".toml"
    if reason := at.why_passed_over():
        raise Skipped(reason)
    if is_skill(file) and not as_agents:
        return skill_from(file)
    if is_toml and not (at.named or "agents" in at.folders or codex.has_instructions(file)):
        raise Skipped("not a Codex agent")
    text = _text_of(at)
    if is_toml:
        return codex.codex_agent_from(file, at.stem, text, split)
    if native.is_native(text):
        return native.read(file, text)
    source = _from_markdown(at, text, split, as_agents)
    if as_agents and (source.type != "agents" or source.pushed_as or _has_globs(source)):
        return replace(source, earlier=cache(partial(first_release.reading, file, split)))
    return source


def read_as(type: ContentType, at: Location) -> Source:
    """Reads a file as a Rule, a Skill or a Prompt, wherever it is kept."""
    if type == "skills":
        return skill_from(at.file)
    if native.is_native(text := _text_of(at)):
        if (source := native.read(at.file, text)).type != type:
            raise Failure(f"is a native file of another type ({source.noun})")
        return source
    fields, body = front_matter.read(text)
    return _rule(at, text, fields, body) if type == "rules" else _prompt(at, text, fields, body)


def _text_of(at: Location) -> str:
    if "\0" in (text := read_text(at.file, MAX_FILE_BYTES)):
        raise Failure("not UTF-8 text, or holds a NUL; save the file with the encoding UTF-8")
    return text


def _from_markdown(at: Location, text: str, split: bool, as_agents: bool) -> Source:
    file, (fields, body) = at.file, front_matter.read(text)
    if is_skill(file):
        references, left_out = skill_references.references_of(file, body)
        source = agent_from(file, file.parent.resolve().name, fields, body, split, references)
        return replace(source, pushed_as="skills", left_out=left_out)
    if at.namespace("name" in fields) is not None:
        return _prompt(at, text, fields, body)
    if at.looks_like_documentation and "description" not in fields and at.stem != "RULE":
        raise Skipped("looks like a project's documentation; name it to store it")
    if not at.is_rule:
        return agent_from(file, at.stem, fields, body, split)
    if as_agents:
        source = _rule_as_agent(at, fields, body, split)
        source.warnings.extend(filter(None, [scope.why_unread(text, fields)]))
        return source
    if at.is_folder_instructions and not at.named:
        raise Skipped("holds one project's instructions; name it to store it")
    return _rule(at, text, fields, body)


def _rule(at: Location, text: str, fields: Json, body: str) -> Source:
    if cause := scope.why_unread(text, fields):
        raise Failure(cause)
    return rule_from(at, fields, body)


def _prompt(at: Location, text: str, fields: Json, body: str) -> Source:
    if hint := front_matter.as_typed(text, "argument-hint", fields):
        fields = fields | {"argument-hint": hint}
    stem = "-".join([*(at.namespace("name" in fields) or ()), at.stem])
    return prompt_from(at.file, stem, fields, body)


def _rule_as_agent(at: Location, fields: Json, body: str, split: bool) -> Source:
    text, warnings, included = with_imports(body, at.file, at.project)
    source = agent_from(at.file, at.stem, fields, text, split, globs=files_in_scope(at, fields))
    return replace(source, pushed_as="rules", warnings=warnings, included=included)


def _has_globs(agent: Source) -> bool:
    return not agent.definition.as_json()["front_matter"].keys().isdisjoint(scope.KEYS)
