"""How much an account and a space may store."""

from collections.abc import Mapping

from apistash.models.errors import Refusal
from apistash.models.plan import PER_SPACE, account_wide, private_share
from apistash.models.records.core import (
    Account,
    Header,
)
from apistash.models.space import Space

_MEASURES = {
    "catalog_bytes": "bytes of Agents' names and descriptions",
    "stored_bytes": "bytes",
    "always_on_bytes": "bytes of always-on Rules",
    "rule_list_bytes": "bytes of Rules' descriptions and conditions",
}


def require_room(account: Account, more: Mapping[str, int]) -> None:
    if full := _first_full(account.counts, account_wide(more), account.limits):
        raise Refusal(
            "capacity_exceeded",
            f"The account's plan allows {full}. "
            "Delete some, or ask the operator for a larger plan.",
        )


def space_limits(account: Account, space: Space, *, rationed: bool) -> dict[str, int]:
    """The limits of one space. `rationed` is for an author who is no admin."""
    limits = {what: account.limits[what] for what in PER_SPACE}
    if rationed and space.kind == "user":
        limits |= {w: private_share(w, most) for w, most in account_wide(account.limits).items()}
    return limits


def require_room_in(header: Header, more: Mapping[str, int], limits: Mapping[str, int]) -> None:
    if full := _first_full(header.counts, more, limits):
        raise Refusal(
            "capacity_exceeded",
            f"This space may hold {full}. Delete some, or use another space.",
        )


def _first_full(
    used: Mapping[str, int], more: Mapping[str, int], limits: Mapping[str, int]
) -> str | None:
    """The first limit that growing by `more` would pass, in words."""
    for what, amount in more.items():
        if amount > 0 and used.get(what, 0) + amount > limits[what]:
            measure = f"{_MEASURES[what]} ({what})" if what in _MEASURES else what
            return f"{limits[what]:,} {measure}"
    return None
