"""`tools/list` and `tools/call`."""

from pydantic_core import to_json

from apistash import Json
from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS
from apistash.services import registry
from apistash.services.declaration import Tool
from apistash.services.session.served import has_any_to_find, read_served
from apistash.services.session.setup import SETUP
from apistash.store.failures import until_settled
from apistash.transport.hand_over import hand_over
from apistash.transport.mcp.asked import Asked
from apistash.transport.schemas import input_schema, output_schema

# Gemini CLI adds this to every tool's schema, for its own use, and then forwards it.
SCHEDULING_HINT = "wait_for_previous"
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


def call_tool(asked: Asked) -> bytes:
    settings, call = asked.exchange.runtime.settings, asked.call
    name, arguments = asked.param("name", str), asked.params.get("arguments", {})
    if tool := registry.find(name, settings.retired_tools):
        call.notes["tool"] = name
    if isinstance(arguments, dict) and _added_by_client(asked, name, arguments):
        arguments = {key: value for key, value in arguments.items() if key != SCHEDULING_HINT}

    def elsewhere(function: str, path: str, body: object) -> bytes:
        # Spares the other function a caller that is not admitted.
        call.governed(name).caller()
        return hand_over(asked.exchange, function, path, body)

    if tool and tool.writes:
        result = elsewhere(settings.manage_function, f"/v1/tools/{name}", arguments)
    elif name.startswith(rules.CUSTOM_PREFIX):
        call.notes["tool"] = "custom"
        request = {"name": name, "arguments": arguments}
        result = elsewhere(settings.custom_tool_function, "/v1/custom_tools/call", request)
    else:
        result = registry.run(call, tool, arguments).as_bytes()
    # Clients differ in which of the two they read.
    text = to_json(result.decode())
    return b'{"content":[{"type":"text","text":%b}],"structuredContent":%b}' % (text, result)


def _added_by_client(asked: Asked, name: str, arguments: Json) -> bool:
    """Whether the arguments hold Gemini CLI's hint, and the tool has no argument of that name."""
    if not isinstance(arguments.get(SCHEDULING_HINT), bool):
        return False
    if not name.startswith(rules.CUSTOM_PREFIX):
        return True
    from apistash.services.session.custom_tools import find  # most Connections never need it

    retired = asked.exchange.runtime.settings.retired_tools
    _, tool = until_settled(lambda: find(asked.call, name, retired))
    return SCHEDULING_HINT not in tool.arguments


def tool_error(refusal: Refusal) -> bytes:
    text = to_json(refusal.as_json()).decode()
    return to_json({"content": [{"type": "text", "text": text}], "isError": True})
