"""Carries the settings that somebody changed in a client's file back into the definition."""

from pathlib import Path
from typing import Any

from apistash import Json
from apistash_cli.files.propose.lines import reworded
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.rules import rule_from
from apistash_cli.system.failure import Failure


def with_settings(type: str, definition: Json, file: Path, synced: Json, edited: Json) -> Json:
    """Changes the definition as the file's front matter changed, from `synced` to `edited`."""
    if synced == edited:
        return definition
    if synced.get("name") != edited.get("name"):
        raise Failure("a proposal cannot change its name")
    old, new = (_meaning(type, file, fields) for fields in (synced, edited))
    settings = _changed(
        definition.get("front_matter", {}), old.pop("front_matter"), new.pop("front_matter")
    )
    return _changed(definition, old, new) | {"front_matter": settings}


def _meaning(type: str, file: Path, fields: Json) -> Json:
    """The fields of a definition that a file's own stand for."""
    if type == "rules":
        return {"front_matter": {}} | rule_from(
            Location(file), fields, "Text."
        ).definition.as_json()
    others = {name: value for name, value in fields.items() if name not in ("name", "description")}
    return {"description": fields.get("description", ""), "front_matter": others}


def _changed(stored: Json, old: Json, new: Json) -> Json:
    result = dict(stored)
    for name in (name for name in old | new if old.get(name) != new.get(name)):
        result[name] = _value(name, stored.get(name), old.get(name), new.get(name))
        if result[name] is None:
            del result[name]
    return result


def _value(name: str, stored: Any, old: Any, new: Any) -> Any:
    """The value to store. A setting that was translated for the client cannot be changed here."""
    if stored == old or name in ("description", "globs"):
        return new
    if name == "load_when" and stored and old and new:
        return reworded(old, new, stored) or new
    raise Failure(f"its {name} is stored in another form than this client's")
