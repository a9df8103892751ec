"""How two definitions differ: field by field, component by component and file by file."""

import base64
import hashlib
import re
from collections.abc import Iterator
from typing import Literal

from pydantic import Field
from pydantic_core import to_json

from apistash import Json
from apistash.models.base import Model

# A text that an outline puts in quotes.
_LIKE_ANOTHER_VALUE = re.compile(r'|true|false|null|[\d.e+-]+|["(|\s].*|- .*|.*[:\s]|.*: .*')


class Difference(Model):
    component: str | None = Field(
        description="A component's key or a file's path, or null for the item's own field."
    )
    field: str
    change: Literal["added", "removed", "changed"]
    old: str
    new: str


class Diff(Model):
    old: int
    new: int
    differences: list[Difference]


def differences(old: Json, new: Json) -> list[Difference]:
    """Compares two definitions. A file with no `text` is compared by its size and digest."""
    if not old:  # a first version's empty fields say nothing
        new = {name: value for name, value in new.items() if value not in ([], {})}
    before, after = _parts(old), _parts(new)
    found = list(_fields(None, _own_fields(old), _own_fields(new)))
    for key in after | before:
        found += _fields(key, before.get(key, {}), after.get(key, {}))
    if [key for key in before if key in after] != [key for key in after if key in before]:
        found += _fields(None, {"order": "\n".join(before)}, {"order": "\n".join(after)})
    return found


def _parts(definition: Json) -> dict[str, Json]:
    parts = {component["key"]: component for component in definition.get("components", ())}
    for file in definition.get("files", ()):
        text = as_text({name: file[name] for name in ("sha256", "size")})
        shown = {"content": text if file.get("text") is None else file["text"]}
        parts[file["path"]] = {"path": file["path"], "executable": file["executable"]} | shown
    return parts


def _fields(component: str | None, old: Json, new: Json) -> Iterator[Difference]:
    for field in new | old:
        before, after = as_text(old.get(field)), as_text(new.get(field))
        if before != after:
            yield Difference(
                component=component,
                field=field,
                change="added"
                if field not in old
                else "removed"
                if field not in new
                else "changed",
                old=before,
                new=after,
            )


def _own_fields(definition: Json) -> Json:
    binary = definition.get("encoding") == "base64"
    return (
        definition
        | {"components": None, "files": None}
        | ({"content": _binary(definition)} if binary else {})
    )


def _binary(fields: Json) -> str:
    content = base64.b64decode(fields["content"])
    return f"A binary file of {len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}"


def as_text(value: object) -> str:
    """A field's value as a person compares it: a text as it is, and the rest as an outline."""
    if isinstance(value, dict) and value.keys() == {"content", "encoding"}:
        return _binary(value) if value["encoding"] == "base64" else str(value["content"])
    if isinstance(value, dict) and value.keys() == {"sha256", "size"}:
        return f"A file of {value['size']:,} bytes, SHA-256 {value['sha256']}"
    if value is None or isinstance(value, str):
        return value or ""
    return "\n".join(_outline(value))


def _outline(value: object) -> Iterator[str]:
    """A line for each field or entry, indented by depth. Different values never read the same."""
    if isinstance(value, dict) and value:
        for name, each in value.items():
            lines = list(_outline(each))
            label = name if re.fullmatch(r"[\w$][\w.$-]*", name) else to_json(name).decode()
            if lines[1:] or (each and isinstance(each, dict | list)):
                yield from (f"{label}:", *(f"  {line}" for line in lines))
            else:
                yield f"{label}: {lines[0]}"
    elif isinstance(value, list | tuple) and value:
        for each in value:
            first, *rest = _outline(each)
            yield from (f"- {first}", *(f"  {line}" for line in rest))
    elif isinstance(value, str) and "\n" in value:
        yield from (f"| {line}" for line in value.split("\n"))
    elif isinstance(value, str) and not _LIKE_ANOTHER_VALUE.fullmatch(value):
        yield value
    else:
        written = to_json(value).decode()
        yield {"[]": "(none)", "{}": "(empty)"}.get(written, written)


def text_in(content: bytes) -> str | None:
    """Decodes a file, or returns None if it is binary. A byte order mark is kept."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
