"""The one place that wires a function instance together."""

import gc
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import botocore.session
from botocore.config import Config

from apistash.services.log_notes import note_client
from apistash.store.reader import Reader
from apistash.store.vault import Vault
from apistash.transport.compression import compressed
from apistash.transport.gateway import Event, Request, Response
from apistash.transport.settings import Settings
from apistash.transport.telemetry import Notes, Telemetry

if TYPE_CHECKING:
    from apistash.store.store import Store

Door = Callable[["Exchange"], Response]


def client_config(read_timeout: float) -> Config:
    """One attempt: the store retries on its own terms, and an invoke must never be repeated."""
    return Config(
        connect_timeout=1,
        read_timeout=read_timeout,
        retries={"mode": "standard", "total_max_attempts": 1},
        max_pool_connections=52,  # a Connection's catalogs are read side by side
        parameter_validation=False,
        tcp_keepalive=True,
    )


class Runtime:
    def __init__(self, service: str, *, store_timeout: float = 2) -> None:
        self.settings = Settings.from_environment()
        self.telemetry = Telemetry(service)
        # The clients are the ones that boto3 would give, without the S3 code that it imports.
        self._session: Any = botocore.session.get_session()
        self._clients: dict[str, Any] = {}
        vault = Vault(lambda: self.client("ssm", 2), self.settings.secrets_prefix)
        dynamodb = self.client("dynamodb", store_timeout)
        self.reader = Reader(dynamodb, self.settings.tables, vault, self.settings.usage)
        if not gc.isenabled():
            gc.freeze()
            gc.enable()

    @cached_property
    def store(self) -> "Store":
        """For a function that writes. The others use `reader`, and never load this."""
        from apistash.store.store import Store

        return Store.over(self.reader)

    def client(self, service: str, read_timeout: float) -> Any:
        if service not in self._clients:
            self._clients[service] = self._session.create_client(
                service, config=client_config(read_timeout)
            )
        return self._clients[service]

    def handle(self, event: Event, context: object, door: Door) -> Event:
        # The gateway's ID, which its access log has too, and which a handed-on call keeps.
        request_id = event["requestContext"].get("requestId") or getattr(
            context, "aws_request_id", ""
        )
        request = Request.of(event)
        answer = door(Exchange(self, request, request_id)).as_event(request_id)
        return compressed(answer, request.headers.get("accept-encoding", ""))


class Exchange(NamedTuple):
    """One request, and what answers it."""

    runtime: Runtime
    request: Request
    request_id: str

    def observed(self) -> AbstractContextManager[Notes]:
        known: Notes = {"handed_over": True} if self.request.event.get("handedOver") else {}
        known |= {"probe": True} if "x-apistash-probe" in self.request.headers else {}
        note_client(known, self.request.headers.get("user-agent"))
        return self.runtime.telemetry.call(self.request_id, **known)
