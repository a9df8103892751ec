"""Typed requests for the admin API: `ops.content.get(type="rules", name="style")`.

At run time this only collects a name and some fields, so a laptop loads none of the server.
mypy checks both against operation_types.pyi, which is written from the server's own table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

from apistash import Json

if TYPE_CHECKING:
    from apistash.operation_types import OperationName, Operations

# The most requests that /v1/admin/batch takes at once.
MAX_BATCH = 50

Answer = TypeVar("Answer", covariant=True)
Item = TypeVar("Item", covariant=True)


class PageOf(Protocol[Item]):
    """The answer of an operation that lists something."""

    @property
    def items(self) -> Sequence[Item]: ...

    @property
    def next_cursor(self) -> str | None: ...


@dataclass(frozen=True)
class AdminRequest(Generic[Answer]):
    operation: "OperationName"
    fields: Json

    def but(self, **fields: Any) -> Self:
        """The request with these fields as well. Here a None is sent, as a null."""
        return replace(self, fields=self.fields | fields)


class _Name:
    """The part of an operation's name that has been spelled so far."""

    def __init__(self, name: Any = "") -> None:
        self._name = name

    def __getattr__(self, part: str) -> "_Name":
        # A trailing underscore avoids a word of Python's, as in `proposals.try_`.
        return _Name(f"{self._name}/{part.removesuffix('_')}".removeprefix("/"))

    def __call__(self, **fields: Any) -> AdminRequest[Any]:
        """Leaves out the fields that are None."""
        return AdminRequest(self._name, {k: v for k, v in fields.items() if v is not None})


ops: "Operations" = _Name()  # type: ignore[assignment]
