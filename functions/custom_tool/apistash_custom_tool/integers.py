"""Turns 42.0 into 42 wherever a schema asks for an integer.

JSON Schema takes the two for the same number, and a path such as /tickets/42.0 does not.
"""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from apistash import Json


def whole(number: float) -> int | float:
    # By way of its digits, since int(1e23) is 99999999999999991611392.
    return int(Decimal(repr(number))) if number.is_integer() else number


def with_integers(arguments: Json, schema: Json) -> Json:
    return dict(_Shape().add(schema).convert(arguments))


@dataclass
class _Shape:
    """Where integers are asked for, by any branch. It lets the arguments be walked only once."""

    is_integer: bool = False
    properties: dict[str, "_Shape"] = field(default_factory=dict)
    rest: dict[str, "_Shape"] = field(default_factory=dict)  # by keyword

    def add(self, schema: Json) -> "_Shape":
        values = [schema.get("const"), *schema.get("enum", ())]
        self.is_integer |= "integer" in schema.get("type", ()) or int in map(type, values)
        for name, inner in schema.get("properties", {}).items():
            self.properties.setdefault(name, _Shape()).add(inner)
        for word in ("items", "additionalProperties"):
            if isinstance(schema.get(word), dict):
                self.rest.setdefault(word, _Shape()).add(schema[word])
        for word in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(word, ()):
                self.add(branch)
        return self

    def convert(self, value: Any) -> Any:
        if isinstance(value, float) and self.is_integer:
            return whole(value)
        if isinstance(value, list) and "items" in self.rest:
            return list(map(self.rest["items"].convert, value))
        if isinstance(value, dict):
            other = self.rest.get("additionalProperties") or _Shape()
            return {n: self.properties.get(n, other).convert(each) for n, each in value.items()}
        return value
