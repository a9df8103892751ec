"""The whole stack in one process: the template's functions and tables, and what joins them."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urlsplit

import httpx
from botocore.awsrequest import AWSPreparedRequest

from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from apistash.services.people.accounts import install_operator_key
from apistash.store.layout import Table, UsageTable
from apistash.store.store import Store
from apistash.transport.gateway import Event
from apistash.transport.runtime import client_config
from apistash_cli.local import aws, gateway, template
from apistash_cli.local.audit_stream import AuditStream
from apistash_cli.local.folder import DiskFull, Folder
from apistash_cli.local.functions import Function
from apistash_cli.local.moto_mends import Database
from apistash_cli.local.parameter_store import ParameterStore


class Stack(httpx.BaseTransport):
    """With no folder, nothing is kept. It is an httpx transport, for clients in this process."""

    def __init__(
        self,
        folder: Folder | None = None,
        dynamodb_url: str | None = None,
        parameters: Mapping[str, str] | None = None,
    ) -> None:
        self.database = Database(folder.keep) if folder else Database()
        self.parameter_store = ParameterStore(folder)
        self.session = aws.session(
            {"dynamodb": self._dynamodb, "lambda": self._lambda, "ssm": self._ssm}, dynamodb_url
        )
        self.audit_stream = AuditStream(folder)
        self.session.register(
            "before-parameter-build.dynamodb.TransactWriteItems", self.audit_stream.note
        )
        # The asynchronous invocations that are still running.
        self.background: set[threading.Thread] = set()
        parameters = {"AllowedOrigins": "loopback", **(parameters or {})}
        self.functions = {
            name: Function(name, self.session, parameters) for name in template.functions()
        }
        self.dynamodb: Any = self.session.create_client("dynamodb", config=client_config(10))
        for table in template.tables():
            with suppress(self.dynamodb.exceptions.ResourceInUseException):
                self.dynamodb.create_table(**table)
            self.dynamodb.get_waiter("table_exists").wait(
                TableName=table["TableName"], WaiterConfig={"Delay": 1}
            )
        for name, item in folder.items() if folder and not dynamodb_url else ():
            self.database.load(name, item)

    def store(self) -> Store:
        tables = {table: template.table_name(table) for table in get_args(Table)}
        days = template.load()["Parameters"]["UsageRetentionDays"]["Default"]
        return Store(self.dynamodb, tables, usage=UsageTable(template.table_name("usage"), days))

    def install_operator_key(self, key: str) -> None:
        install_operator_key(self.store(), hash_key(key), replace=True)

    def allow_loopback_tools(self, authority: Path) -> None:
        """Lets functions call this machine over HTTPS, if this authority vouches for it."""
        for name in ("CustomToolFunction", "AuthFunction", "WebhooksFunction"):
            self.functions[name].context["loopback_ca"] = str(authority)

    def invoke(self, function: str, event: Event) -> Event:
        return self.functions[function].invoke(event)

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        target, headers = request.url.raw_path.decode(), request.headers.multi_items()
        reply = gateway.serve(self.invoke, request.method, target, headers, request.read())
        return httpx.Response(reply.status, headers=reply.headers, content=reply.body)

    def _dynamodb(self, operation: str, request: AWSPreparedRequest) -> tuple[int, bytes]:
        return _answer(self.database.handle, operation, request)

    def _ssm(self, operation: str, request: AWSPreparedRequest) -> tuple[int, bytes]:
        return _answer(self.parameter_store.handle, operation, request)

    def _lambda(self, _: str, request: AWSPreparedRequest) -> tuple[int, bytes]:
        function = urlsplit(request.url).path.split("/")[-2]
        event = json.loads(aws.body_of(request))
        if request.headers.get("X-Amz-Invocation-Type") not in ("Event", b"Event"):
            return 200, json.dumps(self.invoke(function, event)).encode()
        thread = threading.Thread(target=self._in_background, args=(function, event), daemon=True)
        self.background.add(thread)
        thread.start()
        return 202, b""

    def _in_background(self, function: str, event: Event) -> None:
        try:
            with suppress(Refusal):  # the function has logged it
                self.invoke(function, event)
        finally:
            self.background.discard(threading.current_thread())


def _answer(
    handle: Callable[[str, bytes], tuple[int, bytes]], operation: str, request: AWSPreparedRequest
) -> tuple[int, bytes]:
    """A full disk becomes an error code of the service, which the store explains to the caller."""
    try:
        return handle(operation, aws.body_of(request))
    except DiskFull:
        return 400, b'{"__type": "LocalDiskFull"}'
