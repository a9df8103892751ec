"""Stands in for Lambda's runtime: a fresh process that imports a handler and feeds it events.

Usage: driver.py MODULE EVENTS. It makes a first call. Then, for each number that it reads from its
input, it makes that many warm calls. It reports its own CPU time, so the store's is not counted.
"""

import gc
import json
import os
import sys
import time
import types

# A report starts with this, which sets it apart from the handler's own log.
REPORT = "report: "


def report(**measured: object) -> None:
    print(REPORT + json.dumps(measured), flush=True)


def main(module: str, events_path: str) -> None:
    with open(events_path) as file:  # noqa: PTH123, since pathlib would add to every cold start
        events = json.load(file)
    context = types.SimpleNamespace(aws_request_id="benchmark")
    gc.disable()  # apistash does this for itself, so every peer gets it too
    handler = __import__(module).handler
    gc.freeze()
    gc.enable()
    first = handler(events[0], context)
    report(ms=time.process_time() * 1000, answer=first)
    for calls in map(int, sys.stdin):
        started = time.process_time()
        for call in range(calls):
            last = handler(events[call % len(events)], context)
            if last["statusCode"] != 200 or len(last["body"]) != len(first["body"]):
                sys.exit(f"{module} changed its answer: {last['body'][:300]}")
        report(ms=(time.process_time() - started) * 1000 / calls)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # as Lambda ends an instance, with no tidying
