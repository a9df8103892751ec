"""Writes the stub by which mypy checks calls of admin operations. reference.py runs it."""

import keyword
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from apistash.services.api.operation import Operation
from apistash.services.api.table import OPERATIONS

STUB = Path(__file__).parents[1] / "layers" / "shared" / "apistash" / "operation_types.pyi"
# Whoever sends a request can add these, after asking what it would break.
ADDED_LATER = ("account", "key_hash", "value")


def as_sent(annotation: object) -> str:
    """The type that a caller passes for a field: plain values, which the server validates."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return as_sent(arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(dict.fromkeys(as_sent(a) for a in arguments if a is not NoneType))
    if origin is Literal:
        return type(arguments[0]).__name__
    if origin in (list, tuple):
        return f"Sequence[{as_sent(arguments[0])}]"
    if isinstance(annotation, type) and annotation in (str, int, float, bool):
        return annotation.__name__
    if isinstance(annotation, type) and issubclass(annotation, date):
        return "date | str"
    return "Any"


def method(operation: Operation) -> str:
    name = operation.name.rpartition("/")[2]
    fields = [
        f"{field_name}: {as_sent(field.annotation)}"
        + ("" if field.is_required() and field_name not in ADDED_LATER else " | None = None")
        for field_name, field in operation.request.model_fields.items()
    ]
    parameters = ", ".join(["self", *(["*"] if fields else []), *fields])
    answer = f"{operation.response.__module__}.{operation.response.__name__}"
    name += "_" if keyword.iskeyword(name) else ""
    return f"    def {name}({parameters}) -> AdminRequest[{answer}]: ..."


def lines() -> Iterator[str]:
    def group_of(operation: Operation) -> str:
        return operation.name.rpartition("/")[0]

    operations = sorted(OPERATIONS.values(), key=lambda each: (group_of(each), each.name))
    groups = {name: list(each) for name, each in groupby(operations, group_of)}
    ungrouped = groups.pop("")
    yield "# Written by scripts/reference.py from services/api/table.py. Do not edit.\n"
    yield "from collections.abc import Sequence\nfrom datetime import date"
    yield "from typing import Any, Literal\n"
    yield from sorted({f"import {each.response.__module__}" for each in operations})
    yield "from apistash.operations import AdminRequest\n"
    yield f"OperationName = Literal{sorted(OPERATIONS)}"
    for name, members in groups.items():
        yield f"\nclass _{name}:"
        yield from map(method, members)
    yield "\nclass Operations:"
    yield from (f"    {name}: _{name}" for name in groups)
    yield from map(method, ungrouped)


def stub() -> str:
    return "\n".join(lines()) + "\n"
