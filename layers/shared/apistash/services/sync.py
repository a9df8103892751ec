"""/v1/sync: says whether anything that a key is served has changed, and gives it in pieces."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic_core import to_json

from apistash import Json, __version__
from apistash.access import library, rules
from apistash.access.reviewers import reviewed_by
from apistash.access.rules import Caller
from apistash.analysis import runnable
from apistash.models.base import Input, Model
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import FolderFile
from apistash.models.definitions.skill import Skill
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.core import Head
from apistash.models.records.usage_log import ASKED
from apistash.services import registry
from apistash.services.call import Call
from apistash.services.log_notes import note_client, note_load
from apistash.services.session.bootstrap import CONTENT_WORKFLOW
from apistash.services.session.lookup import visible_assignment
from apistash.services.session.models import sync as m
from apistash.services.session.served import read_askable, read_served
from apistash.services.versions.load import is_vetted
from apistash.store.reader import Reader
from apistash.store.snapshot import Snapshot

T = TypeVar("T")

TYPES: tuple[ContentType, ...] = get_args(m.SyncedType)
# What a caller that lists no `types` is sent. A later type must not be added here.
FIRST_TYPES = ("agents", "rules", "skills", "prompts")
PIECE_BYTES = 1_000_000
# In base64, this still fits in Lambda's reply.
LARGE_PIECE_BYTES = 2_500_000


def check(call: Call, request: m.Check) -> m.Manifest:
    def view(snapshot: Snapshot, caller: Caller) -> tuple[Caller, Head | None, Json, int]:
        header = snapshot.header(caller.tenant.space)
        assigned = visible_assignment(snapshot, caller) if rules.capable(caller, "agents") else None
        reviewed = filter(None, map(snapshot.header, reviewed_by(caller)))
        always_told = {
            "offline_hours": header.offline_hours if header else 0,
            "proposals": sum(each.counts.get("proposals", 0) for each in reviewed),
        }
        return caller, assigned, always_told, header.list_budget if header else 0

    types = [type for type in TYPES if type in (request.types or FIRST_TYPES)]
    read = read_askable if request.can_ask else _read_usual
    (caller, assigned, always_told, list_budget), served = read(call, types, view)
    if request.types:
        left_out = [team.name for team in rules.teams_left_out(caller)]
        always_told["about"] = m.About(version=__version__, teams_left_out=left_out)
    note_client(call.notes, request.client)
    asks = request.can_ask
    heads = {head.id: head for head in served}
    heads |= {assigned.id: assigned} if assigned else {}
    whole: Json = {
        "account": caller.tenant.slug,
        "connection": caller.connection.name,
        "role": _role(caller, assigned),
        "content_workflow": CONTENT_WORKFLOW if _can_write(caller) else None,
        "items": [
            {**_listed(head), **_on_trial(head), **(_when_asked(caller, head) if asks else {})}
            for head in heads.values()
        ],
    }
    if asks:
        whole["asking"] = _asking(caller, list_budget)
    state = hashlib.sha256(to_json(whole)).hexdigest()[:32]
    call.notes["status"] = "unchanged" if state == request.state else "changed"
    if assigned:
        call.notes.update(agent=assigned.relative_name, version=assigned.active)
    if state == request.state:
        if request.used:
            _note(call, request.used, heads.values())
        return m.Manifest(m.Unchanged(**always_told))
    return m.Manifest(m.Changed(state=state, **always_told, **whole))


def _read_usual(
    call: Call, types: Sequence[ContentType], view: Callable[[Snapshot, Caller], T]
) -> tuple[T, list[Head]]:
    """For a program that installs all that it is sent."""
    answer, served = read_served(call, types, view)
    return answer, [head for type in types for head in served[type] if not head.optional]


def _when_asked(caller: Caller, head: Head) -> Json:
    if not rules.can_name(caller, head.space):
        return {"when_asked": "library"}
    return {"when_asked": "optional"} if head.optional else {}


def _asking(caller: Caller, list_budget: int) -> m.Asking:
    use, assignment = library.own_list(caller), caller.connection.assignment
    return m.Asking(
        use=list(use),
        agreed=[pattern for pattern, is_agreed in use.items() if is_agreed],
        list_budget=list_budget,
        role_is_default=bool(assignment and assignment.default),
    )


def used(call: Call, request: m.Used) -> m.Noted:
    _note(call, request, read_askable(call, TYPES, lambda *_: None)[1])
    return m.Noted(answered=len(request.items))


def _note(call: Call, report: m.Used, served: Iterable[Head]) -> None:
    """Only what the key is served counts. A laptop's copy may be older, but not newer."""
    by_name = {(head.type, head.relative_name): head for head in served}
    note_client(call.notes, report.client)
    for items, part in ((report.items, ""), (report.asked, ASKED)):
        for item in items:
            if head := by_name.get((item.type, item.name)):
                note_load(call.notes, head.but(active=min(item.version, head.active)), [part])


def download(call: Call, request: m.Download, piece_bytes: int = LARGE_PIECE_BYTES) -> m.Downloaded:
    """Gives the first of the wanted definitions and files, as many as fit in one piece."""
    types = [type for type in TYPES if any(item.type == type for item in request.items)]
    _, served = read_askable(call, types, lambda *_: None)
    by_name = {(head.type, head.relative_name): head for head in served}
    found = [by_name.get((item.type, item.name)) for item in request.items]
    found = found[: _fitting(_text_sizes(found), piece_bytes)]
    heads = list({head.id: head for head in found if head}.values())
    vetted = dict(zip((head.id for head in heads), is_vetted(call.store, heads), strict=True))
    stored = dict(zip(vetted, _definitions(call.store, heads), strict=True))
    allowed = {h.id: _served_files(h, stored[h.id], vetted[h.id]) for h in heads}

    # Each entry's head, and the file that must be read for it: the one asked for, or a SKILL.md.
    entries: list[tuple[Head | None, FolderFile | None]] = []
    sizes = []
    for item, head in zip(request.items, found, strict=False):
        file = None
        if head and item.sha256:
            file = allowed[head.id].get(item.sha256)
        elif head and not vetted[head.id] and KINDS[head.type].is_mcp_skill:
            file = Skill.model_validate(stored[head.id]).main_file
        entries.append((head, file))
        text_size = head.outline.size + head.body.size if head and not item.sha256 else 0
        sizes.append(text_size + (file.size if file else 0))
    entries = entries[: _fitting(sizes, piece_bytes)]

    contents = iter(call.store.files.read_many([(h.id, file) for h, file in entries if h and file]))
    items, files = [], []
    for item, (head, file) in zip(request.items, entries, strict=False):
        content = next(contents) if file else b""
        if head and not item.sha256:
            items.append(_delivered(head, stored[head.id], vetted[head.id], content))
        elif file:
            files.append(base64.b64encode(content).decode())
    return m.Downloaded(answered=len(entries), items=items, files=files)


def definitions(call: Call, request: m.ReadDefinitions) -> m.Definitions:
    wanted = [m.Wanted(type=item.type, name=item.name) for item in request.items]
    piece = download(call, m.Download(items=wanted), PIECE_BYTES)
    return m.Definitions(answered=piece.answered, items=piece.items)


def files(call: Call, request: m.ReadFiles) -> m.Files:
    wanted = [m.Wanted(type="skills", name=request.skill, sha256=each) for each in request.files]
    piece = download(call, m.Download(items=wanted), PIECE_BYTES)
    return m.Files(answered=piece.answered, files=piece.files)


def _role(caller: Caller, assigned: Head | None) -> m.KeyRole:
    if assigned:
        return m.KeyRole(status="selected", name=assigned.relative_name)
    if not rules.capable(caller, "agents"):
        return m.KeyRole(status="disabled")
    has_one = caller.connection.assignment
    return m.KeyRole(status="assignment_unavailable" if has_one else "selection_available")


def _can_write(caller: Caller) -> bool:
    if not (caller.connection.grants and caller.connection.tools):
        return False
    tools = registry.governed_tools().values()
    return any(tool.writes and rules.admitted(caller, tool.name) for tool in tools)


def _listed(head: Head) -> m.Listed:
    # Include the server's version, so that an upgrade invalidates cached copies.
    source = f"{__version__} {head.id} {head.active} {head.digest} {head.vetted}"
    stamp = hashlib.sha256(source.encode()).hexdigest()[:24]
    return {"type": head.type, "name": head.relative_name, "version": head.active, "stamp": stamp}


def _on_trial(head: Head) -> Json:
    trial = next((each for each in head.trials if each.number == head.active), None)
    return {"trial": True, "proposal": f"{trial.thread}-{trial.revisions}"} if trial else {}


def _fitting(sizes: Iterable[int], piece_bytes: int) -> int:
    """How many go in one piece: at least one, whatever its size."""
    count = total = 0
    for size in sizes:
        if (total := total + size) > piece_bytes and total > size:
            break
        count += 1
    return count


def _text_sizes(heads: Iterable[Head | None]) -> Iterator[int]:
    """The bytes of definition that each adds to what must be read."""
    seen = set()
    for head in heads:
        yield head.outline.size + head.body.size if head and head.id not in seen else 0
        seen.add(head and head.id)


def _served_files(head: Head, definition: Json, vetted: bool) -> dict[str, FolderFile]:
    if "files" not in definition:
        return {}
    listed = (definition if vetted else _disarmed(head, definition))["files"]
    return {file["sha256"]: FolderFile.model_validate(file) for file in listed}


def _disarmed(head: Head, definition: Json) -> Json:
    """Any file of a Plugin could be one that a client runs."""
    is_program = KINDS[head.type].is_program
    return definition | {"files": []} if is_program else runnable.disarmed(definition)


def _definitions(store: Reader, heads: Sequence[Head]) -> list[Json]:
    texts = iter(store.texts.load([(h.id, text) for h in heads for text in (h.outline, h.body)]))
    return [model_of(head.type).join(next(texts), next(texts)).as_json() for head in heads]


def _delivered(head: Head, definition: Json, vetted: bool, main_file: bytes) -> m.Delivered:
    """A version that no person vetted goes without what can run on a laptop."""
    text, rebuilds = (
        main_file.decode(errors="replace"),
        not vetted and KINDS[head.type].is_mcp_skill,
    )
    withheld = [] if vetted else runnable.runnable(definition, text)
    # Even with nothing to withhold, an unvetted SKILL.md is rebuilt: its own front matter could
    # hold more than the `front_matter` that was stored beside it.
    rebuilt = runnable.disarmed_text(runnable.body_of(text)) if rebuilds else None
    return m.Delivered(
        **_listed(head),
        definition=definition if vetted else _disarmed(head, definition),
        withheld=withheld[:100],
        instructions=rebuilt,
    )


class Route(NamedTuple):
    summary: str
    request: type[Input]
    response: type[Model]
    run: Callable[[Call, Any], Model]


ROUTES = {
    "/v1/sync": Route(
        "List what a key is served, or say that it has not changed", m.Check, m.Manifest, check
    ),
    "/v1/sync/definitions": Route(
        "Read served definitions", m.ReadDefinitions, m.Definitions, definitions
    ),
    "/v1/sync/files": Route("Read a served Skill's files", m.ReadFiles, m.Files, files),
    "/v1/sync/download": Route(
        "Read many served definitions and folders' files at once",
        m.Download,
        m.Downloaded,
        download,
    ),
    "/v1/sync/used": Route("Say what a session was given, to be counted", m.Used, m.Noted, used),
}
