"""The built-in tools as /v1 endpoints."""

from apistash.models.base import Model
from apistash.services import registry
from apistash.services.call import Call
from apistash.transport.gateway import Response
from apistash.transport.rest import answer
from apistash.transport.runtime import Door, Exchange
from apistash.transport.telemetry import Notes
from apistash.transport.web import origin_of


def tool_door(name: str) -> Door:
    return lambda exchange: call_tool(exchange, name)


def call_tool(exchange: Exchange, name: str) -> Response:
    def run(body: object, notes: Notes) -> Model:
        runtime = exchange.runtime
        if tool := registry.find(name, runtime.settings.retired_tools):
            notes["tool"] = tool.name
        request = exchange.request
        call = Call.by(runtime.reader, request.credential, notes, origin_of(request))
        return registry.run(call, tool, body)

    return answer(exchange, run)
