"""Turns a management tool's arguments into a definition, and one into what `get_` shows."""

import base64
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from apistash import Json
from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.skill import Skill
from apistash.models.definitions.skill_draft import Draft, instructions_in
from apistash.models.errors import Refusal
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.services.content.models import management_rules_skills as m
from apistash.services.versions.load import definition_of
from apistash.store.reader import Reader


class Composed(NamedTuple):
    definition: Definition
    # The bytes of any files that come with it.
    contents: Sequence[bytes] = ()


# Given the item that is being updated, or None for a new one.
Compose = Callable[[Reader, ContentType, Any, Head | None], Composed]
Show = Callable[[Reader, Head, Definition, Any], Json]


def by_field(store: Reader, type: ContentType, arguments: Any, head: Head | None) -> Composed:
    """Each argument that is given replaces the field of its name."""
    model = model_of(type)
    fields = definition_of(store, head).as_json() if head else {}
    fields |= arguments.given(*model.model_fields)
    # An argument cannot be null, so an empty one removes a field that is optional.
    removed = {
        n
        for n, field in model.model_fields.items()
        if field.default is None and fields.get(n) == ""
    }
    return Composed(model.parse({name: fields[name] for name in fields if name not in removed}))


def as_stored(store: Reader, head: Head, definition: Definition, arguments: Any) -> Json:
    return definition.as_json()


def skill_from(store: Reader, type: ContentType, arguments: Any, head: Head | None) -> Composed:
    if head is None:
        draft = Draft.new(arguments.where()[1], arguments.description, arguments.instructions)
    else:
        draft = Draft(cast("Skill", definition_of(store, head)), [])
        if changes := arguments.given("description", "instructions"):
            [main_file] = store.files.read(head.id, [draft.skill.main_file])
            draft = draft.with_main_file(main_file, **changes)
    removed = getattr(arguments, "remove_files", ())
    draft = draft.with_files((file.stored() for file in arguments.files), removed)
    return Composed(draft.skill, draft.contents)


def skill_shown(store: Reader, head: Head, definition: Definition, arguments: m.GetSkill) -> Json:
    skill = cast("Skill", definition)
    [main_file] = store.files.read(head.id, [skill.main_file])
    shown = skill.as_json() | {"instructions": instructions_in(main_file)}
    if arguments.path is None:
        return shown
    if (file := skill.file(arguments.path)) is None:
        raise Refusal("not_found", "The Skill has no such file.")
    [content] = store.files.read(head.id, [file])
    try:
        return shown | {"content": content.decode(), "encoding": "text"}
    except UnicodeDecodeError:
        return shown | {"content": base64.b64encode(content).decode(), "encoding": "base64"}
