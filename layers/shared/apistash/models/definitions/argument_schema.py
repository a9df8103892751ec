"""The part of JSON Schema that a Custom Tool's arguments may use.

It is what can be checked with no fetch and with bounded work: no reference, and patterns only for
an engine that never backtracks. `clients/tool_schema.py` rewrites it for clients.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import SchemaError

from apistash import Json
from apistash.models.base import invalid, over_limit
from apistash.models.definitions.patterns import UNICODE_CLASS, cost_of, matcher
from apistash.models.definitions.prompt import ARGUMENT
from apistash.models.errors import Place

MAX_DEPTH = 10
MAX_PATTERNS = 32
MAX_PATTERN_CHARACTERS = 256
MAX_UNICODE_LETTERS = 2000  # what all the patterns may weigh: 100 MB, and a second to compile

_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_AT_ROOT = ("type", "properties", "required", "additionalProperties", "title", "description")


def _names(value: Any) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(each, str) for each in value)
        and len(set(value)) == len(value)
    )


def _types(value: Any) -> bool:
    return value in _TYPES or (_names(value) and bool(value) and set(value) <= set(_TYPES))


_KINDS: list[tuple[str, Callable[[Any], bool], str]] = [
    ("type", _types, f"one of {', '.join(_TYPES)}, or a list of them"),
    ("title description format pattern $comment", lambda v: isinstance(v, str), "a string"),
    ("uniqueItems deprecated", lambda v: isinstance(v, bool), "true or false"),
    ("required", _names, "a list of distinct names"),
    ("properties items not", lambda v: isinstance(v, dict), "an object"),
    ("additionalProperties", lambda v: isinstance(v, bool | dict), "true, false or a schema"),
    (
        "enum examples anyOf oneOf allOf",
        lambda v: isinstance(v, list) and bool(v),
        "a list that is not empty",
    ),
    (
        "minimum maximum exclusiveMinimum exclusiveMaximum",
        lambda v: type(v) in (int, float),
        "a number",
    ),
    ("multipleOf", lambda v: type(v) in (int, float) and v > 0, "a number above 0"),
    (
        "minLength maxLength minItems maxItems minProperties maxProperties",
        lambda v: type(v) is int and v >= 0,
        "a whole number, 0 or more",
    ),
    ("const default", lambda _: True, "anything"),
]
KEYWORDS = {word: (fits, rule) for words, fits, rule in _KINDS for word in words.split()}


def checked_schema(given: Json) -> Json:
    """The schema as it is stored and advertised: an object that takes no undeclared argument."""
    schema = {"type": "object", "properties": {}} | given
    schema.pop("$schema", None)  # what is allowed here means the same in every recent draft
    patterns = [(at, each["pattern"]) for at, each in _schemas(schema, (), 1) if "pattern" in each]
    if len(patterns) > MAX_PATTERNS:
        raise over_limit(f"{MAX_PATTERNS} patterns")
    room = MAX_UNICODE_LETTERS * UNICODE_CLASS
    for place, pattern in patterns:
        room -= _check_size(pattern, room, (*place, "pattern"))
    for place, pattern in patterns:
        _check_syntax(pattern, (*place, "pattern"))
    _check_root(schema)
    return schema | {"additionalProperties": False}


def _schemas(schema: object, place: Place, depth: int) -> Iterator[tuple[Place, Json]]:
    """A schema and all that are inside it, each with its keywords checked."""
    if not isinstance(schema, dict):
        raise invalid('must be a schema, such as {"type": "string"}', *place)
    if depth > MAX_DEPTH:
        raise over_limit(f"{MAX_DEPTH} nested schemas", *place)
    for word, value in schema.items():
        if word in ("$ref", "$defs", "definitions"):
            raise invalid("references are not followed; write the schema in place", *place, word)
        if word not in KEYWORDS:
            raise invalid(f"is not supported; these are: {', '.join(KEYWORDS)}", *place, word)
        fits, rule = KEYWORDS[word]
        if not fits(value):
            raise invalid(f"must be {rule}", *place, word)
        for steps, inner in _inside(word, value):
            yield from _schemas(inner, (*place, word, *steps), depth + 1)
    yield place, schema


def _inside(word: str, value: Any) -> list[tuple[Place, object]]:
    if word == "properties":
        return [((name,), inner) for name, inner in value.items()]
    if word in ("anyOf", "oneOf", "allOf"):
        return [((index,), inner) for index, inner in enumerate(value)]
    if word in ("items", "not", "additionalProperties") and isinstance(value, dict):
        return [((), value)]
    return []


def _check_size(pattern: str, room: int, place: Place) -> int:
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        raise over_limit(f"{MAX_PATTERN_CHARACTERS} characters", *place)
    if (cost := cost_of(pattern).to_compile) > room:
        limit = rf"the work of \p{{L}}{{{MAX_UNICODE_LETTERS}}} for all of a tool's patterns"
        raise over_limit(f"{limit}; write + and a maxLength in place of a large count", *place)
    return cost


def _check_syntax(pattern: str, place: Place) -> None:
    try:
        matcher(pattern)
    except SchemaError:
        rule = "a regular expression with no look-around, back-reference or huge repeat"
        raise invalid(f"must be {rule}", *place) from None


def _check_root(schema: Json) -> None:
    for word in schema:
        if word not in _AT_ROOT:
            raise invalid("clients refuse this at the top level; move it to an argument", word)
    if schema["type"] != "object":
        raise invalid("must be 'object'", "type")
    if schema.get("additionalProperties", False) is not False:
        raise invalid("must be false: declare every argument", "additionalProperties")
    for name in schema["properties"]:
        if not re.fullmatch(ARGUMENT, name):
            raise invalid("must be named by 1 to 64 of A-Z, a-z, 0-9 and _.-", "properties", name)
    for index, name in enumerate(schema.get("required", ())):
        if name not in schema["properties"]:
            raise invalid("is not among the properties", "required", index)
