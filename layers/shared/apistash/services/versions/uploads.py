"""Stores a folder's files: ahead of a version in several requests, or in its own write."""

import hashlib
from collections.abc import Mapping, Sequence

from apistash.access import room
from apistash.models.definitions.folder import MAX_FILE_BYTES, MAX_FILES, MAX_FOLDER_BYTES
from apistash.models.errors import Fault, Refusal, bad_field
from apistash.models.records.core import File, Head, Upload, new_id, now
from apistash.models.space import Space
from apistash.services.author import Author
from apistash.store.transaction import Transaction

# With their chunks, these fit one transaction of 100 items and 4 MB.
FILES_PER_WRITE = 36
BYTES_PER_WRITE = MAX_FILE_BYTES
# A larger write takes two transactions, since emulators count its size in base64.
BYTES_IN_ONE_GO = BYTES_PER_WRITE * 2 // 3


def upload_for(author: Author, space: Space, name: str, head: Head | None) -> Upload:
    """The item's unfinished upload, or an empty one. For a new item, it reserves the ID."""
    target = head.id if head else f"{space.id} {name}"
    found = author.store.read(lambda snapshot: snapshot.upload(author.account_id, target))
    item_id = head.id if head else new_id()
    return found or Upload(account=author.account_id, target=target, item_id=item_id, at=now())


def missing(author: Author, upload: Upload, digests: Sequence[str]) -> list[str]:
    stored = author.store.lists.files_with(upload.item_id, digests)
    return [sha256 for sha256 in dict.fromkeys(digests) if sha256 not in stored]


def stage(author: Author, upload: Upload, contents: Sequence[bytes]) -> bool:
    """Stores files that no version holds yet. Returns whether any was new."""
    if not (new := _to_store(author, upload, _by_digest(contents))):
        return False
    staged = upload.staged | {file.sha256: file.size for file, _ in new}
    by = author.principal.person if author.principal else ""
    _require_room(author, upload := upload.but(staged=staged, at=now(), by=by))
    transaction = author.begin()
    transaction.put(upload)
    halves = sum(file.size for file, _ in new) > BYTES_IN_ONE_GO
    if halves:
        for file, content in new:
            transaction.check(file)  # had a version taken it meanwhile, the sweep would delete it
            transaction.put_file_chunks(file, content, slice(1, None, 2))
        transaction.commit(None)
        transaction = author.begin()
    for file, content in new:
        transaction.put(file)
        transaction.put_file_chunks(file, content, slice(0, None, 2 if halves else 1))
    transaction.commit(None)
    return True


def keep(
    transaction: Transaction,
    author: Author,
    upload: Upload,
    sizes: Mapping[str, int],
    contents: Sequence[bytes],
) -> int:
    """Makes a version's files permanent, in its transaction. Returns how many bytes are new.

    `sizes` are those of all its files, and `contents` any that were not staged.
    """
    sent = {sha256: data for sha256, data in _by_digest(contents).items() if sha256 in sizes}
    new = {}
    for file, content in _to_store(author, upload, sent):
        transaction.put_file(file, content)
        new[file.sha256] = file.size
    stored = author.store.lists.files_with(upload.item_id, sizes.keys() - new.keys())
    if ({sha256: file.size for sha256, file in stored.items()} | new) != sizes:
        raise bad_field("some have not been sent, or have another size; push it again", "files")
    left = {sha256: size for sha256, size in upload.staged.items() if sha256 not in sizes}
    if left and upload.target == upload.item_id:
        transaction.put(upload.but(staged=left))
    else:
        # Even an upload that is not stored is a condition: none may have begun meanwhile.
        transaction.delete(upload)
        if left:
            transaction.put(upload.but(revision="", target=upload.item_id, staged=left))
    return sum(new.values()) + sum(upload.staged.values()) - sum(left.values())


def _require_room(author: Author, upload: Upload) -> None:
    """Limits what one person has staged over all items, since no plan counts those bytes."""
    uploads = author.store.lists.uploads(author.account_id)
    own = [upload, *(u for u in uploads if u.by == upload.by and u.target != upload.target)]
    sizes = [size for each in own for size in each.staged.values()]
    if len(sizes) > 4 * MAX_FILES or sum(sizes) > 4 * MAX_FOLDER_BYTES:
        told = "Too many files were sent and never saved. They are removed in a day."
        raise Refusal("limit_exceeded", told)
    room.require_room(author.account, {"stored_bytes": sum(sizes)})


def _by_digest(contents: Sequence[bytes]) -> dict[str, bytes]:
    return {hashlib.sha256(content).hexdigest(): content for content in contents}


def _to_store(
    author: Author, upload: Upload, files: Mapping[str, bytes]
) -> list[tuple[File, bytes]]:
    """Those of the files that are missing, if they fit one request."""
    sizes = {sha256: len(files[sha256]) for sha256 in missing(author, upload, list(files))}
    if len(sizes) > FILES_PER_WRITE or sum(sizes.values()) > BYTES_PER_WRITE:
        cause = f"one request can add {FILES_PER_WRITE} files and 3 MiB; send them in parts"
        raise Refusal.of([Fault(("files",), cause)], "limit_exceeded")
    return [
        (File(item_id=upload.item_id, sha256=s, size=size), files[s]) for s, size in sizes.items()
    ]
