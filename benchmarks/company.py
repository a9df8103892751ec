"""A company of a given size, in a store that answers on loopback and remembers its answers."""

import io
import json
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from apistash import Json
from apistash.models.keys import hash_key, new_key
from apistash.models.records import core as r
from apistash.store import layout
from apistash.store.catalogs import share_of
from apistash.store.indexes import served_share
from apistash.transport.gateway import Event
from apistash.transport.mcp import eras
from apistash_cli.laptop.sync.manifest import TYPES
from apistash_cli.local import demo, gateway, subscription, template
from apistash_cli.local.stack import Stack

DOCS = Path(__file__).parents[1] / "docs"
# Descriptions are made of the manual's words, so that they compress no better than real ones.
WORDS = re.findall("[a-z]{2,}", " ".join(p.read_text() for p in sorted(DOCS.glob("*.md"))))
DESCRIPTION_CHARACTERS = 207


class Request(NamedTuple):
    operation: str
    body: bytes
    reply: bytes


class Company:
    """The demo's `laptop` and copies of it, each of which sees this many Agents."""

    def __init__(self, agents: int, connections: int = 1) -> None:
        self.stack = Stack()
        self.sent: list[Request] = []
        keys = {name: new_key() for name in demo.connection_names()}
        self.keys = [keys[demo.CONNECTION], *(new_key() for _ in range(connections - 1))]
        self.stack.install_operator_key(operator := new_key())
        with redirect_stdout(_LOG):
            demo.load(self.stack, operator, keys)
        self._grow(agents - 3)
        self._fresh = self.stack.database.handle
        self._remembered = cache(self._fresh)
        self.stack.database.handle = self._handle  # type: ignore[method-assign]

    def _grow(self, agents: int) -> None:
        """Copies records straight into the tables, as ten thousand writes would take minutes."""
        store = self.stack.store()
        key = store.lists.keys([hash_key(self.keys[0])])[hash_key(self.keys[0])]
        space, dice = key.tenant.space, random.Random(1)
        counts = Counter(store.lists.headers([space])[space.id].counts)
        head = next(store.lists.heads_in(space, "agents"))
        for n in range(agents):
            description = " ".join(dice.choices(WORDS, k=80))[:DESCRIPTION_CHARACTERS]
            copy = head.but(id=r.new_id(), name=f"service-{n:05}", description=description)
            counts.update(share_of(copy) | served_share(copy) | {"agents": 1})
            self._load(copy)
        self._load(r.Header(space=space), counts)
        laptop = next(c for c in store.lists.connections(space.id) if c.name == demo.CONNECTION)
        for n, other in enumerate(self.keys[1:]):
            twin = laptop.but(id=r.new_id(), name=f"laptop-{n}", key_hashes=[hash_key(other)])
            self._load(twin)
            self._load(
                key.but(hash=hash_key(other), connection_id=twin.id, connection_name=twin.name)
            )

    def _load(self, record: r.Record, counts: Counter[str] | None = None) -> None:
        at = layout.address_of(record)
        counters = {layout.counter(name): {"N": str(n)} for name, n in (counts or {}).items()}
        item = at.key | layout.encode(record) | counters
        self.stack.database.load(template.table_name(at.table), item)

    def _handle(self, operation: str, body: bytes) -> tuple[int, bytes]:
        is_usage = template.table_name("usage").encode() in body  # the one table that changes
        status, reply = (self._fresh if is_usage else self._remembered)(operation, body)
        self.sent.append(Request(operation, body, reply))
        return status, reply

    def events(self, tool: str, arguments: dict[str, Any]) -> list[Event]:
        """A call by each key, as Claude Code sends it."""
        version = eras.MODERN_VERSIONS[0]
        meta = {eras.VERSION_KEY: version, eras.CAPABILITIES_KEY: {}}
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        headers = {
            "host": "localhost:443",
            "accept": "application/json, text/event-stream",
            "content-type": "application/json",
            "mcp-protocol-version": version,
            "mcp-method": "tools/call",
            "mcp-name": tool,
        }
        keyed = ([*headers.items(), ("authorization", f"Bearer {key}")] for key in self.keys)
        return [gateway.event_for("POST", "/mcp", each, body.encode()) or {} for each in keyed]

    def sync_event(self, *, changed: bool = False) -> Event:
        """What the hook sends at a session's start. Usually nothing has changed since the last."""
        headers = {"authorization": f"Bearer {self.keys[0]}", "content-type": "application/json"}

        def event(request: Json) -> Event:
            body = json.dumps(request).encode()
            return gateway.event_for("POST", "/v1/sync", headers.items(), body) or {}

        request = {"types": TYPES, "can_ask": True, "client": "claude-code"}
        manifest = json.loads(self.trace(event(request))[2]["body"])
        given = [
            {field: item[field] for field in ("type", "name", "version")}
            for item in manifest["items"]
            if item["name"] == manifest["role"]["name"]
            or (item["type"] == "rules" and "when_asked" not in item)
        ]
        used = {"client": request["client"], "items": given}
        return event(request | {"state": "old" if changed else manifest["state"], "used": used})

    def trace(self, event: Event) -> tuple[list[Request], list[Request], Event]:
        """The requests of a cold call and of a warm one, and the answer."""
        with redirect_stdout(_LOG):
            instance = self.stack.functions[gateway.function_for(event)].start()
            self.sent = cold = list[Request]()
            instance(event)
            self.sent = warm = list[Request]()
            answer = instance(event)
        self.sent = []
        return cold, warm, answer

    def cold_requests_in_sequence(self, event: Event) -> int:
        """How many times a cold call waits for the store. Requests that overlap count once."""
        handle, lock = self._handle, threading.Lock()
        waits = under_way = 0

        def slowly(operation: str, body: bytes) -> tuple[int, bytes]:
            nonlocal waits, under_way
            with lock:
                waits, under_way = waits + (under_way == 0), under_way + 1
            time.sleep(0.2)
            answer = handle(operation, body)
            with lock:
                under_way -= 1
            return answer

        with mock.patch.object(self.stack.database, "handle", slowly):
            self.trace(event)
        return waits - 1  # the warm call that follows it

    def counting(self, line: str, batches: int, lines_each: int) -> list[Request]:
        """The usage function's requests, as it takes in copies of a log line and folds them."""
        self.sent = sent = list[Request]()
        with redirect_stdout(_LOG):
            for _ in range(batches):
                lines = map(subscription.log_event, [line] * lines_each)
                batch = subscription.batch_of(lines, stream=r.new_id())
                self.stack.invoke(subscription.FUNCTION, batch)
            self.stack.invoke(subscription.FUNCTION, {"fold": True})
        self.sent = []
        return sent

    @contextmanager
    def served(self) -> Iterator[str]:
        answer = self._remembered

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, 1 << 16

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["content-length"]))
                status, reply = answer(self.headers["x-amz-target"].partition(".")[2], body)
                self.send_response_only(status)
                self.send_header("content-length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


_LOG = io.StringIO()
