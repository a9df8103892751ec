"""The /v1 endpoints: a JSON body in, and a JSON result or error out."""

from collections.abc import Callable

from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.services.identity import principal_of
from apistash.transport.codes import HTTP_STATUS, headers_for
from apistash.transport.gateway import Response, Unreadable, require_fit
from apistash.transport.runtime import Exchange
from apistash.transport.telemetry import Notes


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
