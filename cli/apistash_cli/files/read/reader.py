"""Reads one file, as the type that its place says or as the one that a workspace asks for."""

import re
from dataclasses import replace

from apistash import Json
from apistash.models.kinds import ContentType
from apistash_cli.clients.formats import Formats, Item
from apistash_cli.clients.translate.items import needs_mark, with_mark
from apistash_cli.files.read import front_matter, native, scope, skill_references, toml
from apistash_cli.files.read.agents import agent_from
from apistash_cli.files.read.includes import with_imports
from apistash_cli.files.read.location import Location, is_skill
from apistash_cli.files.read.plugin_folders import plugin_from
from apistash_cli.files.read.prompts import prompt_from
from apistash_cli.files.read.rules import files_in_scope, rule_from
from apistash_cli.files.read.skill_folders import skill_from
from apistash_cli.files.read.source import MAX_FILE_BYTES, Source
from apistash_cli.system.disk import read_text
from apistash_cli.system.failure import Failure
from apistash_cli.text.front_matter import block_of
from apistash_cli.text.names import name_for

_PROSE = re.compile(r"(?i).*(\.(md|markdown|mdc|mdx|toml|txt|text|rst|adoc|prompt)|rules)")


class Skipped(Failure):
    """The file is no agent file."""


def read(at: Location, *, split: bool = False) -> Source:
    """Reads a file as the type that its name and place suggest."""
    if reason := at.why_passed_over():
        raise Skipped(reason)
    if is_skill(at.file):
        return skill_from(at)
    if _is_toml(at):
        return _from_toml(_toml_type(at), at, split)
    if native.is_native(text := _text_of(at)):
        return native.read(at.file, text)
    fields, body = front_matter.read(text)
    type = at.type("name" in fields)
    if type != "prompts" and "description" not in fields and at.looks_like_documentation:
        raise Skipped("looks like a project's documentation; name it to store it")
    # A project keeps its AGENTS.md, for the people and the tools that have no apistash.
    if at.is_folder_instructions and at.stem != at.file.name and not (at.named or at.loaded_as):
        raise Skipped("holds one project's instructions; name it to store it")
    return _from_markdown(type, at, text, fields, body, split)


def read_as(type: ContentType, at: Location, *, split: bool = False) -> Source:
    """Reads a file as this type, wherever it is kept. A rule or a skill can be an Agent."""
    if type == "skills":
        return skill_from(at)
    if type == "plugins":
        return plugin_from(at.file)
    if type == "agents" and at.is_plainly_a_command and not _is_toml(at) and not is_skill(at.file):
        raise Failure("is a Prompt, and no Agent")
    if _is_toml(at) and type != "rules":
        return _from_toml(type, at, split)
    if native.is_native(text := _text_of(at)):
        if (source := native.read(at.file, text)).type != type:
            raise Failure(f"is a native file of another type ({source.noun})")
        return source
    return _from_markdown(type, at, text, *front_matter.read(text), split)


def _is_toml(at: Location) -> bool:
    return at.file.suffix.lower() == ".toml"


def _toml_type(at: Location) -> str:
    """Whether a TOML file is an agent or a command. Most are neither, and are skipped."""
    content = at.file.read_bytes() if at.file.stat().st_size <= MAX_FILE_BYTES else b""
    agent, command = (toml.form_of(type)[1].encode() for type in ("agents", "prompts"))
    if at.loaded_as or agent in content:
        return at.loaded_as or "agents"
    has_command = re.search(rb"(?m)^[^\w\n#]*+%b[^\w\n=]*+=" % command, content)
    if has_command and (at.named or at.type(False) == "prompts"):
        return "prompts"
    if at.named or "agents" in at.folders:
        return "agents"
    raise Skipped("not an agent or a command")


def _text_of(at: Location) -> str:
    if "\0" in (text := read_text(at.file, MAX_FILE_BYTES)):
        raise Failure("not UTF-8 text, or holds a NUL; save the file with the encoding UTF-8")
    if at.file.is_file() and not _PROSE.fullmatch(at.file.name):
        has_fields = at.file.suffix.lower() not in (".yaml", ".yml") and block_of(text)[0]
        if not has_fields:
            raise Failure("is not Markdown, TOML or plain text, so it holds no instructions")
    return text


def _from_toml(type: str, at: Location, split: bool) -> Source:
    client, (fields, body) = toml.form_of(type)[0], toml.read(type, _text_of(at))
    if type == "prompts":
        return _for_client(client, prompt_from(at, client, fields, body))
    return _for_client(client, agent_from(at.file, at.stem, fields, body, split))


def _from_markdown(
    type: str, at: Location, text: str, fields: Json, body: str, split: bool
) -> Source:
    if type == "prompts":
        if hint := front_matter.as_typed(text, "argument-hint", fields):
            fields = fields | {"argument-hint": hint}
        source = _for_client(at.client, prompt_from(at, at.client, fields, body))
    elif type == "rules":
        if cause := scope.why_unread(text, fields):
            raise Failure(cause)
        source = _for_client(at.client, rule_from(at, fields, body))
    else:
        source = _agent(at, text, fields, body, split)
    if scope.always_applies(fields) and str(fields["alwaysApply"]).lower() != "true":
        source = source.reread_as("its alwaysApply is now read as true")
    if front_matter.has_keys_like_prose(text, fields):
        source = source.reread_as("a setting after its description is no longer taken for prose")
    return source


def _agent(at: Location, text: str, fields: Json, body: str, split: bool) -> Source:
    file, usual = at.file, at.type("name" in fields)
    if is_skill(file):
        references = skill_references.references_of(file, body)
        source = agent_from(file, file.parent.resolve().name, fields, body, split, references[0])
        return replace(source, pushed_as="skills", left_out=references[1])
    if usual == "rules":
        whole, warnings, included = with_imports(body, file, at.project)
        warnings += filter(None, [scope.why_unread(text, fields)])
        source = agent_from(file, at.stem, fields, whole, split, globs=files_in_scope(at, fields))
        return replace(source, pushed_as="rules", warnings=warnings, included=included)
    client = at.client if usual == "agents" else None
    # Such a client calls an agent that states no name by its file's, just as that is spelt.
    if client and client.display_name and "name" not in fields and name_for(at.stem) != at.stem:
        source = agent_from(file, at.stem, {"name": at.stem} | fields, body, split)
        return _for_client(client, source.reread_as(f"it keeps the name {at.stem}"))
    return _for_client(client, agent_from(file, at.stem, fields, body, split))


def _for_client(client: Formats | None, source: Source) -> Source:
    """Records which client the file was written for, if that changes what any client is sent."""
    if client is None:
        return source
    definition = source.definition.as_json()
    name = client.file_name(source.type, source.name)
    if not needs_mark(client, Item(source.type, name, definition, text="")):
        return source
    marked = replace(source, definition=source.definition.parse(with_mark(client, definition)))
    return marked.reread_as(f"{client.title} now gets all of it as it was written")
