"""Resources as MCP serves them: listed, and read by URI."""

from urllib.parse import quote, unquote

from apistash import Json
from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.fields import is_path
from apistash.models.kinds import MCP_SKILL_TYPES
from apistash.models.records.core import Head
from apistash.models.space import Space
from apistash.services.call import Call
from apistash.services.log_notes import note_load
from apistash.services.session.pages import visible_page
from apistash.store.snapshot import Snapshot


def uri_of(head: Head) -> str:
    return _root(head.space) + quote(head.name)


def _root(space: Space) -> str:
    roots = {"organization": "organization", "mine": "me", "team": f"team/{space.name}"}
    return f"apistash://{roots[space.scope]}/"


def list_resources(call: Call, cursor: str | None) -> tuple[list[Json], str | None]:
    heads, more = visible_page(call, "resources", cursor, empty_for=MCP_SKILL_TYPES)
    outlines = call.store.texts.load([(head.id, head.outline) for head in heads])
    return [
        {"uri": uri_of(head), "name": head.name, "mimeType": outline["mime_type"]}
        | ({"description": head.description} if head.description else {})
        for head, outline in zip(heads, outlines, strict=True)
    ], more


def read_resource(call: Call, uri: str) -> Json | None:
    """Reads a visible Resource. Returns None whether the URI is malformed, missing or hidden."""

    def view(snapshot: Snapshot, caller: Caller) -> Head | None:
        rules.require_capability(caller, "resources")
        for space in caller.spaces:
            path = unquote(uri.removeprefix(_root(space)), errors="surrogateescape")
            if uri.startswith(_root(space)) and is_path(path):
                return rules.served(caller, snapshot.head(space, "resources", path, drafts=True))
        return None

    if (head := call.read(view)) is None:
        return None
    outline, body = call.store.texts.load([(head.id, head.outline), (head.id, head.body)])
    call.notes.update(resource=uri_of(head), version=head.active)
    note_load(call.notes, head)
    form = "text" if outline["encoding"] == "text" else "blob"
    return {"uri": uri_of(head), "mimeType": outline["mime_type"], form: body["content"]}
