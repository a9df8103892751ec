"""A Custom Tool's regular expressions: how they are matched, and how much work that can be.

The engine never backtracks, but it writes out each counted repeat, so `\\p{L}{200}` takes 10 MB.
It has no setting for size or time, so both are estimated here from the pattern's text.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from pydantic_core import SchemaValidator, core_schema

# What one character of a pattern costs to compile. The unit is an ASCII letter: some 50 bytes.
UNICODE_CLASS = 1500
_ANY_CHARACTER = 30
_CASE_FOLDING = 20_000
_ENGINES_LIMIT = 400_000
_WHILE_MATCHING = 40_000  # a pattern that has been used keeps up to 2 MB more
_KEPT_AT_MOST = 4_500_000  # room for the largest tool's patterns

# JSON Schema's classes are ASCII, as JavaScript's are. The engine's own are Unicode.
_CLASSES = {r"\d": "[0-9]", r"\D": "[^0-9]", r"\w": "[0-9A-Za-z_]", r"\W": "[^0-9A-Za-z_]"}
_TOKEN = re.compile(r"(?s)\\[pPxuU]\{[^}]*\}|\\[pP]?.|\[\^?\]?|\{[\d\s,]+\}|\(\?[a-zA-Z-]*[:)]|.")

Matcher = Callable[[str], bool]


@dataclass(frozen=True)
class Cost:
    to_compile: int
    per_byte: int  # the most steps that one byte of a text can take


_compiled: dict[str, tuple[Matcher, int]] = {}


def matcher(pattern: str) -> Matcher:
    """Compiles a search that takes time linear in the text, and keeps it while there is room."""
    if (kept := _compiled.get(pattern)) is None:
        size = cost_of(pattern).to_compile + _WHILE_MATCHING
        if size + sum(each for _, each in list(_compiled.values())) > _KEPT_AT_MOST:
            _forget_all()
        kept = _compiled[pattern] = _compile(pattern), size
    return kept[0]


def _forget_all() -> None:
    _compiled.clear()
    # pydantic keeps its latest patterns too, whatever their size, and only new ones push them out.
    for number in range(512):
        _compile(str(number))


def _compile(pattern: str) -> Matcher:
    in_ascii = re.sub(r"\\.", lambda escape: _CLASSES.get(escape[0], escape[0]), pattern)
    schema = core_schema.str_schema(pattern=in_ascii, regex_engine="rust-regex")
    return SchemaValidator(schema).isinstance_python


def tokens(pattern: str) -> Iterator[str]:
    """Splits a pattern so that each escape, character class and repeat count is one piece."""
    piece, depth = "", 0
    for token in _TOKEN.findall(pattern):
        piece += token
        depth += token.startswith("[") - (token == "]" and depth > 0)
        if depth == 0:
            yield piece
            piece = ""
    if piece:
        yield piece


@lru_cache(maxsize=256)
def cost_of(pattern: str) -> Cost:
    """Errs on the high side. It takes any text, even one that the engine would refuse."""
    flags = set("".join(re.findall(r"\(\?([a-zA-Z-]*)", pattern)))
    pieces = list(tokens(pattern))
    folding = len(re.findall(r"\[|\\[pP]", pattern)) * _CASE_FOLDING if flags & {"i", "x"} else 0
    # A comment, or a bracket in a group's name or at a range's end, hides what a count applies to.
    is_unclear = (
        "x" in flags
        or re.search(r"\(\?P?<[^>]*[\[\]]", pattern)
        or any("-[" in piece for piece in pieces)
    )
    if is_unclear and "{" in pattern:
        return Cost(_ENGINES_LIMIT + folding, _ENGINES_LIMIT)
    return Cost(
        _written_out(pieces, _weight) + folding,
        len(pieces) if _has_one_path(pieces) else _written_out(pieces, lambda _: 1),
    )


def _written_out(pieces: list[str], weight: Callable[[str], int]) -> int:
    """Sums the pieces' weights, each times the counts of the repeats around it."""
    groups = [[0]]
    for piece in pieces:
        if piece.startswith("(") and not piece.endswith(")"):
            groups.append([1])
        elif piece == ")" and len(groups) > 1:
            inner = groups.pop()
            groups[-1].append(sum(inner))
        elif _is_repeat(piece):
            groups[-1][-1] = groups[-1][-1] * max([1, *map(int, re.findall(r"\d+", piece))]) + 1
        else:
            groups[-1].append(weight(piece))
    return sum(map(sum, groups))


def _weight(piece: str) -> int:
    if re.search(r"\\[pP]", piece):
        return UNICODE_CLASS
    is_wide = piece == "." or not piece.isascii() or re.search(r"\[\^|\\[sSDWxuU]", piece)
    return len(piece) + (_ANY_CHARACTER if is_wide else 0)


def _is_repeat(piece: str) -> bool:
    return piece[0] in "*+?{"


def _has_one_path(pieces: list[str]) -> bool:
    """True of a pattern like `^[a-z]{1,5000}$`, whose count adds no ways to match."""
    branches = any(piece[0] in "(|" for piece in pieces)
    return pieces[:1] == ["^"] and not branches and sum(map(_is_repeat, pieces)) <= 1
