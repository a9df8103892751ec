"""POST /v1/agent_context: the tool's arguments in, its result out."""

from apistash.transport.gateway import Event
from apistash.transport.rest_tools import tool_door
from apistash.transport.runtime import Runtime

runtime = Runtime("agent_context")


def handler(event: Event, context: object) -> Event:
    return runtime.handle(event, context, tool_door("agent_context"))
