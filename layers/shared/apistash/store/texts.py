"""The texts of versions. They never change, so they are cached by their digest."""

import zlib
from collections.abc import Iterator, Sequence

from pydantic_core import from_json

from apistash import Json
from apistash.models.records.core import CHUNK_BYTES, TextRef
from apistash.store import layout
from apistash.store.cache import MIB, Cache
from apistash.store.dynamo import Dynamo
from apistash.store.failures import StoreFailure, TextGone
from apistash.store.layout import Address, Item

Wanted = tuple[str, TextRef]


def chunk_items(item_id: str, text: bytes) -> Iterator[tuple[Address, Item]]:
    return packed(layout.chunks(item_id, TextRef.of(text)), text)


def packed(addresses: Sequence[Address], content: bytes) -> Iterator[tuple[Address, Item]]:
    # Cut before compressing, so that the number of chunks does not depend on zlib's version.
    for index, address in enumerate(addresses):
        chunk = zlib.compress(content[index * CHUNK_BYTES : (index + 1) * CHUNK_BYTES])
        yield address, {"format": {"N": "1"}, "text": {"B": chunk}}


def unpacked(addresses: Sequence[Address], items: dict[Address, Item]) -> bytes | None:
    """The bytes that these chunks hold, or None if one is missing."""
    if any(address not in items for address in addresses):
        return None
    for address in addresses:
        layout.require_known_format(items[address])
    return b"".join(zlib.decompress(items[address]["text"]["B"]) for address in addresses)


class Texts:
    def __init__(self, dynamo: Dynamo) -> None:
        self._dynamo = dynamo
        self._cache: Cache[tuple[str, str], Json] = Cache(32 * MIB)

    def load(self, wanted: Sequence[Wanted]) -> list[Json]:
        """The texts of (item ID, reference) pairs, parsed. Callers must not change them."""
        texts = [text for text in self.find(wanted) if text is not None]
        if len(texts) < len(wanted):
            raise TextGone
        return texts

    def find(self, wanted: Sequence[Wanted]) -> list[Json | None]:
        cached = [self._cache.get((item_id, ref.digest)) for item_id, ref in wanted]
        missing = [pair for pair, text in zip(wanted, cached, strict=True) if text is None]
        items = self._dynamo.get_many([at for pair in missing for at in layout.chunks(*pair)])
        return [
            self._assemble(*pair, items) if text is None else text
            for pair, text in zip(wanted, cached, strict=True)
        ]

    def _assemble(self, item_id: str, ref: TextRef, items: dict[Address, Item]) -> Json | None:
        if (text := unpacked(layout.chunks(item_id, ref), items)) is None:
            return None
        if TextRef.of(text) != ref:
            raise StoreFailure("a text does not match its digest")
        parsed: Json = from_json(text)
        # One emoji makes Python store a whole string at four bytes a character.
        self._cache.put(
            (item_id, ref.digest), parsed, 1000 + ref.size * (2 if text.isascii() else 4)
        )
        return parsed
