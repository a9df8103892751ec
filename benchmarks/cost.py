"""What a million warm task starts cost, in dollars, at list prices. See docs/performance.md."""

import base64
import json
import math
from collections.abc import Iterable
from typing import Any

from apistash.transport.gateway import Event
from benchmarks.company import Company, Request

# Dollars for a million of each.
GATEWAY_REQUESTS = 1.00
INVOCATIONS = 0.20 + 0.020 * 13.3334  # each assumed to take 20 ms at 1 GB on arm64
READ_UNITS, WRITE_UNITS = 0.125, 0.625
BYTES_LOGGED, BYTES_OUT = 0.50 / 1000, 0.09 / 1000

# Assumed: the three lines that Lambda logs for an invocation, and the gateway's one.
LAMBDAS_LOG_BYTES, GATEWAYS_LOG_BYTES = 300, 250
# The batches that arrive between two folds.
BATCHES = 30

Parts = dict[str, float]


def of_start(company: Company, event: Event, log: list[str]) -> Parts:
    """The start itself, from a client that accepts gzip. `log` is what the function logged."""
    event = event | {"headers": event["headers"] | {"accept-encoding": "gzip"}}
    _, requests, answer = company.trace(event)
    body = base64.b64decode(answer["body"]) if answer["isBase64Encoded"] else answer["body"]
    logged = sum(map(len, log)) + LAMBDAS_LOG_BYTES + GATEWAYS_LOG_BYTES
    return {
        "API Gateway": GATEWAY_REQUESTS,
        "Lambda": INVOCATIONS,
        "DynamoDB": _of_requests(requests),
        "Logs": logged * BYTES_LOGGED,
        "Data out": len(body) * BYTES_OUT,
    }


def of_usage(company: Company, log: list[str], calls_each: int) -> float:
    """Counting the start, if CloudWatch delivers this many calls in each batch."""
    [line] = (each for each in log if '"caller":' in each)
    requests = company.counting(line, BATCHES, calls_each)
    # The usage function logs about as much as any other.
    invocation = INVOCATIONS + (sum(map(len, log)) + LAMBDAS_LOG_BYTES) * BYTES_LOGGED
    return (_of_requests(requests) + (BATCHES + 1) * invocation) / (BATCHES * calls_each)


def _of_requests(requests: Iterable[Request]) -> float:
    """A read unit covers 4 KB and a write unit 1 KB. A transaction takes twice as many."""
    reads = writes = 0
    for operation, body, reply in requests:
        asked, got = json.loads(body), json.loads(reply)
        if operation == "TransactGetItems":
            reads += sum(2 * _units(each.get("Item"), 4096) for each in got["Responses"])
        elif operation == "BatchGetItem":
            [(table, wanted)] = asked["RequestItems"].items()
            items = got["Responses"].get(table, [])
            reads += len(wanted["Keys"]) + sum(_units(item, 4096) - 1 for item in items)
        elif operation == "Query":
            reads += _units(got["Items"], 4096)
        elif operation == "TransactWriteItems":
            actions = (action for each in asked["TransactItems"] for action in each.values())
            writes += sum(2 * _units(action.get("Item"), 1024) for action in actions)
        elif operation == "BatchWriteItem":
            writes += sum(map(len, asked["RequestItems"].values()))
        else:
            raise SystemExit(f"The benchmark has no price for {operation}.")
    return reads * READ_UNITS + writes * WRITE_UNITS


def _units(stored: Any, unit_bytes: int) -> int:
    """An item's JSON is a little longer than what DynamoDB counts."""
    return math.ceil(len(json.dumps(stored)) / unit_bytes)
