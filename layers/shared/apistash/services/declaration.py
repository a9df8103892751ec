"""A tool is declared once. Listing, dispatch, OpenAPI and the reference all read that."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from apistash.access.rules import Caller
from apistash.models.base import Input, Model
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.services.call import Call


class Tool(NamedTuple):
    name: str
    title: str
    description: str
    arguments: type[Input]
    result: type[Model]
    run: Callable[[Call, Any], Model]
    governed: bool = True
    writes: bool = False
    # In MCP's sense: any write that does more than add.
    destructive: bool = False
    meta: dict[str, object] = {}
    # Given the caller and its Rules and Skills. A tool of no use to it would only cost tokens.
    listed_if: Callable[[Caller, Mapping[ContentType, Sequence[Head]]], bool] | None = None


# Without these, Claude Code hides a tool until the model searches for it, and cuts a long role.
ALWAYS_WHOLE: dict[str, object] = {
    "anthropic/alwaysLoad": True,
    "anthropic/maxResultSizeChars": 500_000,
}
