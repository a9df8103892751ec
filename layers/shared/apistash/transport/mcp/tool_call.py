"""`tools/call`."""

from pydantic_core import to_json

from apistash import Json
from apistash.access import rules
from apistash.models.errors import Refusal
from apistash.services import registry
from apistash.store.failures import until_settled
from apistash.transport.hand_over import hand_over
from apistash.transport.mcp.asked import Asked

# Gemini CLI adds this to every tool's schema, for its own use, and then forwards it.
SCHEDULING_HINT = "wait_for_previous"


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
    # A join copies a large result once, where formatting grows its buffer as it goes.
    return b"".join(
        (b'{"content":[{"type":"text","text":', text, b'}],"structuredContent":', result, b"}")
    )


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
