"""YAML as plain data, with the line and column of every value, and none of YAML's guesses.

Only `true`, `false`, `null` and decimal numbers are read as anything but text. So `no` is the word,
and a date is left for the field that holds it to judge.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from apistash.models.errors import Place

MAX_FILE_BYTES = 200 * 1024 * 1024
MAX_DEPTH = 32
MAX_VALUES = 2_000_000
# In one entry of a top-level list or mapping. The largest that the server takes has far fewer.
MAX_ENTRY_VALUES = 100_000
ENTRY_DEPTH = 2
# Past the first values, each must come with this much text. Ordinary content has several times it.
FREE_VALUES, CHARACTERS_PER_VALUE = 200_000, 8
# How much text aliases may repeat. Each costs a few bytes to write, and its whole text to use.
MAX_REPEATED_CHARACTERS = 200 * 1024 * 1024

TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"
ENTRY_TOO_LARGE = f"one entry is over the limit of {MAX_ENTRY_VALUES:,} values"

_CONSTANTS = {
    spelling: value
    for word, value in {"": None, "~": None, "null": None, "true": True, "false": False}.items()
    for spelling in (word, word.upper(), word.title())
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?")
_TAG_LIKE_COMMENT = re.compile(r"[ \t]+#[^\s#]")

Position = tuple[int, int]
# Where each value of a list or mapping starts, in the data's own shape. It costs a value one
# number however deep it is, and a list or mapping a pair of that number and its own `Starts`.
Starts = list[Any] | dict[str, Any]


def _position(mark: Any) -> Position:
    return mark.line + 1, mark.column + 1


class BadYaml(Exception):
    def __init__(self, mark: Any, cause: str) -> None:
        self.position: Position | None = _position(mark) if mark else None
        self.cause = cause


class TooLarge(BadYaml):
    """It is valid YAML as far as it was read, but holds too much."""


@dataclass
class Tree:
    data: Any = None
    # Where the whole value starts, as an entry of `Starts`.
    start: Any = None

    def position_of(self, place: Place) -> Position | None:
        """The line and column of a value, or else of the nearest thing that holds it."""
        found = self.start
        for step in place:
            try:
                found = found[1][step]
            except (TypeError, LookupError):
                break
        return None if found is None else _unpacked(found)


def _packed(mark: Any) -> int:
    return int(mark.line << 32 | mark.column)


def _unpacked(start: Any) -> Position:
    line, column = divmod(start if isinstance(start, int) else start[0], 1 << 32)
    return line + 1, column + 1


def events_in(text: str) -> Iterator[Any]:
    """The parser's events. It is libyaml's, if PyYAML was built with that."""
    return iter(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))


def parse(
    text: str, most_values: int = MAX_VALUES, most_repeated: int = MAX_REPEATED_CHARACTERS
) -> Tree:
    text = text.lstrip("\ufeff")  # the parser would skip it without counting it
    try:
        return _Builder(text, most_values, most_repeated).build()
    except yaml.MarkedYAMLError as error:
        cause = f"not valid YAML: {error.problem} {error.context or ''}".strip()
        at = error.problem_mark.index if error.problem_mark else 0
        start = text.rfind("\n", 0, max(text.rfind("\n", 0, at), 0)) + 1
        end = text.find("\n", at)
        if odd := re.search(r"(?m)^ *\t|\xa0", text[start : end if end >= 0 else None]):
            what = "a no-break space" if odd[0] == "\xa0" else "a tab"
            cause += f"; this line or the last has {what} where YAML needs plain spaces"
        raise BadYaml(error.problem_mark, cause) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0))
        mark = yaml.Mark("", 0, line, 0, None, 0)
        raise BadYaml(mark, f"holds the control character U+{error.character:04X}") from None


class _Builder:
    def __init__(self, text: str, most_values: int, most_repeated: int) -> None:
        self._text, self._most_values, self._most_repeated = text, most_values, most_repeated
        self._events = events_in(text)
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}
        self._values = self._characters = self._repeated = self._before_entry = self._deepest = 0
        self._room = FREE_VALUES + len(text) // CHARACTERS_PER_VALUE

    def build(self) -> Tree:
        tree = Tree()
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            if tree.data is None:
                tree = Tree(*self._value(event, 0, event.start_mark))
            elif getattr(event, "value", None) != "":
                raise BadYaml(event.start_mark, "a second document starts here; a file holds one")
        return tree

    def _value(self, event: Any, depth: int, mark: Any) -> tuple[Any, Any]:
        """The value, and its entry of `Starts`. `mark` is its own start, or its key's."""
        start: Any = _packed(mark)
        if depth <= ENTRY_DEPTH:
            self._before_entry = self._values
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth), start
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise BadYaml(event.start_mark, "tags are not read; quote text that starts with !")
        if depth > MAX_DEPTH:
            raise BadYaml(event.start_mark, TOO_DEEP)
        self._room -= 1
        if self._room < 0:
            cause = f"over the limit of one value for every {CHARACTERS_PER_VALUE} characters"
            raise TooLarge(event.start_mark, cause)
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        self._count(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            self._characters += len(event.value)
            value = self._scalar(event)
        else:
            read = self._list if isinstance(event, yaml.SequenceStartEvent) else self._mapping
            value, starts = read(depth + 1)
            start = start, starts
        if event.anchor:
            size = self._values - values, self._characters - characters
            self._anchors[event.anchor] = value, *size, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value, start

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            cause = f"*{event.anchor} names no anchor; quote text that starts with *"
            raise BadYaml(event.start_mark, cause)
        value, values, characters, height = self._anchors[event.anchor]
        self._deepest = max(self._deepest, depth + height)
        if self._deepest > MAX_DEPTH:
            raise BadYaml(event.start_mark, TOO_DEEP)
        self._count(event, values, depth)
        self._repeat(event, characters)
        return value

    def _count(self, event: Any, values: int, depth: int) -> None:
        self._values += values
        if self._values > self._most_values:
            raise TooLarge(
                event.start_mark,
                f"over the limit of {self._most_values:,} values, aliases included",
            )
        if self._values - self._before_entry > MAX_ENTRY_VALUES and depth >= ENTRY_DEPTH:
            raise TooLarge(event.start_mark, ENTRY_TOO_LARGE)

    def _repeat(self, event: Any, characters: int) -> None:
        self._characters += characters
        self._repeated += characters
        if self._repeated > self._most_repeated:
            raise TooLarge(
                event.start_mark,
                f"aliases repeat over the limit of {self._most_repeated:,} characters",
            )

    def _scalar(self, event: Any) -> Any:
        text: str = event.value
        if event.style or event.tag:
            return text
        end = event.end_mark
        if text and _TAG_LIKE_COMMENT.match(self._text, end.index):
            cause = "' #' starts a comment here; quote the text, or put a space after the #"
            raise BadYaml(end, cause)
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if number := _NUMBER.fullmatch(text):
            return float(text) if number[2] else int(text)
        return text

    def _list(self, depth: int) -> tuple[Any, Starts]:
        values, starts = [], []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            value, start = self._value(event, depth, event.start_mark)
            values.append(value)
            starts.append(start)
        return values, starts

    def _mapping(self, depth: int) -> tuple[Any, Starts]:
        own, starts = dict[str, Any](), dict[str, Any]()
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise BadYaml(
                    key.start_mark, "a key must be text; quote text that starts with { or ["
                )
            if key.value in own:
                first = _unpacked(starts[key.value])[0]
                raise BadYaml(
                    key.start_mark, f"duplicate key '{key.value[:64]}', first on line {first}"
                )
            self._characters += len(key.value)
            found = self._value(next(self._events), depth, key.start_mark)
            own[key.value], starts[key.value] = found
        merged = own.get("<<", [])
        sources = merged if isinstance(merged, list) else [merged]
        if all(isinstance(source, dict) for source in sources):
            own.pop("<<", None)
            for source in sources:
                own |= {name: value for name, value in source.items() if name not in own}
        return own, starts
