"""Checks a call's arguments against the tool's schema, and gives up if that is too much work."""

import json
import time
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from pydantic_core import to_json

from apistash import Json
from apistash.models.definitions.custom_tool import CustomTool
from apistash.models.definitions.patterns import cost_of, matcher
from apistash.models.errors import Refusal, path_of
from apistash_custom_tool.integers import whole

MAX_BYTES = 100_000
MAX_CPU_SECONDS = 2
# A match cannot be interrupted, so one that could take over a second is not begun.
MAX_MATCH_STEPS = 50_000_000

_SLOW = ("pattern", "properties", "additionalProperties", "items", "allOf", "anyOf", "oneOf", "not")
_deadline: ContextVar[float] = ContextVar("deadline")
_Errors = Iterator[ValidationError]


def check(tool: CustomTool, given: Json) -> None:
    if len(to_json(given)) > MAX_BYTES:
        raise Refusal("limit_exceeded", f"The arguments are over the limit of {MAX_BYTES:,} bytes.")
    _deadline.set(time.thread_time() + MAX_CPU_SECONDS)
    if error := next(_Validator(tool.input_schema).iter_errors(given), None):
        raise Refusal("invalid_params", _told(error))


def _keywords(schema: Json) -> list[tuple[str, Any]]:
    """A schema's rules, the quick ones first. The library asks each time that it applies one."""
    if time.thread_time() > _deadline.get():
        raise _too_slow("Send fewer values.")
    return sorted(schema.items(), key=lambda rule: rule[0] in _SLOW)


def _too_slow(remedy: str) -> Refusal:
    cause = "The arguments would take too long to check against this tool's schema."
    return Refusal("limit_exceeded", f"{cause} {remedy}")


def _pattern(_: object, pattern: str, value: object, __: object) -> _Errors:
    if isinstance(value, str):
        longest = MAX_MATCH_STEPS // max(cost_of(pattern).per_byte, 1)
        if len(value.encode()) > longest:
            raise _too_slow(f"The pattern {pattern} takes a text of at most {longest:,} bytes.")
        if not matcher(pattern)(value):
            yield ValidationError("")


def _unique(_: object, wanted: bool, value: object, __: object) -> _Errors:
    if wanted and isinstance(value, list):
        values = json.loads(json.dumps(value), parse_float=lambda text: whole(float(text)))
        if len({json.dumps(each, sort_keys=True) for each in values}) < len(value):
            yield ValidationError("")


def _multiple(_: object, step: float, value: object, __: object) -> _Errors:
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("")


def _any_of(validator: Any, branches: list[Json], value: object, _: object) -> _Errors:
    if not any(validator.evolve(schema=each).is_valid(value) for each in branches):
        yield ValidationError("")


def _one_of(validator: Any, branches: list[Json], value: object, _: object) -> _Errors:
    if sum(validator.evolve(schema=each).is_valid(value) for each in branches) != 1:
        yield ValidationError("")


_create: Any = validators.create
_Validator = _create(
    meta_schema=Draft202012Validator.META_SCHEMA,
    type_checker=Draft202012Validator.TYPE_CHECKER,
    applicable_validators=_keywords,
    validators={
        **Draft202012Validator.VALIDATORS,
        "pattern": _pattern,  # the library's own backtracks
        "uniqueItems": _unique,  # it compares every pair
        "multipleOf": _multiple,  # it divides in binary, so 0.07 is no multiple of 0.01
        "anyOf": _any_of,  # these two keep a copy of the value for each branch that fails
        "oneOf": _one_of,
    },
)


def _told(error: Any) -> str:
    """Describes an error by the schema's rule. The library's own message would quote the value."""
    place, rule = list(error.absolute_path), error.validator_value
    if error.validator == "required":
        missing = next(name for name in rule if name not in error.instance)
        return f"{path_of([*place, missing])}: is required"
    if error.validator == "additionalProperties":
        known = error.schema.get("properties", {})
        extra = next(name for name in error.instance if name not in known)
        fields = ", ".join(known) or "none"
        return f"{path_of([*place, extra])}: unknown field; the fields are {fields}"
    keyword = to_json({error.validator: rule}).decode()[:500]
    return f"{path_of(place) or 'arguments'}: must satisfy {keyword}"
