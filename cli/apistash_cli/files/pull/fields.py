"""Makes a definition's changes to its fields as a person typed them, with defaults left out."""

from typing import Any

from apistash import Json
from apistash.analysis.merge import KEYED_BY
from apistash.models.definitions.agent import Component
from apistash.models.definitions.base import Definition
from apistash.models.definitions.prompt import PromptArgument


def changed(old: Json, new: Json) -> list[str]:
    return [name for name in new | old if old.get(name) != new.get(name)]


def with_changes(written: Json, old: Json, new: Json) -> Json:
    """`written`, with each field that differs between `old` and `new` as it is in `new`."""
    result = dict(written)
    for name in changed(old, new):
        if new.get(name) is None:
            result.pop(name, None)
        else:
            result[name] = new[name]
    return result


def entry_with_changes(entry: Json, old: Definition, new: Json) -> Json:
    """The same for a workspace's entry, whose components and arguments have defaults too."""
    before = old.as_json()
    result = with_changes(entry, before, new)
    for name in {"components", "arguments"} & set(changed(before, new)):
        if not isinstance(parts := new.get(name), list):
            continue  # a Custom Tool's arguments are a schema
        key = KEYED_BY[name]
        typed, was = (
            {each[key]: each for each in side.get(name) or ()} for side in (entry, before)
        )
        result[name] = [
            with_changes(typed[each[key]], was[each[key]], each)
            if each[key] in typed
            else _without_defaults(name, each)
            for each in parts
        ]
    return result


def _without_defaults(list_name: str, part: Json) -> Json:
    usual: Any
    if list_name == "components":
        usual = Component(key=part["key"], instructions="").model_dump(
            exclude={"key", "instructions"}
        )
    else:
        usual = PromptArgument(name=part["name"]).model_dump(exclude={"name"})
    return {name: value for name, value in part.items() if usual.get(name) != value}
