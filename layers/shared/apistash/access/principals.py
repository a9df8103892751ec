"""Who a request comes from, once its credential has been checked."""

from typing import Literal, NamedTuple

from apistash.access.rules import Caller
from apistash.models.records.core import Record


class Operator(NamedTuple):
    """The holder of the deployment's operator key, who belongs to no account."""

    # As for a Caller: the records that a write checks as it commits.
    proof: tuple[Record, ...]

    @property
    def role(self) -> Literal["operator"]:
        return "operator"

    @property
    def actor(self) -> str:
        return "operator"

    @property
    def person(self) -> str:
        return "operator"


Principal = Operator | Caller
