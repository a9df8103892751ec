"""The refusals that a caller can be given."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

Code = Literal[
    "unauthenticated",
    "invalid_params",
    "capability_denied",
    "method_not_found",
    "internal_error",
    "agent_context_unavailable",
    "permission_denied",
    "not_found",
    "already_exists",
    "version_conflict",
    "capacity_exceeded",
    "limit_exceeded",
    "not_empty",
    "upstream_error",
    "restore_unfinished",
    "later_format",
    "command_too_old",
    "rate_limited",
    "needs_browser",
]

Place = tuple[str | int, ...]


class Fault(NamedTuple):
    """What is wrong with one field of a request."""

    place: Place
    cause: str


class Refusal(Exception):
    """An answer of no. Its message and details are safe to show to the caller."""

    # If it is about particular fields: the same as the message says, for a form to show.
    faults: tuple[Fault, ...] = ()

    def __init__(self, code: Code, message: str, **details: object) -> None:
        super().__init__(message)
        self.code: Code = code
        self.message = message
        self.details = details

    @classmethod
    def of(cls, faults: Sequence[Fault], code: Code = "invalid_params") -> Self:
        told = (f"{path_of(fault.place) or 'arguments'}: {fault.cause}" for fault in faults)
        refusal = cls(code, "; ".join(told))
        refusal.faults = tuple(faults)
        return refusal

    def as_json(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message, **self.details}}


def bad_field(cause: str, *place: str | int) -> Refusal:
    return Refusal.of([Fault(place, cause)])


def path_of(place: Sequence[str | int]) -> str:
    """Writes ('agents', 2, 'name') as agents[2].name.

    A field's name comes from the caller, so a long one is cut and one that holds a key is masked.
    """
    steps = (
        f"[{step}]" if isinstance(step, int) else f".{'aps_...' if 'aps_' in step else step[:64]}"
        for step in place
    )
    return "".join(steps).removeprefix(".")


def unauthenticated() -> Refusal:
    return Refusal("unauthenticated", "Send a valid key as 'Authorization: Bearer KEY'.")


def no_such_tool() -> Refusal:
    return Refusal("method_not_found", "No such tool is offered to this Connection.")


def restore_unfinished() -> Refusal:
    return Refusal(
        "restore_unfinished",
        "A restore has begun and not finished. The operator can finish it by running "
        "`apistash restore FILE` again, or give it up with `apistash restore --abandon`.",
    )
