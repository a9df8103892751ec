"""`tools/list`."""

from apistash import Json
from apistash.access import rules
from apistash.models.kinds import KINDS
from apistash.services import registry
from apistash.services.declaration import Tool
from apistash.services.session.served import has_any_to_find, read_served
from apistash.services.session.setup import SETUP
from apistash.transport.mcp.asked import Asked
from apistash.transport.schemas import input_schema, output_schema

# The types whose items decide which tools a caller is offered.
_DECIDING = [type for type, kind in KINDS.items() if kind.tools_need_use or kind.callable]


def list_tools(asked: Asked) -> Json:
    retired = asked.exchange.runtime.settings.retired_tools
    (caller, can_find), served = read_served(
        asked.call, _DECIDING, lambda snapshot, caller: (caller, has_any_to_find(snapshot, caller))
    )
    cursor = asked.param("cursor", str, optional=True)
    listed = registry.listed(caller, served, retired, can_find=can_find) if cursor is None else []
    # Only the entries that `apistash connect` writes send this header, and they are set up.
    is_set_up = "apistash-key" in asked.exchange.request.headers
    tools = [describe(tool) for tool in listed if not (is_set_up and tool is SETUP)]
    if not rules.may_have_custom_tools(caller):
        if cursor is not None:
            raise asked.bad_params("cursor: unknown, as this list has one page")
        return asked.page("tools", tools)
    from apistash.services.session.custom_tools import (
        offered_page,  # most Connections never need it
    )

    custom, more = offered_page(asked.call, caller, served["tools"], cursor, retired)
    return asked.page("tools", tools + custom, more)


def describe(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": input_schema(tool.arguments),
        "outputSchema": output_schema(tool.result),
        "annotations": {
            "readOnlyHint": not tool.writes,
            "destructiveHint": tool.destructive,
            "idempotentHint": True,
            "openWorldHint": False,
        },
    } | ({"_meta": tool.meta} if tool.meta else {})
