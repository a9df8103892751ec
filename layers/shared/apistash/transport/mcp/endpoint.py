"""The HTTP side of /mcp and /o/ACCOUNT/mcp: origins, bodies, batches, and each status."""

import re
from typing import TypeGuard

from apistash.models.errors import Refusal
from apistash.models.fields import SLUG
from apistash.services.call import Call
from apistash.services.log_notes import note_client
from apistash.store.failures import StoreFailure
from apistash.transport.codes import JSON_RPC_CODE, headers_for
from apistash.transport.gateway import NO_KEY, Request, Response, Unreadable, require_fit
from apistash.transport.mcp import eras, jsonrpc, methods, origins, tool_call
from apistash.transport.mcp.asked import Asked
from apistash.transport.mcp.jsonrpc import INVALID_REQUEST, PARSE_ERROR, Fault, Id, Message
from apistash.transport.runtime import Exchange
from apistash.transport.web import origin_of

MAX_BATCH = 20


def mcp_door(exchange: Exchange) -> Response:
    request = exchange.request
    if request.path == "/healthz":
        return Response.json(200, {"status": "ok"})
    if (origin := request.headers.get("origin")) is None:
        return _respond(exchange)
    if not origins.is_allowed(origin, exchange.runtime.settings.allowed_origins):
        return _turned_away(exchange, Fault(INVALID_REQUEST, 403, "This origin is not allowed."))
    asks_first = request.method == "OPTIONS"
    response = origins.preflight(request) if asks_first else _respond(exchange)
    return origins.readable_by(origin, response)


def _respond(exchange: Exchange) -> Response:
    request = exchange.request
    if request.method != "POST":
        fault = Fault(INVALID_REQUEST, 405, "Use POST. This server has no stream and no session.")
        return Response(405, _refused(exchange, None, fault).body, {"allow": "POST"})
    if request.is_large and (turned_away := _without_a_key(exchange)):
        return turned_away
    try:
        body = request.json()
    except Unreadable as error:
        return _turned_away(exchange, Fault(PARSE_ERROR, 400, str(error)))
    except Refusal as refusal:
        too_large = Fault(INVALID_REQUEST, 413, refusal.message)
        too_large.code = refusal.code
        return _turned_away(exchange, too_large)
    return _answer_batch(exchange, body) if _is_batch(body, exchange) else _answer(exchange, body)


def _without_a_key(exchange: Exchange) -> Response | None:
    """The answer to a request whose key does not work, found without reading its body."""
    try:
        Call.by(exchange.runtime.reader, exchange.request.credential, {}).caller()
    except (Refusal, StoreFailure) as error:
        return _turned_away(exchange, error)
    return None


def _turned_away(exchange: Exchange, error: Exception) -> Response:
    """Logs and answers a request that was stopped before its message was read."""
    try:
        with exchange.observed():
            raise error
    except Refusal as refusal:
        return _refused(exchange, None, refusal)


def _is_batch(body: object, exchange: Exchange) -> TypeGuard[list[object]]:
    version = exchange.request.headers.get(eras.VERSION_HEADER, eras.BATCHING_VERSION)
    return (
        isinstance(body, list) and 0 < len(body) <= MAX_BATCH and version == eras.BATCHING_VERSION
    )


def _answer_batch(exchange: Exchange, batch: list[object]) -> Response:
    bodies: list[bytes] = []
    for raw in batch:
        answer = _answer(exchange, raw)
        if answer.status == 401 or (answer.status == 429 and not bodies):
            return answer
        try:
            require_fit(b",".join([*bodies, answer.body]))
        except Refusal as refusal:
            answer = _refused(exchange, jsonrpc.id_of(raw), refusal)
        if answer.body:
            bodies.append(answer.body)
    return Response(200, b"[%b]" % b",".join(bodies)) if bodies else Response(202)


def _answer(exchange: Exchange, raw: object) -> Response:
    modern, message = False, None
    try:
        with exchange.observed() as notes:
            call = Call.by(
                exchange.runtime.reader,
                exchange.request.credential,
                notes,
                origin_of(exchange.request),
            )
            try:
                message = Message.of(raw)
                if message.is_notification:
                    notes["tool"] = "notification"
                    call.caller()
                    return Response(202)
                if modern := eras.is_modern(message, exchange.request.headers):
                    eras.check_envelope(message, exchange.request.headers)
                    note_client(notes, eras.client_name(message))
            except Fault:
                call.caller()  # the key is judged before all else
                raise
            result = methods.run(message.method, Asked(exchange, call, message.params, modern))
            return Response(200, require_fit(_success(message.id, result, modern)))
    except Refusal as refusal:
        if message and message.method == "tools/call" and refusal.code not in JSON_RPC_CODE:
            return Response(200, _success(message.id, tool_call.tool_error(refusal), modern))
        if message and message.is_notification and refusal.code == "internal_error":
            return Response(500, _refused(exchange, None, refusal).body)
        return _refused(exchange, jsonrpc.id_of(raw), refusal)


def _success(id: Id, result: bytes, modern: bool) -> bytes:
    return jsonrpc.success(id, result, eras.MODERN_RESULT if modern else {})


def _refused(exchange: Exchange, id: Id, refusal: Refusal) -> Response:
    if isinstance(refusal, Fault):
        number, status = refusal.number, refusal.status
    else:
        number = JSON_RPC_CODE.get(refusal.code, jsonrpc.INVALID_PARAMS)
        status = number if refusal.code in ("unauthenticated", "rate_limited") else 200
    data = {"code": refusal.code, **refusal.details}
    null_id = not eras.says_modern(exchange.request.headers)
    body = jsonrpc.failure(id, number, refusal.message, data, null_id=null_id)
    headers = _where_to_sign_in(exchange.request) if status == 401 else headers_for(refusal)
    return Response(status, body, headers)


def _where_to_sign_in(request: Request) -> dict[str, str]:
    """At /mcp nothing is said of sign-in, since some clients would then drop their key."""
    if not re.fullmatch(SLUG, request.account):
        return {}
    metadata = f"{origin_of(request)}/.well-known/oauth-protected-resource/o/{request.account}/mcp"
    error = 'error="invalid_token", ' if request.key_hash != NO_KEY else ""
    return {"www-authenticate": f'Bearer {error}resource_metadata="{metadata}"'}
