"""The routes of the `delivery` function."""

from collections.abc import Callable
from typing import Any

from apistash.models.base import Input, Model
from apistash.models.errors import Refusal
from apistash.releases import command_version
from apistash.services.call import Call
from apistash.services.sync.check import check
from apistash.services.sync.check_models import Check
from apistash.store.failures import until_settled
from apistash.transport import rest
from apistash.transport.gateway import Response
from apistash.transport.runtime import Exchange
from apistash.transport.telemetry import Notes


def delivery_door(exchange: Exchange) -> Response:
    model, answer = _route(exchange.request.path)

    def run(body: object, notes: Notes) -> Model:
        notes["tool"] = exchange.request.path.removeprefix("/v1/")
        if version := command_version(exchange.request.headers.get("user-agent", "")):
            notes["command"] = version
        call = Call.by(exchange.runtime.reader, exchange.request.credential, notes)
        try:
            request = model.parse(body)
        except Refusal:
            call.caller()  # the key is judged first
            raise
        return until_settled(lambda: answer(call, request))

    return rest.answer(exchange, run)


def _route(path: str) -> tuple[type[Input], Callable[[Call, Any], Model]]:
    """Most sessions send only /v1/sync, so the other routes are imported on first use."""
    if path == "/v1/sync":
        return Check, check
    from apistash.services.sync.routes import ROUTES

    return ROUTES[path].request, ROUTES[path].run
