"""The routes of the `manage` function: management tools, the admin API and its description."""

from functools import partial

from apistash import __version__, releases
from apistash.models.base import Model
from apistash.models.errors import Refusal
from apistash.services.api.batch import Batch, Step, run_batch
from apistash.services.api.dispatch import perform
from apistash.services.api.operation import Operation
from apistash.services.api.table import OPERATIONS
from apistash.services.identity import principal_of
from apistash.services.upkeep.sweep import tidy
from apistash.transport import rest
from apistash.transport.gateway import Event, Request, Response
from apistash.transport.openapi import document
from apistash.transport.rest_tools import call_tool
from apistash.transport.runtime import Exchange, Runtime
from apistash.transport.telemetry import Notes
from apistash.transport.web import origin_of

SCHEDULED_SWEEP_SECONDS = 18


def manage_door(exchange: Exchange) -> Response:
    path = exchange.request.path
    if path == "/v1/openapi.json":
        return Response.json(200, document())
    if path.startswith("/v1/tools/"):
        return call_tool(exchange, path.removeprefix("/v1/tools/"))
    name = path.removeprefix("/v1/admin/")
    run = partial(_batch, exchange) if name == "batch" else partial(_operation, exchange, name)
    response = rest.answer(exchange, run)
    return response.with_headers({releases.VERSION_HEADER: __version__})


def _operation(exchange: Exchange, name: str, body: object, notes: Notes) -> Model:
    if operation := OPERATIONS.get(name):
        notes.update(tool="admin", operation=name)
        _require_recent_command(exchange.request, operation)
    return perform(exchange.runtime.store, exchange.request.credential, name, body, notes)


def _batch(exchange: Exchange, body: object, notes: Notes) -> Model:
    """Each step logs a line of its own, so each counts towards its Connection's calls a minute."""

    def run(index: int, step: Step) -> Model:
        with exchange.observed() as of_step:
            of_step["step"] = index
            return _operation(exchange, step.operation, step.request, of_step)

    notes.update(tool="admin", operation="batch")
    credential = exchange.request.credential
    exchange.runtime.store.read(lambda snapshot: principal_of(snapshot, credential))
    result = run_batch(batch := Batch.parse(body), run)
    notes.update(steps=len(batch.steps), done=len(result.answers))
    return result


def _require_recent_command(request: Request, operation: Operation) -> None:
    version = releases.command_version(request.headers.get("user-agent", ""))
    if version and releases.is_older(version, operation.oldest_command):
        raise Refusal(
            "command_too_old",
            f"This needs version {operation.oldest_command} of the apistash command, or a later "
            f"one. To update it, run: curl -fsSL {origin_of(request)}/install.sh | sh",
        )


def scheduled_sweep(runtime: Runtime, context: object) -> Event:
    """Answers the template's schedule. API Gateway cannot send its event, so it needs no key."""
    with runtime.telemetry.call(getattr(context, "aws_request_id", "")) as notes:
        notes["tool"] = "sweep"
        notes["swept"] = tidy(runtime.store, None, SCHEDULED_SWEEP_SECONDS, scheduled=True)
        return {"swept": notes["swept"]}
