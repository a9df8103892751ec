"""Reduces an English word to its stem, so that "refunds" finds "refunding".

It is the algorithm of M. F. Porter, "An algorithm for suffix stripping" (1980). Stems are stored
with each version, so a change to it needs a migration.
"""

from functools import lru_cache


def _table(pairs: str) -> list[tuple[str, str]]:
    """Each `ending>replacement`, the longest ending first."""
    split = (each.partition(">") for each in pairs.split())
    return sorted(((old, new) for old, _, new in split), key=lambda pair: -len(pair[0]))


_DOUBLE_SUFFIXES = _table(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
    "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous "
    "aliti>al iviti>ive biliti>ble logi>log"
)
_LIGHT_SUFFIXES = _table("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_LAST_SUFFIXES = _table(
    "al ance ence er ic able ible ant ement ment ent sion>s tion>t ou ism ate iti ous ive ize"
)


@lru_cache(maxsize=30_000)
def stem(word: str) -> str:
    """The stem of a lower-case word. One that is short, or not all ASCII letters, is kept whole."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _without_tense(_singular(word))
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    for suffixes in (_DOUBLE_SUFFIXES, _LIGHT_SUFFIXES):
        old, new = _ending(word, suffixes)
        if old and _syllables(word.removesuffix(old)):
            word = word.removesuffix(old) + new
    old, new = _ending(word, _LAST_SUFFIXES)
    if old and _syllables(shorter := word.removesuffix(old) + new) > 1:
        word = shorter
    if word.endswith("e") and _syllables(word[:-1]) > 0 and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _syllables(word) > 1 else word


def _ending(word: str, suffixes: list[tuple[str, str]]) -> tuple[str, str]:
    return next((pair for pair in suffixes if word.endswith(pair[0])), ("", ""))


def _singular(word: str) -> str:
    if word.endswith(("sses", "ies")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_tense(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _syllables(word[:-3]) else word
    base = word.removesuffix("ed" if word.endswith("ed") else "ing")
    if base == word or "v" not in _shape(base):
        return word
    if base.endswith(("at", "bl", "iz")) or _is_short(base):
        return base + "e"
    is_doubled = base[-2:-1] == base[-1] and base[-1] not in "aeioulsz"
    return base[:-1] if is_doubled else base


def _shape(word: str) -> str:
    """A `v` for each vowel, and a `c` for each consonant. After a consonant, y is a vowel."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _syllables(word: str) -> int:
    """Porter's measure: how often a consonant follows a vowel."""
    return _shape(word).count("vc")


def _is_short(word: str) -> bool:
    """Whether it is like "hop", which is another word with an e after it."""
    return _syllables(word) == 1 and _shape(word).endswith("cvc") and word[-1] not in "wxy"
