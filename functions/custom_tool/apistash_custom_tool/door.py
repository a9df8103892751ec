"""The endpoint that runs a Custom Tool: it authorizes the call, then sends its request."""

from apistash.models.errors import Refusal
from apistash.services.call import Call
from apistash.services.session import custom_tools
from apistash.services.session.models.custom_call import CustomCall, CustomResult
from apistash.store.failures import until_settled
from apistash.transport import rest
from apistash.transport.outbound import send
from apistash.transport.runtime import Door, Exchange
from apistash.transport.telemetry import Notes
from apistash_custom_tool import arguments, replies
from apistash_custom_tool import request as build


def custom_tool_door(loopback_ca: str | None) -> Door:
    return lambda exchange: rest.answer(
        exchange, lambda body, notes: _run(exchange, body, notes, loopback_ca)
    )


def _run(exchange: Exchange, body: object, notes: Notes, loopback_ca: str | None) -> CustomResult:
    notes["tool"] = "custom"
    call = Call.by(exchange.runtime.reader, exchange.request.credential, notes)
    try:
        asked = CustomCall.parse(body)
    except Refusal:
        call.caller()  # the key is judged before all else
        raise

    def prepare() -> custom_tools.Cleared:
        head, tool = custom_tools.find(call, asked.name, exchange.runtime.settings.retired_tools)
        arguments.check(tool, asked.arguments)
        return custom_tools.clear(call, head, tool)

    # Only the preparation is ever repeated. The request is sent once.
    cleared = until_settled(prepare)
    request = build.request_for(cleared.tool, asked.arguments, cleared.secrets)
    reply = send.send(request, cleared.tool.timeout_seconds, loopback_ca)
    notes.update(host=request.host, status=reply.status)
    return replies.result_of(reply, cleared.secrets.values())
