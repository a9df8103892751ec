"""The /v1 endpoints: a JSON body in, and a JSON result or error out."""

from collections.abc import Callable

from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.services import registry
from apistash.services.call import Call
from apistash.services.identity import principal_of
from apistash.transport.codes import HTTP_STATUS, headers_for
from apistash.transport.gateway import Response, Unreadable, require_fit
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


def answer(exchange: Exchange, run: Callable[[object, Notes], Model]) -> Response:
    try:
        with exchange.observed() as notes:
            result = run(_body(exchange), notes)
            return Response(200, require_fit(result.as_bytes()))
    except Refusal as refusal:
        return refused(refusal)


def refused(refusal: Refusal) -> Response:
    return Response.json(HTTP_STATUS[refusal.code], refusal.as_json(), headers_for(refusal))


def _body(exchange: Exchange) -> object:
    if (request := exchange.request).is_large:
        exchange.runtime.reader.read(lambda snapshot: principal_of(snapshot, request.credential))
    try:
        return request.json() if request.event.get("body") else {}
    except Unreadable as error:
        return Refusal("invalid_params", str(error))  # raised by `parse`, after the key is judged
