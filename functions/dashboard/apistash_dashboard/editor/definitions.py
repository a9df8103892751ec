"""A definition as an editor's fields, and back."""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_core import from_json

from apistash import Json
from apistash.analysis import globs
from apistash.models.definitions.resource import mime_type_for
from apistash.models.errors import bad_field
from apistash.models.kinds import ContentType
from apistash.services.versions.diff import text_in
from apistash_dashboard.editor.line_ends import as_typed
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.words import pretty

_IN_JSON = ("input_schema", "headers", "body")
_LABELS = ("name", "category_key", "category_name")
_ONE_LINE = (*_LABELS, "load_when", "description", "url", "mime_type")


class _Editor(NamedTuple):
    """How one type is edited.

    `read` turns a form into a definition's fields. `shown` gives the form's fields whose shape
    differs from the definition's.
    """

    read: Callable[[Form, Json], Json]
    shown: Callable[[Json], Json] = lambda _: {}


def as_form(type: ContentType, definition: Json) -> Form:
    shown = _EDITORS[type].shown(definition)
    return Form.of(definition | {"front_matter": None} | shown)


def from_form(type: ContentType, form: Form, old: Json) -> Json:
    """Applies a form to `old`, the version that was opened. Fields that it lacks are kept."""
    fields = old | _texts(form, old, "description") | _EDITORS[type].read(form, old)
    return {name: value for name, value in fields.items() if value is not None}


def _agent(form: Form, old: Json) -> Json:
    components = [_component(*pair) for pair in _rows(form, old, "components")]
    return _texts(form, old, "identity") | {"components": components}


def _agent_shown(agent: Json) -> Json:
    return {
        "components": [
            each | {"mode": "conditional" if "load_when" in each else "always"}
            for each in agent.get("components", ())
        ]
    }


def _rule(form: Form, old: Json) -> Json:
    # A stored pattern stays as it is, even if it holds a comma.
    written = {glob.strip(): [glob] for glob in old.get("globs", ())}
    lines = (line.strip() for line in form["globs"].split("\n"))
    scope = {
        "globs": [glob for line in lines for glob in written.get(line) or globs.split(line)],
        "agents": form["agents"].replace(",", " ").split(),
        "load_when": _texts(form, old, "load_when")["load_when"]
        if form["load_when"].strip()
        else None,
    }
    return _texts(form, old, "instructions") | scope


def _rule_shown(rule: Json) -> Json:
    return {"globs": "\n".join(rule["globs"]), "agents": " ".join(rule["agents"])}


def _prompt(form: Form, old: Json) -> Json:
    arguments = [
        {"name": row["name"].strip(), "required": "required" in row}
        | _texts(row, was, "description")
        for row, was in _rows(form, old, "arguments")
    ]
    return _texts(form, old, "template") | {"arguments": arguments}


def _resource(form: Form, old: Json) -> Json:
    content, mime_type = _content(form, old), form["mime_type"].strip()
    # A new file brings its own type, unless one was typed.
    if (files := form.files("file")) and mime_type in ("", old.get("mime_type")):
        brought = mime_type_for(files[-1].name, content["encoding"])
        mime_type = "" if brought == mime_type_for("", content["encoding"]) else brought
    return content | {"mime_type": mime_type or None}


def _resource_shown(resource: Json) -> Json:
    return {"content": None} if resource.get("encoding") == "base64" else {}


def _tool(form: Form, _: Json) -> Json:
    request = {"method": form["method"], "url": form["url"].strip()}
    parsed = {name: _parsed(name, form[name]) if form[name].strip() else None for name in _IN_JSON}
    return request | parsed | {"timeout_seconds": form.number("timeout_seconds")}


def _tool_shown(tool: Json) -> Json:
    return {name: pretty(tool[name]) if tool.get(name) else "" for name in _IN_JSON}


_EDITORS: dict[ContentType, _Editor] = {
    "agents": _Editor(_agent, _agent_shown),
    "rules": _Editor(_rule, _rule_shown),
    "prompts": _Editor(_prompt),
    "resources": _Editor(_resource, _resource_shown),
    "tools": _Editor(_tool, _tool_shown),
}


def _texts(form: Form, old: Json, *names: str) -> Json:
    return {n: as_typed(form[n], old.get(n, ""), one_line=n in _ONE_LINE) for n in names}


def _rows(form: Form, old: Json, name: str) -> list[tuple[Form, Json]]:
    before = {str(index): each for index, each in enumerate(old.get(name, ()))}
    return [(row, before.get(row["origin"], {})) for row in form.rows(name)]


def _component(row: Form, old: Json) -> Json:
    labels = {
        name: text
        for name, text in _texts(row, old, *_LABELS).items()
        if text or old.get(name) == ""
    }
    condition = _texts(row, old, "load_when") if row["mode"] == "conditional" else {}
    texts = _texts(row, old, "description", "instructions")
    return {"key": row["key"].strip()} | labels | condition | texts


def _content(form: Form, old: Json) -> Json:
    if form.upload is None and old.get("encoding") == "base64":
        return {"content": old["content"], "encoding": "base64"}
    if form.upload is None and not (old or form["content"]):  # as after a reload, which forgets it
        raise bad_field("type it, or choose a file", "content")
    if form.upload is None:
        return _texts(form, old, "content") | {"encoding": "text"}
    if (text := text_in(form.upload)) is not None:
        return {"content": text, "encoding": "text"}
    return {"content": base64.b64encode(form.upload).decode(), "encoding": "base64"}


def _parsed(name: str, text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise bad_field(f"is not valid JSON ({error})", name) from None
