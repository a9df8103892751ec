"""Gives a laptop the definitions and files that it asks for, in pieces that fit a reply."""

import base64
from collections.abc import Iterable, Iterator, Sequence

from apistash import Json
from apistash.analysis import runnable
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import FolderFile
from apistash.models.definitions.skill import Skill
from apistash.models.kinds import KINDS
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.session.served import read_askable
from apistash.services.sync import download_models as m
from apistash.services.sync.check import listed
from apistash.services.sync.check_models import TYPES
from apistash.services.versions.load import is_vetted
from apistash.store.reader import Reader

PIECE_BYTES = 1_000_000
# In base64, this still fits in Lambda's reply.
LARGE_PIECE_BYTES = 2_500_000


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
    served = (definition if vetted else _disarmed(head, definition))["files"]
    return {file["sha256"]: FolderFile.model_validate(file) for file in served}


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
        **listed(head),
        definition=definition if vetted else _disarmed(head, definition),
        withheld=withheld[:100],
        instructions=rebuilt,
    )
