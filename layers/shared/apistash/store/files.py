"""Reads the files of Skills and Plugins."""

from __future__ import annotations  # so that naming a record does not load its module

import hashlib
from collections.abc import Sequence
from typing import Protocol

from apistash.models.records import core as r
from apistash.store import layout
from apistash.store.dynamo import Dynamo
from apistash.store.failures import StoreFailure, TextGone
from apistash.store.texts import unpacked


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
        files = [r.File(item_id=id, sha256=each.sha256, size=each.size) for id, each in wanted]
        items = self._dynamo.get_many([at for file in files for at in layout.file_chunks(file)])
        contents = [unpacked(layout.file_chunks(file), items) for file in files]
        for file, content in zip(files, contents, strict=True):
            if content is not None and hashlib.sha256(content).hexdigest() != file.sha256:
                raise StoreFailure("a file does not match its digest")
        return contents
