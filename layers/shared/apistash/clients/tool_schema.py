"""Rewrites a Custom Tool's input schema into the form that the main clients accept.

One schema that a client or its model's API rejects fails the user's whole chat. So a rule that is
not accepted everywhere is moved into the description, where the model still reads it. The result
admits all that the written schema does, and calls are checked against the written one.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from apistash import Json
from apistash.models.definitions.patterns import tokens

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}

# What the server's engine and JavaScript's, in its strict Unicode mode, both read the same way.
_ESCAPE = r"\\[nrt^$\\.*+?()\[\]{}|/]"
_SET = r"\\[dDwWsS]"
_MEMBER = rf"(?:{_ESCAPE}|\\-|[^\\\[\]-])"
_CLASS = rf"\[\^?+-?(?:{_MEMBER}-{_MEMBER}|{_MEMBER}|{_SET})++-?\]"
_PIECES = {  # each kind is named by an example of it
    "a": rf"{_ESCAPE}|{_SET}|(?!.*(?:&&|~~)){_CLASS}|[^\\\[\]{{}}()*+?^$|]",
    "|": r"[(^$|]|\(\?:|\\[bB]",
    ")": r"\)",
    "*": r"[*+]|\{[0-9]+(?:,[0-9]*)?\}",
    "?": r"\?",
}


def advertised(written: Json) -> Json:
    schema: Json = {}
    told: Json = {}
    for word, value in written.items():
        if _is_accepted(word, value, written):
            schema |= _REWRITES[word](value) if word in _REWRITES else {word: value}
        else:
            told[word] = value
    values = [written["const"]] if "const" in written else written.get("enum", ())
    types = {_TYPES.get(type(value)) for value in values}
    if len(types) == 1 and None not in types:
        schema["type"] = "string" if "enum" in schema else written.get("type", types.pop())
    if "array" in schema.get("type", ()):
        schema.setdefault("items", {})  # VS Code and Gemini require it
    for name in schema.get("required", ()):
        schema.setdefault("properties", {}).setdefault(name, {})  # Gemini does
    if told:
        rules = f"Must satisfy {to_json(told).decode()}."
        schema["description"] = f"{schema.get('description', '')} {rules}".lstrip()
    return schema


def _is_accepted(word: str, value: Any, beside: Json) -> bool:
    match word:
        case "enum":  # Gemini's are of strings that are not empty
            return "const" not in beside and all(each and isinstance(each, str) for each in value)
        case "const":
            return bool(value) and isinstance(value, str)
        case "format":
            return bool(value == "date-time")
        case "pattern":
            return _is_portable(value)
        case "oneOf":
            return "anyOf" not in beside
    return word != "not"


def _is_portable(pattern: str) -> bool:
    kinds = "".join(map(_kind_of, tokens(pattern)))
    # JavaScript repeats neither an anchor nor a repeat.
    return bool(re.fullmatch(r"(?:\||[a)](?:[*?]\??)?)*", kinds))


@lru_cache(maxsize=1024)
def _kind_of(piece: str) -> str:
    return next((kind for kind, form in _PIECES.items() if re.fullmatch(form, piece)), "!")


def _inner(value: Json | bool) -> Json | bool:
    return advertised(value) if isinstance(value, dict) else value


_REWRITES: dict[str, Callable[[Any], Json]] = {
    "properties": lambda named: {"properties": {n: advertised(each) for n, each in named.items()}},
    "items": lambda inner: {"items": advertised(inner)},
    "additionalProperties": lambda inner: {"additionalProperties": _inner(inner)},
    "allOf": lambda branches: {"allOf": list(map(advertised, branches))},
    "anyOf": lambda branches: {"anyOf": list(map(advertised, branches))},
    "oneOf": lambda branches: {"anyOf": list(map(advertised, branches))},
    "enum": lambda words: {"enum": list(dict.fromkeys(words))},
    "const": lambda word: {"enum": [word]},
}
