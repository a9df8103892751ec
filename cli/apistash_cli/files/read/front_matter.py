"""Reads front matter as YAML where it is YAML, and else key by key, as the clients do."""

import re
from collections.abc import Container
from functools import cache
from typing import Any

from pydantic_core import to_json

from apistash import Json
from apistash.models.fields import MAX_FRONT_MATTER_BYTES
from apistash_cli.clients import formats
from apistash_cli.system.failure import Failure
from apistash_cli.text import yaml_tree
from apistash_cli.text.front_matter import block_of
from apistash_cli.text.yaml_tree import BadYaml, TooLarge

_KEY = re.compile(r"([A-Za-z_][\w-]{0,63}):(?=\s|$)")
_TEXT_HASH = re.compile(r"(?<=[ \t])#(?=[^\s#])")
# A description's examples hold lines that look like keys.
_DIALOGUE = {"user", "assistant", "context", "example", "examples", "commentary", "note"}
# Twice what may be kept, as comments and indentation are not.
MAX_CHARACTERS = 2 * MAX_FRONT_MATTER_BYTES
_TOO_LARGE = "the front matter is over the limit of 64 KiB"
_TEXT_KEYS = ("name", "description")


def read(text: str) -> tuple[Json, str]:
    """The fields, of which `name` and `description` are text or absent, and the body."""
    block, body = block_of(text)
    if len(block) > MAX_CHARACTERS:
        raise Failure(_TOO_LARGE)
    fields = _as_yaml(block)
    if not _is_sound(fields):
        fields = _key_by_key(block)
        if not fields:
            return {}, text if block else body
    return {k: v for k, v in fields.items() if v is not None or k not in _TEXT_KEYS}, body


def is_yaml(text: str) -> bool:
    """Whether the file's front matter is YAML, and so need not be read key by key."""
    return _is_sound(_as_yaml(block_of(text)[0]))


def has_keys_like_prose(text: str, fields: Json) -> bool:
    """Whether a line such as `Tools: Read` is a key in front matter that is no YAML."""
    return any(map(_is_like_prose, fields)) and not is_yaml(text)


def as_typed(text: str, key: str, fields: Json) -> str:
    """A field that is meant as text, even where YAML takes it for a list, as in `[file] [line]`."""
    if isinstance(value := fields.get(key), str | None):
        return value or ""
    typed = "\n".join(by_key(block_of(text)[0]).get(key, ()))[len(key) + 1 :]
    return " ".join(typed.split())


def _as_yaml(text: str) -> Any:
    try:
        return yaml_tree.parse(text, 50_000, MAX_CHARACTERS).data
    except TooLarge:
        raise Failure(f"{_TOO_LARGE}, with its aliases written out") from None
    except BadYaml:
        return None


def _key_by_key(block: str) -> Json:
    fields, size = {}, 0
    for key, lines in by_key(block).items():
        fields[key] = _value(key, lines)
        if (size := size + len(to_json(fields[key]))) > 4 * MAX_CHARACTERS:
            raise Failure(f"{_TOO_LARGE}, with its aliases written out")
    return fields


def _is_sound(fields: object) -> bool:
    """Whether YAML read the fields as they were meant, and took no example for keys."""
    return (
        isinstance(fields, dict)
        and not {"user", "assistant"} <= fields.keys()
        and all(isinstance(fields.get(key), str | None) for key in _TEXT_KEYS)
    )


def by_key(block: str) -> dict[str, list[str]]:
    """Divides front matter into each key's lines, without parsing them as YAML."""
    chunks: dict[str, list[str]] = {}
    current, in_example = "", False
    # If only a # that is meant as text keeps it from being YAML, its keys are YAML's.
    is_tidy = _is_sound(_as_yaml(_TEXT_HASH.sub("_", block)))
    for line in block.split("\n"):
        key = match[1] if (match := _KEY.match(line)) else None
        if key and current == "description" and not is_tidy:
            prose = in_example or _is_like_prose(key, besides=_settings()) or key in chunks
            key = None if prose else key
        if key:
            chunks[current := key] = [line]
        elif current:
            chunks[current].append(line)
        if tags := re.findall("</?example>", line):
            in_example = tags[-1] == "<example>"
    return chunks


def _is_like_prose(key: str, besides: Container[str] = ()) -> bool:
    return key in _DIALOGUE or (key[:1].isupper() and key.lower() not in besides)


@cache
def _settings() -> set[str]:
    """In lower case, the settings that some client knows."""
    known = (name for c in formats.every() for names in c.settings.values() for name in names)
    return {"name", "model", "tools", *map(str.lower, known)} - _DIALOGUE


def _value(key: str, lines: list[str]) -> Any:
    fields = _as_yaml("\n".join(lines))
    if _is_sound(fields) and fields.keys() == {key}:
        return fields[key]
    text = "\n".join(lines)[len(key) + 1 :].strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    return re.sub(r"^[|>][+-]?\s*\n\s*", "", text)
