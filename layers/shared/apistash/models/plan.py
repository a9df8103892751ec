"""An account's plan: how much it may hold, in all and in one space."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from apistash.models.base import Input
from apistash.models.kinds import KINDS

Capacity = Annotated[int, Field(ge=0, le=1_000_000_000)]

# These limit each space, and not the account: a caller is sent only its own spaces' Rules.
PER_SPACE = ("always_on_bytes", "rule_list_bytes", "proposals")

_LABELS: dict[str, str] = {type: f"{kind.noun}s" for type, kind in KINDS.items()} | {
    "catalog_bytes": "Bytes of Agents' names and descriptions",
    "stored_bytes": "Bytes stored, in all versions",
    "always_on_bytes": "Bytes of always-on Rules",
    "rule_list_bytes": "Bytes listing conditional Rules",
}


class Plan(Input):
    """A limit that is left out stays as it is. A new account gets its default."""

    agents: Capacity = 2_000
    prompts: Capacity = 2_000
    resources: Capacity = 10_000
    tools: Capacity = 200
    teams: Capacity = 500
    members: Capacity = 10_000
    connections: Capacity = 20_000
    catalog_bytes: Capacity = 2_000_000
    rules: Capacity = 2_000
    skills: Capacity = 1_000
    plugins: Capacity = 500
    stored_bytes: Annotated[int, Field(ge=0, le=10**15)] = 20_000_000_000
    always_on_bytes: Capacity = 500_000
    rule_list_bytes: Capacity = 500_000
    proposals: Capacity = 500
    webhooks: Capacity = 100

    def over(self, limits: Mapping[str, int]) -> dict[str, int]:
        """Every limit of an account that had `limits` and is given this plan."""
        return DEFAULT_LIMITS | dict(limits) | self.model_dump(exclude_unset=True)


DEFAULT_LIMITS: dict[str, int] = {what: each.default for what, each in Plan.model_fields.items()}


def label_of(what: str) -> str:
    """A limit's name, for a person."""
    return _LABELS.get(what, what.capitalize())


def private_share(what: str, limit: int) -> int:
    """How much of one of the account's limits a member's private space may take."""
    if what == "stored_bytes":
        return limit // 200
    return max(limit // 10, 20_000 if what == "catalog_bytes" else 20)


def account_wide(amounts: Mapping[str, int]) -> dict[str, int]:
    return {what: amount for what, amount in amounts.items() if what not in PER_SPACE}
