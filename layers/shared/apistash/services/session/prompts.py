"""Prompts as MCP serves them: listed, and rendered with their arguments."""

from collections.abc import Mapping
from typing import cast

from apistash import Json
from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.definitions.prompt import Prompt
from apistash.models.errors import bad_field
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.log_notes import note_load
from apistash.services.session.lookup import visible_named
from apistash.services.session.pages import visible_page
from apistash.services.versions.load import definition_of
from apistash.store.snapshot import Snapshot


def list_prompts(call: Call, cursor: str | None) -> tuple[list[Json], str | None]:
    heads, more = visible_page(call, "prompts", cursor)
    outlines = call.store.texts.load([(head.id, head.outline) for head in heads])
    return [
        {"name": head.space.prefix + head.name, "arguments": outline["arguments"]}
        | ({"description": head.description} if head.description else {})
        for head, outline in zip(heads, outlines, strict=True)
    ], more


def render_prompt(call: Call, name: str, arguments: Mapping[str, object]) -> Json:
    def view(snapshot: Snapshot, caller: Caller) -> Head | None:
        rules.require_capability(caller, "prompts")
        return visible_named(snapshot, caller, "prompts", name)

    if (head := call.read(view)) is None:
        raise bad_field("there is no such Prompt", "name")
    text = cast("Prompt", definition_of(call.store, head)).render(arguments)
    call.notes.update(prompt=name, version=head.active)
    note_load(call.notes, head)
    message = {"role": "user", "content": {"type": "text", "text": text}}
    return {"messages": [message]} | ({"description": head.description} if head.description else {})
