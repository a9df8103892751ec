"""Loads one version of an item, of any type."""

import hashlib
from collections.abc import Sequence

from apistash.models.definitions.base import Definition
from apistash.models.definitions.by_type import model_of
from apistash.models.definitions.folder import FolderFile, Read
from apistash.models.errors import Refusal
from apistash.models.fields import NOUNS
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head, Version
from apistash.store.failures import TextGone
from apistash.store.reader import Reader


def not_found(type: ContentType) -> Refusal:
    return Refusal("not_found", f"There is no such {NOUNS[type]} or version.")


def version_of(store: Reader, head: Head, number: int) -> Version:
    # Judged by the head, so that a version written after it was read is never returned.
    if number > head.latest:
        raise not_found(head.type)
    found = store.lists.versions_numbered([(head.id, number)])
    if not found:
        raise TextGone
    return found[head.id, number]


def definition_of(store: Reader, head: Head, number: int | None = None) -> Definition:
    """The active version's definition, unless a number is given."""
    texts = head if number is None or number == head.active else version_of(store, head, number)
    outline, body = store.texts.load([(head.id, texts.outline), (head.id, texts.body)])
    return model_of(head.type).join(outline, body)


def is_vetted(store: Reader, heads: Sequence[Head]) -> list[bool]:
    """For each head, whether a person saved or approved the version that it serves.

    A head that is not migrated yet may not say so, and then its version is asked.
    """
    unsure = [(head.id, head.active) for head in heads if not (head.vetted or head.migrated)]
    versions = store.lists.versions_numbered(unsure).values()
    vetted = {each.item_id for each in versions if each.is_operators_in_format_1}
    return [head.vetted or head.id in vetted for head in heads]


def file_reader(
    store: Reader, item_id: str, ahead: Sequence[FolderFile] = (), sent: Sequence[bytes] = ()
) -> Read:
    """Reads an item's files, each once. Those `ahead` are read now, together."""
    known = {hashlib.sha256(content).hexdigest(): content for content in sent}
    known |= zip((f.sha256 for f in ahead), store.files.read(item_id, ahead), strict=True)

    def read(file: FolderFile) -> bytes:
        if file.sha256 not in known:
            [known[file.sha256]] = store.files.read(item_id, [file])
        return known[file.sha256]

    return read
