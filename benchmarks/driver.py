"""Stands in for Lambda's runtime: a fresh process that imports a handler and feeds it events.

Usage: driver.py MODULE JOB REPORT. It reads its own CPU time, so the store's work is not counted.
"""

import gc
import json
import os
import sys
import time
import types


def resident_megabytes() -> float:
    with os.popen(f"ps -o rss= -p {os.getpid()}") as ps:
        return int(ps.read()) * 1024 / 1e6


def main(module: str, job_path: str, report_path: str) -> None:
    with open(job_path) as file:  # noqa: PTH123, since pathlib would add to every cold start
        job = json.load(file)
    events, context = job["events"], types.SimpleNamespace(aws_request_id="benchmark")
    gc.disable()  # apistash does this for itself, so every peer gets it too
    handler = __import__(module).handler
    gc.freeze()
    gc.enable()
    first = handler(events[0], context)
    cold_ms = time.process_time() * 1000
    warm_ms, resident = [], []
    for _ in range(job["rounds"]):
        started = time.process_time()
        for call in range(job["calls"]):
            last = handler(events[call % len(events)], context)
            if last["statusCode"] != 200 or len(last["body"]) != len(first["body"]):
                sys.exit(f"{module} changed its answer: {last['body'][:300]}")
        warm_ms.append((time.process_time() - started) * 1000 / job["calls"])
        resident.append(resident_megabytes())
    report = {"first": first, "cold_ms": cold_ms, "warm_ms": warm_ms, "resident": resident}
    with open(report_path, "w") as file:  # noqa: PTH123
        json.dump(report, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # as Lambda ends an instance, with no tidying
