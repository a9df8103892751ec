"""YAML as plain data, with the line and column of every value, and none of YAML's guesses.

Only `true`, `false`, `null` and decimal numbers are read as anything but text. So `no` is the word,
and a date is left for the field that holds it to judge.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from apistash.models.errors import Place

MAX_FILE_BYTES = 200 * 1024 * 1024
MAX_DEPTH = 64
MAX_VALUES = 2_000_000
# How much text aliases may repeat. Each costs a few bytes to write, and its whole text to use.
MAX_REPEATED_CHARACTERS = 200 * 1024 * 1024

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?")
_TAG_LIKE_COMMENT = re.compile(r"[ \t]+#[^\s#]")
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Position = tuple[int, int]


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
    positions: dict[Place, Position] = field(default_factory=dict)

    def position_of(self, place: Place) -> Position | None:
        """That of the value, or else of the nearest thing that holds it."""
        outward = (place[:length] for length in range(len(place), -1, -1))
        return next((self.positions[each] for each in outward if each in self.positions), None)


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
        self._events = yaml.parse(text, _Loader)
        self._tree = Tree()
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = self._characters = self._repeated = 0

    def build(self) -> Tree:
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            if self._tree.data is None:
                self._tree.data = self._value(event, ())
            elif getattr(event, "value", None) != "":
                raise BadYaml(event.start_mark, "a second document starts here; a file holds one")
        return self._tree

    def _value(self, event: Any, place: Place) -> Any:
        self._tree.positions.setdefault(place, _position(event.start_mark))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise BadYaml(
                    event.start_mark,
                    f"*{event.anchor} names no anchor; quote text that starts with *",
                )
            value, values, characters = self._anchors[event.anchor]
            self._count(event, values)
            self._repeat(event, characters)
            return value
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise BadYaml(event.start_mark, "tags are not read; quote text that starts with !")
        if len(place) > MAX_DEPTH:
            raise BadYaml(event.start_mark, f"nested deeper than the limit of {MAX_DEPTH}")
        values, characters = self._values, self._characters
        self._count(event, 1)
        if isinstance(event, yaml.ScalarEvent):
            self._characters += len(event.value)
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(inner := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(inner, (*place, len(value))))
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = (
                value,
                self._values - values,
                self._characters - characters,
            )
        return value

    def _count(self, event: Any, values: int) -> None:
        self._values += values
        if self._values > self._most_values:
            raise TooLarge(
                event.start_mark,
                f"over the limit of {self._most_values:,} values, aliases included",
            )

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
        if text.lower() in _CONSTANTS and text in (text.lower(), text.upper(), text.title()):
            return _CONSTANTS[text.lower()]
        if number := _NUMBER.fullmatch(text):
            return float(text) if number[2] else int(text)
        return text

    def _mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise BadYaml(
                    key.start_mark, "a key must be text; quote text that starts with { or ["
                )
            if key.value in own:
                first = self._tree.positions[*place, key.value][0]
                raise BadYaml(
                    key.start_mark, f"duplicate key '{key.value[:64]}', first on line {first}"
                )
            self._characters += len(key.value)
            self._tree.positions[*place, key.value] = _position(key.start_mark)
            own[key.value] = self._value(next(self._events), (*place, key.value))
        merged = own.get("<<", [])
        sources = merged if isinstance(merged, list) else [merged]
        if all(isinstance(source, dict) for source in sources):
            own.pop("<<", None)
            for source in sources:
                own |= {name: value for name, value in source.items() if name not in own}
        return own
