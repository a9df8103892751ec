"""Ranks items by some words, with BM25 over their names, descriptions and texts.

The server and an offline laptop both use it, so it needs only the standard library. All that it
knows of how rare a word is comes from the documents that it is given, so no other affects a rank.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from apistash import Json
from apistash.analysis.stems import stem

LONGEST_QUERY = 1_000
MOST_QUERY_WORDS = 32
# Of an item's text, so many characters are looked at, and their stems may take so many.
READ_CHARACTERS, INDEXED_CHARACTERS = 50_000, 2_000

# What one match counts for in each field.
_IN_NAME, _IN_DESCRIPTION, _IN_TEXT = 2.0, 1.0, 0.25
# A word that only begins as the query's does counts for this part of a match.
_PARTLY, _PREFIX = 0.3, 4
_SATURATION, _BY_LENGTH = 1.2, 0.3

# Chinese and Japanese have no spaces, so each pair of characters is taken for a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]{{1,40}}(?:\+\+|#(?!\w))?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENT = re.compile("[\u0300-\u036f]")
_HEADING = re.compile(r"(?m)^#{1,6} .*")
COMMON_WORDS = frozenset(
    """a about all also am an and any are as at be been but by can could do does for from give has
    have he her here his how i if in into is it its just let like ll m may me more my need no not of
    on or our please re s she should so some such t than that the their them then there these they
    this those to us ve want was we were what when where which who why will with would you your
    """.split()  # noqa: SIM905
)


class Document(NamedTuple):
    """Each field's stems, with a space before and after each, so that a match is a substring."""

    name: str
    description: str
    text: str

    @classmethod
    def of(cls, name: str, description: str, indexed: str) -> "Document":
        """`indexed` is what `indexed_words` gave for its text."""
        named, described = "  ".join(_stems(name, with_common=True)), "  ".join(_stems(description))
        return cls(f" {named} ", f" {described} ", f" {indexed} ")


def indexed_words(definition: Json, main_file: str = "") -> str:
    """The first different stems of an item's text, with those of its headings before the rest.

    A folder's text is its main file, and then the names of its files.
    """
    parts = [definition, *definition.get("components", ())]
    fields = ("name", "load_when", "identity", "instructions", "template")
    own = (each.get(field, "")[:READ_CHARACTERS] for field in fields for each in parts)
    paths = (file["path"].rpartition(".")[0] for file in definition.get("files", ()))
    text = "\n".join([*own, main_file, *paths])[:READ_CHARACTERS]
    stems, room = dict[str, None](), INDEXED_CHARACTERS
    for each in _stems("\n".join([*_HEADING.findall(text), text])):
        if each not in stems and (room := room - len(each) - 1) < 0:
            break
        stems[each] = None
    return " ".join(stems)


def ranked(query: str, documents: Sequence[Document]) -> list[int]:
    """The positions of the documents that have one of the words, or its beginning, the best first.

    Those that rank alike keep their order.
    """
    query = query[:LONGEST_QUERY]
    words = dict.fromkeys(_stems(query)) or dict.fromkeys(_stems(query, with_common=True))
    usual = sum(len(each.description) for each in documents) / (len(documents) or 1)
    brevity = [1 / (1 - _BY_LENGTH + _BY_LENGTH * len(d.description) / usual) for d in documents]
    scores, found = [0.0] * len(documents), set[int]()
    for word in islice(words, MOST_QUERY_WORDS):
        whole = f" {word} "
        typed, start = (
            (f" {word}", f" {word[:_PREFIX]}") if len(word) >= _PREFIX else (whole, whole)
        )
        near = _holding(start, documents, range(len(documents)))
        found.update(_holding(typed, documents, near))
        for piece, share in ((whole, 1.0), (start, _PARTLY)):
            holders = _holding(piece, documents, near)
            rarity = math.log(1 + (len(documents) - len(holders) + 0.5) / (len(holders) + 0.5))
            for at in holders:
                count = _count(piece, documents[at], brevity[at])
                scores[at] += share * rarity * count / (count + _SATURATION)
    # Whoever types an item's name means that item.
    name = Document.of(query, "", "").name
    return sorted(found, key=lambda at: (not documents[at].name.endswith(name), -scores[at], at))


def _holding(piece: str, documents: Sequence[Document], among: Iterable[int]) -> list[int]:
    return [
        at
        for at in among
        if piece in (it := documents[at]).text or piece in it.description or piece in it.name
    ]


def _count(piece: str, document: Document, brevity: float) -> float:
    elsewhere = (piece in document.name) * _IN_NAME + (piece in document.text) * _IN_TEXT
    return document.description.count(piece) * brevity * _IN_DESCRIPTION + elsewhere


def _stems(text: str, *, with_common: bool = False) -> Iterator[str]:
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    for word in (found[0] for found in _WORD.finditer(plain.casefold())):
        if not word.isascii() and _IS_UNSPACED.match(word):
            yield from (word[at : at + 2] for at in range(max(1, len(word) - 1)))
        elif with_common or word not in COMMON_WORDS:
            yield stem(word)
