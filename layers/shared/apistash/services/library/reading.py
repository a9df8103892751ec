"""One item that a caller may ask for, as text for a model or a person to read."""

from typing import NamedTuple

from apistash import Json
from apistash.access.rules import Caller
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.models.errors import Refusal
from apistash.models.kinds import FINDABLE_TYPES
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.library.search import askable
from apistash.services.versions.load import definition_of

# An MCP answer holds its text twice, and escaped, and Lambda's reply is at most 6 MB.
MOST_BYTES = 400_000


class Read(NamedTuple):
    caller: Caller
    head: Head
    definition: Definition
    text: str


def read(call: Call, type: str, name: str, path: str = "") -> Read:
    """`path` names one of a folder's files. The missing and the hidden are refused alike."""
    caller, heads = askable(call, [each for each in FINDABLE_TYPES if each == type])
    if (head := next((each for each in heads if each.relative_name == name), None)) is None:
        raise _unavailable()
    definition = definition_of(call.store, head)
    if not isinstance(definition, Folder):
        if path:
            raise _unavailable()
        return Read(caller, head, definition, _fitting(as_markdown(definition.as_json()).encode()))
    if (file := definition.file(path or definition.main_path)) is None:
        raise _unavailable()
    [content] = call.store.files.read(head.id, [file])
    if path and b"\0" in content:
        return Read(caller, head, definition, f"This is no text, but {file.size:,} bytes of data.")
    return Read(caller, head, definition, _fitting(content))


def _fitting(content: bytes) -> str:
    text = content[:MOST_BYTES].decode(errors="replace")
    if (more := len(content) - MOST_BYTES) <= 0:
        return text
    return f"{text}\n\n[{more:,} more bytes are not shown. `apistash add` syncs all of it.]"


def _unavailable() -> Refusal:
    return Refusal("not_found", "That is not available to you. Search again.")


def as_markdown(definition: Json) -> str:
    """All the text of an item that is no folder."""
    parts = [_condition(definition)]
    parts += (definition.get(field, "") for field in ("identity", "instructions", "template"))
    for each in definition.get("components", ()):
        parts += [f"## {each['name']}", _condition(each), each["instructions"]]
    if arguments := definition.get("arguments"):
        lines = (f"- `{{{{{it['name']}}}}}` {it['description']}".rstrip() for it in arguments)
        parts += ["## Arguments", "\n".join(lines)]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def _condition(part: Json) -> str:
    """When a Rule or a component applies, unless that is always."""
    globs, roles = (", ".join(f"`{it}`" for it in part.get(of, ())) for of in ("globs", "agents"))
    when = [part.get("load_when"), globs and f"A file in play matches {globs}."]
    said = [
        any(when) and f"Applies when: {' Or: '.join(filter(None, when))}",
        roles and f"Only beside the roles {roles}.",
    ]
    return "\n".join(f"> {' '.join(each.split())}" for each in said if each)
