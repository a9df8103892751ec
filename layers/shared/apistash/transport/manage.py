"""The routes of the `manage` function: management tools, the admin API and its description."""

from apistash.models.base import Model
from apistash.services.admin.dispatch import perform
from apistash.services.admin.table import OPERATIONS
from apistash.services.admin.upkeep import tidy
from apistash.transport import rest
from apistash.transport.gateway import Event, Response
from apistash.transport.openapi import document
from apistash.transport.runtime import Exchange, Runtime
from apistash.transport.telemetry import Notes

SCHEDULED_SWEEP_SECONDS = 18


def manage_door(exchange: Exchange) -> Response:
    path = exchange.request.path
    if path == "/v1/openapi.json":
        return Response.json(200, document())
    if path.startswith("/v1/tools/"):
        return rest.call_tool(exchange, path.removeprefix("/v1/tools/"))
    name = path.removeprefix("/v1/admin/")

    def run(body: object, notes: Notes) -> Model:
        if name in OPERATIONS:
            notes.update(tool="admin", operation=name)
        return perform(exchange.runtime.store, exchange.request.credential, name, body, notes)

    return rest.answer(exchange, run)


def scheduled_sweep(runtime: Runtime, context: object) -> Event:
    """Answers the template's schedule. API Gateway cannot send its event, so it needs no key."""
    with runtime.telemetry.call(getattr(context, "aws_request_id", "")) as notes:
        notes["tool"] = "sweep"
        notes["swept"] = tidy(runtime.store, None, SCHEDULED_SWEEP_SECONDS)
        return {"swept": notes["swept"]}
