"""The built-in tools: which are offered to whom, and the order of a call's checks."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from apistash.access import rules
from apistash.access.rules import Caller
from apistash.models.base import Model
from apistash.models.errors import Refusal, no_such_tool
from apistash.models.kinds import ContentType
from apistash.models.records.core import Head
from apistash.services.call import Call
from apistash.services.declaration import Tool
from apistash.services.session.bootstrap import BOOTSTRAP
from apistash.store.failures import until_settled

# Every tool but `bootstrap` is imported on first use, to keep it out of a task's cold start.


@cache
def session_tools() -> dict[str, Tool]:
    from apistash.services.session.agent_context import AGENT_CONTEXT
    from apistash.services.session.rule_context import RULE_CONTEXT
    from apistash.services.session.setup import SETUP

    return {tool.name: tool for tool in (SETUP, BOOTSTRAP, AGENT_CONTEXT, RULE_CONTEXT)}


@cache
def governed_tools() -> dict[str, Tool]:
    from apistash.services.content.management.declarations import TOOLS

    return {tool.name: tool for tool in TOOLS}


@cache
def finding_tools() -> dict[str, Tool]:
    from apistash.services.library.tools import FETCH, SEARCH

    return {tool.name: tool for tool in (SEARCH, FETCH)}


def every_tool() -> list[Tool]:
    return [*session_tools().values(), *finding_tools().values(), *governed_tools().values()]


def find(name: str, retired: Collection[str]) -> Tool | None:
    if name in retired:
        return None
    if name == BOOTSTRAP.name:
        return BOOTSTRAP
    return session_tools().get(name) or finding_tools().get(name) or governed_tools().get(name)


def offered(caller: Caller, retired: Collection[str]) -> list[Tool]:
    tools = [*session_tools().values(), *finding_tools().values()]
    if caller.connection.tools:
        tools += (tool for tool in governed_tools().values() if rules.admitted(caller, tool.name))
    return [tool for tool in tools if tool.name not in retired]


def listed(
    caller: Caller,
    served: Mapping[ContentType, Sequence[Head]],
    retired: Collection[str],
    *,
    can_find: bool,
) -> list[Tool]:
    """Those of the tools offered to a caller that it has a use for, given its Rules and Skills."""
    tools = [t for t in offered(caller, retired) if can_find or t.name not in finding_tools()]
    return [tool for tool in tools if not tool.listed_if or tool.listed_if(caller, served)]


def run(call: Call, tool: Tool | None, arguments: object) -> Model:
    """Checks the key, then that the tool is offered, then the arguments, and runs it."""
    if tool is None:
        call.caller()
        raise no_such_tool()
    call = call.governed(tool.name if tool.governed else None)
    try:
        parsed = tool.arguments.parse(arguments)
    except Refusal:
        # The key is read with all else that a tool needs, which takes valid arguments.
        call.caller()
        raise
    return until_settled(lambda: tool.run(call, parsed))
