"""Makes a definition's changes in the Markdown or TOML file that it was read from."""

import tomllib
from contextlib import suppress
from pathlib import Path

import tomlkit

from apistash import Json
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.base import Definition
from apistash.models.kinds import KINDS
from apistash_cli.clients import formats
from apistash_cli.files.drafts import Drafts
from apistash_cli.files.pull.fields import changed, with_changes
from apistash_cli.files.pull.front_matter import with_fields
from apistash_cli.files.read import front_matter, native, scope, toml
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.skill_references import companions
from apistash_cli.files.read.source import UNREADABLE, Source
from apistash_cli.text import line_edits
from apistash_cli.text.sections import cut, trimmed


def edit_source(source: Source, new: Definition, drafts: Drafts) -> None:
    """Drafts the change to a source's files.

    What their format cannot hold is left out, so the caller reads them again to find that.
    """
    if source.path.suffix.lower() == ".toml":
        _edit_toml(source, new.as_json(), drafts)
    elif source.native:
        _edit_native(source, new, drafts)
    else:
        _edit_markdown(source, new.as_json(), drafts)


def as_a_file_reads(stored: Json, in_file: Json, base: Json) -> Json:
    """Gives each new component a heading, since plain Markdown has no other way to mark one."""
    if "components" not in stored:
        return stored
    known = {each["key"] for each in base["components"]}
    by_text = {each["instructions"]: each for each in in_file["components"]}

    def read(part: Json) -> Json:
        text = trimmed(part["instructions"])
        text = text if text.startswith("#") else f"## {part['name']}\n\n{text}"
        pulled_before: Json | None = by_text.get(text)
        return pulled_before or part | {"instructions": text}

    parts = [each if each["key"] in known else read(each) for each in stored["components"]]
    return stored | {"components": parts}


def _edit_markdown(source: Source, new: Json, drafts: Drafts) -> None:
    old, text = source.definition.as_json(), drafts.text(source.path)
    fields, body = front_matter.read(text)
    others = [*source.included, *_references(source)]
    edited, *parts = line_edits.carried(*_bodies(old, new, body), [body, *map(drafts.text, others)])
    for path, part in zip(others, parts, strict=True):
        drafts.set_text(path, part)
    wanted, as_typed = with_changes(fields, _settings(old), _settings(new)), dict[str, str]()
    if source.type == "rules":
        wanted, as_typed = _rule_fields(source, wanted, old, new)
    drafts.set_text(source.path, with_fields(text.removesuffix(body) + edited, wanted, as_typed))


def _references(source: Source) -> list[Path]:
    """The files beside a SKILL.md that was read as an Agent, each of which became a component."""
    if source.pushed_as != "skills" or not isinstance(source.definition, Agent):
        return []
    beside = {
        path.relative_to(source.path.parent).as_posix(): path for path in companions(source.path)
    }
    return [beside[each.name] for each in source.definition.components if each.name in beside]


def _settings(definition: Json) -> Json:
    settings: Json = definition.get("front_matter", {})
    typed = {name: value for name, value in settings.items() if name != formats.WRITTEN_FOR}
    return {"description": definition["description"] or None} | typed


def _bodies(old: Json, new: Json, body: str) -> tuple[str, str]:
    """The text that each definition would have as a file's body."""
    if "identity" not in old:
        name = "template" if "template" in old else "instructions"
        return trimmed(old[name]), trimmed(new[name])
    # A file with nothing before its first heading has its description for an identity.
    implied = old["identity"] == old["description"] and cut(body, 2)[0].text != old["identity"]

    def text(agent: Json) -> str:
        lead = "" if implied and agent["identity"] == agent["description"] else agent["identity"]
        parts = [lead, *(each["instructions"] for each in agent["components"])]
        return "\n\n".join(filter(None, map(trimmed, parts)))

    return text(old), text(new)


def _rule_fields(source: Source, fields: Json, old: Json, new: Json) -> tuple[Json, Json]:
    """A Rule's conditions under the keys of the file's own client, and any that go unquoted."""
    names = set(changed(old, new))
    client = Location(source.path).client
    client = client if client and client.rule_file else formats.default()
    fields = with_changes(fields, *({"agents": side["agents"] or None} for side in (old, new)))
    # Without a condition of its own, some clients' rules take one from their description.
    if names & {"load_when", "globs", "description"} and (
        new.get("load_when") or "load_when" in fields
    ):
        fields = with_changes(fields, {"load_when": ""}, {"load_when": new.get("load_when")})
    if not names & {"load_when", "globs"}:
        return fields, {}
    key = next((each for each in scope.KEYS if each in fields), client.globs_key)
    always = not (new["globs"] or new.get("load_when"))
    if "alwaysApply" in fields or (always and client.rules_wait):
        fields["alwaysApply"] = always
    if "globs" not in names:
        return fields, {}
    as_list = isinstance(fields.get(key), list) or (client.globs_as == "list" and key not in fields)
    listed = new["globs"] if as_list else ",".join(new["globs"])
    fields = with_changes(fields, {key: ""}, {key: listed or None})
    return fields, {key: listed} if client.globs_as == "bare" and not as_list else {}


def _edit_native(source: Source, new: Definition, drafts: Drafts) -> None:
    text = drafts.text(source.path)
    (old_fields, old_body), (new_fields, new_body) = (
        front_matter.read(_as_native(source, each)) for each in (source.definition, new)
    )
    fields, body = front_matter.read(text)
    head = with_fields(text, with_changes(fields, old_fields, new_fields), {}).removesuffix(body)
    [edited] = line_edits.carried(trimmed(old_body), trimmed(new_body), [body])
    with suppress(*UNREADABLE):
        if native.read(source.path, head + edited).definition == new:
            return drafts.set_text(source.path, head + edited)
    return drafts.set_text(source.path, head + new_body)  # as when a label was quoted otherwise


def _as_native(source: Source, content: Definition) -> str:
    if isinstance(content, Agent):
        return native.write({"name": source.name}, content)
    return native.write_other(KINDS[source.type].word, {"name": source.name}, content)


def _edit_toml(source: Source, new: Json, drafts: Drafts) -> None:
    old, text = source.definition.as_json(), drafts.text(source.path)
    document, key = tomlkit.parse(text), toml.form_of(source.type)[1]
    typed = document[key].as_string()
    body = str(document[key])
    [edited] = line_edits.carried(*_bodies(old, new, body), [body])
    for name in changed(_settings(old), _settings(new)):
        if (value := _settings(new).get(name)) is None:
            document.pop(name, None)
        else:
            document[name] = value
    # In the same quotes if they hold it, so that its other lines stay as they are.
    for each in (
        typed.replace(body, edited, 1),
        tomlkit.string(edited, multiline=True).as_string(),
    ):
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(f"k = {each}") == {"k": edited}:
                document[key] = tomlkit.value(each)
                break
    drafts.set_text(source.path, tomlkit.dumps(document))
