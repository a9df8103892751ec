"""Keeps what a world's functions log, and hands it to the usage function when a test says so."""

import json
import logging
import uuid
from contextlib import contextmanager

from apistash.services.log_notes import SHORT_ID
from apistash_cli.local.subscription import FUNCTION, batch_of, log_event

SERVICES = ("mcp", "bootstrap", "agent_context", "manage", "custom_tool", "dashboard", "delivery")


class Feed(logging.Handler):
    def __init__(self, world):
        super().__init__()
        self.world, self.waiting = world, []

    def emit(self, record):
        formatter = logging.getLogger(record.name).handlers[0].formatter
        self.waiting.append(log_event(formatter.format(record)))

    def take(self):
        """The log events since the last time, without delivering them."""
        events, self.waiting = self.waiting, []
        return events

    def deliver(self, events=None, stream="test"):
        events = self.take() if events is None else events
        return self.world.stack.invoke(FUNCTION, batch_of(events, stream))

    def fold(self):
        return self.world.stack.invoke(FUNCTION, {"fold": True})

    def rows(self, **request):
        """Delivers, and gives the rows of the items that were used, by SPACE/NAME."""
        self.deliver()
        rows = self.world.admin("usage/list", **request)["items"]
        return {f"{r['space']}/{r['name']}": r for r in rows if r["loads"] or r["components"]}

    def loads(self, **request):
        return {name: row["loads"] for name, row in self.rows(**request).items()}


@contextmanager
def feeding(world):
    feed = Feed(world)
    for service in SERVICES:
        logging.getLogger(service).addHandler(feed)
    try:
        yield feed
    finally:
        for service in SERVICES:
            logging.getLogger(service).removeHandler(feed)


def logged_at(moment, account, person, loads, **caller):
    """The log event of a call at another time. `account` is its ID."""
    who = {"account": account, "connection": person, "person": person[:SHORT_ID]} | caller
    line = json.dumps({"outcome": "ok", "caller": who, "loads": loads})
    return {"id": uuid.uuid4().hex, "timestamp": int(moment.timestamp() * 1000), "message": line}
