"""What the template tells a function through its environment."""

import os
from typing import NamedTuple, get_args

from apistash.store.layout import Table, UsageTable


class Settings(NamedTuple):
    tables: dict[Table, str]
    retired_tools: frozenset[str]
    allowed_origins: frozenset[str]
    manage_function: str
    custom_tool_function: str
    secrets_prefix: str
    usage: UsageTable | None = None

    @classmethod
    def from_environment(cls) -> "Settings":
        return cls(
            tables={table: os.environ[f"{table.upper()}_TABLE"] for table in get_args(Table)},
            retired_tools=_listed("RETIRED_TOOLS"),
            allowed_origins=_listed("ALLOWED_ORIGINS"),
            manage_function=os.environ.get("MANAGE_FUNCTION", ""),
            custom_tool_function=os.environ.get("CUSTOM_TOOL_FUNCTION", ""),
            secrets_prefix=os.environ.get("SECRETS_PREFIX", ""),
            usage=_usage_table(),
        )


def _usage_table() -> UsageTable | None:
    name = os.environ.get("USAGE_TABLE")
    return UsageTable(name, int(os.environ["USAGE_RETENTION_DAYS"])) if name else None


def _listed(name: str) -> frozenset[str]:
    return frozenset(os.environ.get(name, "").replace(",", " ").split())
