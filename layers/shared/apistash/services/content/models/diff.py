"""How two definitions differ: field by field, component by component and file by file."""

import base64
import hashlib
from collections.abc import Iterator

from pydantic_core import to_json

from apistash.models.definitions.base import Json
from apistash.services.content.models.items import Difference


def differences(old: Json, new: Json) -> list[Difference]:
    """A file that has a `text` is compared by that, and any other by its size and digest."""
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
    """A field's value as a person compares it: a text as it is, and anything else as JSON."""
    if isinstance(value, dict) and value.keys() == {"content", "encoding"}:
        return _binary(value) if value["encoding"] == "base64" else str(value["content"])
    if isinstance(value, dict) and value.keys() == {"sha256", "size"}:
        return f"A file of {value['size']:,} bytes, SHA-256 {value['sha256']}"
    if value is None or isinstance(value, str):
        return value or ""
    return to_json(value, indent=2).decode()


def text_in(content: bytes) -> str | None:
    """None for a binary file. A byte order mark stays, so that the text gives the same bytes."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
