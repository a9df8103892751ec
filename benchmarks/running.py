"""Runs one server in a fresh process, and checks that it gave the right answer."""

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from apistash.transport.gateway import Event
from apistash.transport.runtime import client_config
from apistash_cli.local import gateway, template
from benchmarks.building import WORK, Server
from benchmarks.company import Company
from benchmarks.instructions import counted


class Run(NamedTuple):
    cold_ms: float
    # For each round of warm calls: the time of one call, and the megabytes in memory afterwards.
    warm_ms: list[float]
    resident: list[float]
    log: list[str]


def result_in(answer: Event) -> Any:
    body = json.loads(answer["body"])
    return json.loads(body["result"]["content"][0]["text"]) if "result" in body else body


class Bench:
    """One call in one company. `events` has that call once for each of the company's keys."""

    def __init__(self, python: str, company: Company, events: list[Event]) -> None:
        self._python, self._company, self._events = python, company, events
        _, self.warm_requests, answer = company.trace(events[0])
        self.reply_bytes = len(answer["body"])
        self._given = {"read": json.loads(self.warm_requests[0].body), "reply": result_in(answer)}
        self._given["config"] = vars(client_config(2))["_user_provided_options"]

    def instructions(self, server: Server, calls: int = 0) -> int:
        """Of a cold start, and then of this many warm calls."""
        return counted(lambda before: self.run(server, min(calls, 1), calls, before))

    def run(
        self, server: Server, rounds: int = 0, calls: int = 0, before: Sequence[str] = ()
    ) -> Run:
        """Starts a server, and makes a first call and then some rounds of warm calls."""
        job, given, report = (WORK / f"{name}.json" for name in ("job", "given", "report"))
        job.write_text(json.dumps({"events": self._events, "rounds": rounds, "calls": calls}))
        given.write_text(json.dumps(self._given))
        driver = Path(__file__).with_name("driver.py")
        with self._company.served() as url:
            environment = template.environment(gateway.function_for(self._events[0]), {}) | {
                "AWS_ACCESS_KEY_ID": "test",
                "AWS_SECRET_ACCESS_KEY": "test",
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_ENDPOINT_URL": url,
                "AWS_LAMBDA_FUNCTION_NAME": "benchmark",
                "GIVEN": str(given),
                "HOME": str(WORK),
                "PATH": os.environ["PATH"],
                "PYTHONHASHSEED": "0",
                "PYTHONPATH": os.pathsep.join(map(str, server.path)),
            }
            command = [*before, self._python, "-B", "-P", "-S", driver, server.module, job, report]
            ran = subprocess.run(
                list(map(str, command)), env=environment, capture_output=True, text=True
            )
        if ran.returncode:
            raise SystemExit(f"{server.title} failed:\n{ran.stderr[-3000:]}")
        measured = json.loads(report.read_bytes())
        if result_in(measured.pop("first")) != self._given["reply"]:
            raise SystemExit(f"{server.title} gave another reply.")
        return Run(**measured, log=ran.stdout.splitlines())
