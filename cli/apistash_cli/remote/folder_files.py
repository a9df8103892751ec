"""Sends the files of a Skill or a Plugin to the server, and fetches them, a few at a time."""

import base64
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from apistash import Json
from apistash.models.definitions.folder import MAX_FILE_BYTES, FolderFile
from apistash.operations import ops
from apistash_cli.remote.api import Api
from apistash_cli.system import output
from apistash_cli.system.disk import read_bytes
from apistash_cli.system.failure import Failure

FILES_PER_REQUEST = 36
# Less than the server takes, so that only one large file comes near a transaction's limit.
BYTES_PER_REQUEST = 2 * 1024 * 1024
# So few go in the request that saves their version, whose transaction also holds its records.
INLINE_FILES, INLINE_BYTES = 24, 512 * 1024


class Unreadable(Failure):
    """A file is no longer what it was when its folder was read."""


def fit_inline(sizes: Sequence[int]) -> bool:
    return len(sizes) <= INLINE_FILES and sum(sizes) <= INLINE_BYTES


def inline(blobs: Mapping[str, Path | bytes]) -> list[str]:
    """The `files` of a request that saves a version, for files that were not staged."""
    return [base64.b64encode(unchanged(path, digest)).decode() for digest, path in blobs.items()]


def stage(api: Api, where: Json, blobs: Mapping[str, Path | bytes], *, quiet: bool = False) -> int:
    """Sends the files that the server lacks, and returns their number. Nothing is served yet.

    `where` is its `account`, `type`, `space` and `name`, and `blobs` are its files by SHA-256.
    """
    missing = api.admin(ops.skills.missing(files=list(blobs), **where))["missing"]
    sent = 0
    for batch in _batches({digest: blobs[digest] for digest in missing}):
        api.admin(
            ops.skills.stage(files=[base64.b64encode(each).decode() for each in batch], **where)
        )
        sent += len(batch)
        if not quiet:
            output.note(f"{where['name']}: sent {sent:,} of {output.count(len(missing), 'file')}")
    return sent


def _batches(blobs: Mapping[str, Path | bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    for digest, path in blobs.items():
        content = unchanged(path, digest)
        size = sum(map(len, [*batch, content]))
        if len(batch) == FILES_PER_REQUEST or (batch and size > BYTES_PER_REQUEST):
            yield batch
            batch = []
        batch.append(content)
    if batch:
        yield batch


def unchanged(path: Path | bytes, digest: str) -> bytes:
    if isinstance(path, bytes):
        return path
    with suppress(OSError, Failure):
        if hashlib.sha256(content := read_bytes(path, MAX_FILE_BYTES)).hexdigest() == digest:
            return content
    raise Unreadable(f"{path.name} changed while it was being sent; run the command again")


def fetch(
    api: Api, where: Json, version: int | None, files: Sequence[FolderFile]
) -> dict[str, bytes]:
    """The bytes of some of one version's files, by path."""

    def ask(paths: list[str]) -> Json:
        return api.admin(ops.skills.read(version=version, paths=paths, **where))

    return fetch_by(ask, where["name"], files)


def fetch_by(
    ask: Callable[[list[str]], Json], name: str, files: Sequence[FolderFile]
) -> dict[str, bytes]:
    """The same, from any operation that takes paths and answers with as many `files` as fit."""
    contents: dict[str, bytes] = {}
    while rest := files[len(contents) :]:
        answer = ask([file.path for file in rest])["files"]
        for file, found in zip(rest, answer, strict=False):
            contents[file.path] = base64.b64decode(found["content"])
            if hashlib.sha256(contents[file.path]).hexdigest() != file.sha256:
                raise Failure(f"{name} changed while it was being read. Try again.")
    return contents


def as_text(file: FolderFile, content: bytes) -> str:
    """A file's text, or a line that stands for it if it is not text."""
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := content.decode()):
            return text
    return f"(binary: {file.size:,} bytes, SHA-256 {file.sha256})\n"
