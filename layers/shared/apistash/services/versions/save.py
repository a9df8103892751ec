"""Saving a version, and publishing one. A version is served only once it has been published."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.models.kinds import KINDS, ContentType
from apistash.models.records.core import VERSION_BYTES, Head, TextRef, Version, new_id, now
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.services.versions import credentials, uploads
from apistash.services.versions.load import file_reader
from apistash.services.versions.words import words_of
from apistash.store.transaction import Transaction


class Saved(NamedTuple):
    version: Version
    # How many bytes it adds to what the item stores.
    size: int

    def onto(self, head: Head) -> Head:
        """The head with this as its latest version. What it serves does not change."""
        return head.but(latest=self.version.number, stored=head.stored and head.stored + self.size)

    def as_draft(self, space: Space, type: ContentType, name: str) -> Head:
        """The head of a new item whose first version this is. It serves nothing yet."""
        return Head(
            id=self.version.item_id,
            type=type,
            space=space,
            name=name,
            exposed=False,
            optional=KINDS[type].starts_optional,
            active=0,
            latest=1,
            stored=self.size,
            updated_at=self.version.at,
            **self.version.content() | {"weights": {}},
        )


def save(
    transaction: Transaction,
    author: Author,
    place: Head | tuple[Space, str],
    definition: Definition,
    contents: Sequence[bytes] = (),
    **marks: Any,
) -> Saved:
    """Adds a version to a transaction: the next of an item, or the first of a space and name.

    `contents` are files that it needs and that were not staged. `marks` are fields of the version.
    """
    head, (space, name) = (
        (place, (place.space, place.name)) if isinstance(place, Head) else (None, place)
    )
    credentials.refuse_in_version(author.store, head, definition, contents, marks.get("note", ""))
    item_id, texts, size = head.id if head else new_id(), definition.texts(), VERSION_BYTES
    if sizes := definition.file_sizes():
        upload = uploads.upload_for(author, space, name, head)
        item_id = upload.item_id
        size += uploads.keep(transaction, author, upload, sizes, contents)
    if isinstance(definition, Folder):
        definition.check_files(name, file_reader(author.store, item_id, sent=contents))
    outline, body = refs = [TextRef.of(text) for text in texts]
    for text, ref in zip(texts, refs, strict=True):
        if head is None or ref not in (head.outline, head.body):
            transaction.put_text(item_id, text)
            size += ref.size
    words = words_of(author.store, item_id, definition, contents)
    version = Version(
        item_id=item_id,
        number=head.latest + 1 if head else 1,
        description=definition.description,
        outline=outline,
        body=body,
        weights=definition.weights(),
        words=words,
        author=author.actor,
        by=author.principal.person if author.principal else "",
        at=now(),
        based_on=head.active if head else 0,
        **{"vetted": author.in_person, "upstream": head and head.upstream} | marks,
    )
    transaction.put(version)
    return Saved(version, size + len(words.encode()))


def published(version: Version) -> dict[str, Any]:
    """The fields of a head that serves this version. Its trials end, so everybody gets this one."""
    return version.content() | {"active": version.number, "updated_at": version.at, "trials": []}
