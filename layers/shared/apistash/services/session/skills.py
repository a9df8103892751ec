"""Skills as MCP's Skills extension serves them: listed, and read file by file."""

import base64
import re
from contextlib import suppress
from urllib.parse import quote, unquote

from pydantic_core import to_json

from apistash import Json
from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models import NAME
from apistash.models.definitions.resource import mime_type_for
from apistash.models.definitions.skill import MAIN_FILE
from apistash.models.fields import SLUG
from apistash.models.records.core import File, Head
from apistash.services.call import Call
from apistash.services.log_notes import note_load
from apistash.services.session.lookup import visible_named
from apistash.services.session.pages import paged, position_in, position_of
from apistash.services.session.served import read_served
from apistash.store.snapshot import Snapshot

_URI = re.compile(rf"skill://(?:~({SLUG})/)?({NAME})(?:/(.+))?")
# Past this, text with many escapes could pass Lambda's limit where base64 cannot.
_MOST_AS_TEXT = 2_500_000


def uri_of(head: Head, path: str = MAIN_FILE) -> str:
    return f"skill://{'~' * bool(head.space.prefix)}{head.relative_name}/{quote(path)}"


def list_skills(call: Call, cursor: str | None) -> tuple[list[Json], str | None] | None:
    """None for a caller who has no Skill at all."""
    if not (heads := read_served(call, ["skills"], lambda *_: None)[1]["skills"]):
        return None
    after = position_in(cursor)
    later = (head for head in sorted(heads, key=position_of) if position_of(head) > after)
    # An entry repeats the Skill's name in each file's URI, and escapes each path.
    page, more = paged(later, position_of, lambda head: 3 * head.outline.size)
    outlines = call.store.texts.load([(head.id, head.outline) for head in page])
    return [_entry(*pair) for pair in zip(page, outlines, strict=True)], more


def get_skill(call: Call, uri: str) -> Json | None:
    """Like the next two, it returns None whether the URI is malformed, missing or hidden."""
    found = _find(call, uri)
    return _entry(*found[:2]) if found and found[2] == MAIN_FILE else None


def read_file(call: Call, uri: str) -> Json | None:
    if (found := _find(call, uri)) is None:
        return None
    head, outline, path = found
    if (file := next((each for each in outline["files"] if each["path"] == path), None)) is None:
        return None
    [content] = call.store.files.read(head.id, [File(item_id=head.id, **file)])
    call.notes.update(skill=head.relative_name, version=head.active)
    if path == MAIN_FILE:
        note_load(call.notes, head)
    with suppress(UnicodeDecodeError):
        if b"\0" not in content and len(to_json(text := content.decode())) < _MOST_AS_TEXT:
            return {
                "uri": uri_of(head, path),
                "mimeType": mime_type_for(path, "text"),
                "text": text,
            }
    blob = base64.b64encode(content).decode()
    return {"uri": uri_of(head, path), "mimeType": mime_type_for(path, "base64"), "blob": blob}


def read_directory(call: Call, uri: str) -> list[Json] | None:
    """A folder's own files and folders."""
    if (found := _find(call, uri)) is None:
        return None
    head, outline, path = found
    folder, children = f"{path}/" if path else "", {}
    for file in outline["files"]:
        if file["path"].startswith(folder):
            name, inside, _ = file["path"].removeprefix(folder).partition("/")
            facts = {"mimeType": "inode/directory"} if inside else _facts(head, file)
            children[name] = {"uri": uri_of(head, folder + name), "name": name} | facts
    return list(children.values()) or None


def _facts(head: Head, file: Json) -> Json:
    named = (
        {"name": head.name, "description": head.description} if file["path"] == MAIN_FILE else {}
    )
    return {"mimeType": mime_type_for(file["path"], "text"), "size": file["size"]} | named


def _find(call: Call, uri: str) -> tuple[Head, Json, str] | None:
    """The visible Skill that a URI is in, its outline, and the path within it."""
    match = _URI.fullmatch(uri)

    def view(snapshot: Snapshot, caller: Caller) -> Head | None:
        if not match or not rules.capable(caller, "skills"):
            return None
        return visible_named(snapshot, caller, "skills", "/".join(filter(None, match.group(1, 2))))

    if (head := call.read(view)) is None or match is None:
        return None
    [outline] = call.store.texts.load([(head.id, head.outline)])
    return head, outline, unquote(match[3] or "", errors="surrogateescape")


def _entry(head: Head, outline: Json) -> Json:
    resources = [
        {
            "uri": uri_of(head, file["path"]),
            "digest": f"sha256:{file['sha256']}",
            "size": file["size"],
        }
        for file in outline["files"]
    ]
    return {"uri": uri_of(head), "frontmatter": outline["front_matter"], "resources": resources}
