"""Serves a stack over HTTP, on loopback."""

import asyncio
import socket

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from apistash.transport.web import LOOPBACK_HOST
from apistash_cli.local import gateway
from apistash_cli.system.failure import Failure

GRACE_SECONDS = 2


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Failure(
            f"Cannot listen on port {port}: {error.strerror}. Pass another --port."
        ) from None
    # Accepted sockets inherit this. Without it, each reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def application(invoke: gateway.Invoke) -> ASGIApp:
    async def answer(request: Request) -> gateway.Reply:
        # A web page can point its own name at 127.0.0.1, but cannot choose the Host header.
        if not LOOPBACK_HOST.fullmatch(request.headers.get("host", "localhost")):
            return gateway.refusal(403, "This server answers only to localhost.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > gateway.LAMBDA_PAYLOAD_BYTES:
                return gateway.refusal(413, "Request Entity Too Large")
        target = request.scope["raw_path"] + b"?" + request.scope["query_string"]
        headers = request.headers.items()
        return await run_in_threadpool(
            gateway.serve, invoke, request.method, target.decode("latin-1"), headers, bytes(body)
        )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            reply = await answer(Request(scope, receive))
        except (ClientDisconnect, asyncio.CancelledError):  # the latter as the server stops
            return
        response = Response(reply.body, reply.status)
        for name, value in reply.headers:
            response.headers.append(name, value)
        await response(scope, receive, send)

    return app


class _Server(uvicorn.Server):
    """Stops within seconds. uvicorn alone waits for ever for a request that is half sent."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        stopping = asyncio.create_task(super().shutdown(sockets))
        for _ in range(GRACE_SECONDS * 10):
            await asyncio.wait([stopping], timeout=0.1)
            if stopping.done() or self.force_exit:
                break
        self.force_exit = True
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)  # lets each request learn that its connection is gone
        await stopping


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_level="warning", server_header=False
    )
    return _Server(config)
