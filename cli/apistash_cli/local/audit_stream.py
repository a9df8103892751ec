"""Stands in for the audit table's stream, with the embedded DynamoDB or any other emulator."""

import json
import threading
import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from apistash.store.failures import StoreFull
from apistash.transport.gateway import Event
from apistash_cli.local import template
from apistash_cli.local.folder import DiskFull, Folder

TABLE = template.table_name("audit")
WRITES_PER_BATCH = 50
# By then a write has been applied, or never will be.
WRITE_SECONDS = 60
_PREFIX = "audit stream "


class AuditStream:
    """An entry's key is noted before its write, and forgotten only once it has been delivered.

    So a killed server loses none. A write that failed has a key and no entry, and delivers nothing.
    """

    def __init__(self, folder: Folder | None) -> None:
        self._folder, self._lock = folder, threading.Lock()
        kept = folder.starting(_PREFIX) if folder else {}
        # For each write: when it began, and its entries' keys.
        self._writes: dict[str, Any] = {name: json.loads(value) for name, value in kept.items()}

    def note(self, params: dict[str, Any], **_: object) -> None:
        """botocore calls this with each transaction, before it is sent."""
        puts = (action["Put"] for action in params["TransactItems"] if "Put" in action)
        items = (put["Item"] for put in puts if put["TableName"] == TABLE)
        if keys := [{"pk": item["pk"], "sk": item["sk"]} for item in items]:
            name, write = _PREFIX + keys[0]["sk"]["S"], (time.time(), keys)
            with self._lock:
                if self._folder:
                    try:
                        self._folder.set(name, json.dumps(write))
                    except DiskFull:
                        raise StoreFull("the audit stream: LocalDiskFull") from None
                self._writes[name] = write

    def deliver(self, dynamodb: Any, invoke: Callable[[Event], object]) -> None:
        """If `invoke` raises, the same entries are delivered again next time."""
        with self._lock:
            writes = iter(list(self._writes.items()))
        while some := list(islice(writes, WRITES_PER_BATCH)):
            records, done = [], []
            for name, (began, keys) in some:
                is_over = time.time() - began > WRITE_SECONDS
                if items := _read(dynamodb, keys):
                    records += [{"eventName": "INSERT", "dynamodb": {"NewImage": i}} for i in items]
                if items or is_over:
                    done.append(name)
            if records:
                invoke({"Records": records})
            self._forget(done)

    def _forget(self, names: list[str]) -> None:
        with self._lock:
            if self._folder and names:
                self._folder.forget(names)
            for name in names:
                self._writes.pop(name, None)


def _read(dynamodb: Any, keys: list[Any]) -> list[Any]:
    """A write's entries, which are all there or all missing."""
    gets = [{"Get": {"TableName": TABLE, "Key": key}} for key in keys]
    responses = dynamodb.transact_get_items(TransactItems=gets)["Responses"]
    return [each["Item"] for each in responses if each and "Item" in each]
