"""Loads one version of an item, of any type."""

from apistash.models.definitions.base import Definition
from apistash.models.errors import Refusal
from apistash.models.fields import NOUNS
from apistash.models.kinds import KINDS, ContentType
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
    return KINDS[head.type].definition.join(outline, body)
