"""Who a request comes from, once its credential has been checked."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from apistash.access.rules import Caller
from apistash.models.records.core import Record


@dataclass(frozen=True, slots=True)
class Operator:
    """The holder of the deployment's operator key, who belongs to no account."""

    role: ClassVar[Literal["operator"]] = "operator"
    actor: ClassVar[str] = "operator"
    person: ClassVar[str] = "operator"

    # As for a Caller: the records that a write checks as it commits.
    proof: tuple[Record, ...]


Principal = Operator | Caller
