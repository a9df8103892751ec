"""Refuses a credential that is new to an item. One that it already stores may be saved again."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain, islice

from apistash.analysis.credentials import require_none, texts_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import MAX_FOLDER_BYTES, files_of
from apistash.models.errors import Place
from apistash.models.records.core import Head
from apistash.services.versions.load import definition_of
from apistash.store.store import Store

VERSIONS_SEARCHED = 20
BYTES_SEARCHED = 2 * MAX_FOLDER_BYTES


def refuse_in_version(
    store: Store, head: Head | None, definition: Definition, contents: Sequence[bytes], note: str
) -> None:
    """Checks a definition, its note and `contents`, the files that were not staged."""
    paths = {each.sha256: each.path for each in files_of(definition)}
    sent = {paths.get(sha256(each).hexdigest(), "files"): each for each in contents}
    new = chain(texts_of(definition.as_json()), texts_of(sent), texts_of(note, ("note",)))
    require_none(new, _stored(store, head))


def refuse_in_files(store: Store, head: Head | None, contents: list[bytes]) -> None:
    require_none(texts_of(contents, ("files",)), _stored(store, head))


def _stored(store: Store, head: Head | None) -> Iterator[tuple[Place, str]]:
    """The texts of the active version, and then those of the newest ones."""
    if head is None:
        return
    newest = islice(range(head.latest, 0, -1), VERSIONS_SEARCHED)
    seen, room = set[str](), BYTES_SEARCHED
    for number in filter(None, dict.fromkeys((head.active, *newest))):
        definition = definition_of(store, head, number)
        yield from texts_of(definition.as_json())
        files = [each for each in files_of(definition) if each.sha256 not in seen]
        seen.update(each.sha256 for each in files)
        if (room := room - sum(each.size for each in files)) >= 0 and files:
            yield from texts_of(list(store.files.read(head.id, files)))
