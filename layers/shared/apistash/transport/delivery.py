"""The routes of the `delivery` function."""

from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.releases import command_version
from apistash.services.call import Call
from apistash.services.sync import ROUTES
from apistash.store.failures import until_settled
from apistash.transport import rest
from apistash.transport.gateway import Response
from apistash.transport.runtime import Exchange
from apistash.transport.telemetry import Notes


def delivery_door(exchange: Exchange) -> Response:
    route = ROUTES[exchange.request.path]

    def run(body: object, notes: Notes) -> Model:
        notes["tool"] = exchange.request.path.removeprefix("/v1/")
        if version := command_version(exchange.request.headers.get("user-agent", "")):
            notes["command"] = version
        call = Call.by(exchange.runtime.reader, exchange.request.credential, notes)
        try:
            request = route.request.parse(body)
        except Refusal:
            call.caller()  # the key is judged first
            raise
        return until_settled(lambda: route.run(call, request))

    return rest.answer(exchange, run)
