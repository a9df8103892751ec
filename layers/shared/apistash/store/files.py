"""The files of Skills, and the sweep of those that were staged and never saved."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Protocol

from apistash.models.records.core import File, Upload, now
from apistash.store import layout
from apistash.store.dynamo import Dynamo
from apistash.store.failures import Stale, StoreFailure, TextGone
from apistash.store.lists import Listing
from apistash.store.texts import unpacked
from apistash.store.transaction import Transaction

# Until then, a push that was cut off can go on from where it stopped.
STAGED_FILES_STAY = timedelta(hours=24)


class Wanted(Protocol):
    @property
    def sha256(self) -> str: ...
    @property
    def size(self) -> int: ...


class Files:
    def __init__(self, dynamo: Dynamo) -> None:
        self._dynamo = dynamo

    def read(self, item_id: str, wanted: Sequence[Wanted]) -> list[bytes]:
        return self.read_many([(item_id, each) for each in wanted])

    def read_many(self, wanted: Sequence[tuple[str, Wanted]]) -> list[bytes]:
        """The files of (item ID, file) pairs, in as few requests as their number allows."""
        contents = [content for content in self._find(wanted) if content is not None]
        if len(contents) < len(wanted):
            raise TextGone
        return contents

    def find(self, item_id: str, wanted: Sequence[Wanted]) -> list[bytes | None]:
        """Each file's bytes, or None for one that has been swept."""
        return self._find([(item_id, each) for each in wanted])

    def _find(self, wanted: Sequence[tuple[str, Wanted]]) -> list[bytes | None]:
        files = [File(item_id=id, sha256=each.sha256, size=each.size) for id, each in wanted]
        items = self._dynamo.get_many([at for file in files for at in layout.file_chunks(file)])
        contents = [unpacked(layout.file_chunks(file), items) for file in files]
        for file, content in zip(files, contents, strict=True):
            if content is not None and hashlib.sha256(content).hexdigest() != file.sha256:
                raise StoreFailure("a file does not match its digest")
        return contents

    def sweep(self, account: str | None, deadline: float) -> None:
        """Removes staged files that are too old, until `time.monotonic` passes the deadline."""
        lists = Listing(self._dynamo)
        while time.monotonic() < deadline:
            old = [each for each in lists.uploads(account) if now() - each.at > STAGED_FILES_STAY]
            if not old:
                return
            with suppress(Stale):  # a push has taken it up again
                self._remove_some(old[0])

    def _remove_some(self, upload: Upload) -> None:
        transaction, left = Transaction(self._dynamo), dict(upload.staged)
        size = 0
        # DynamoDB counts deleted items toward a transaction's 100 items and 4 MB.
        for sha256, bytes_ in upload.staged.items():
            if len(transaction) > 80 or (size and size + bytes_ > 3_000_000):
                break
            transaction.delete_file(File(item_id=upload.item_id, sha256=sha256, size=bytes_))
            size += left.pop(sha256)
        if left:
            transaction.put(upload.but(staged=left))
        else:
            transaction.delete(upload)
        transaction.commit(None)
