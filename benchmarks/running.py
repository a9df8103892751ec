"""Runs one server in a fresh process, and checks that it gave the right answer."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from apistash import Json
from apistash.transport.gateway import Event
from apistash.transport.runtime import client_config
from apistash_cli.local import gateway, template
from benchmarks import driver
from benchmarks.building import WORK, Server
from benchmarks.company import Company
from benchmarks.instructions import counted


def result_in(answer: Event) -> Any:
    body = json.loads(answer["body"])
    return json.loads(body["result"]["content"][0]["text"]) if "result" in body else body


class Instance:
    """A server that has answered its first call, and waits for more."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        # What it logged for the first call, or for the latest warm ones.
        self.log: list[str] = []
        first = self._next_report()
        self.cold_ms: float = first["ms"]
        self.result = result_in(first["answer"])

    def warm_ms(self, calls: int) -> float:
        """The time of one call, over this many."""
        print(calls, file=self._process.stdin, flush=True)
        return float(self._next_report()["ms"])

    def resident_megabytes(self) -> float:
        command = ["ps", "-o", "rss=", "-p", str(self._process.pid)]
        return int(subprocess.check_output(command)) * 1024 / 1e6

    def _next_report(self) -> Json:
        self.log = []
        for line in self._process.stdout or ():
            if line.startswith(driver.REPORT):
                return dict(json.loads(line.removeprefix(driver.REPORT)))
            self.log.append(line)
        raise SystemExit("A server failed:\n" + "".join(self.log[-40:]))


class Bench:
    """One call in one company. `events` has that call once for each of the company's keys."""

    def __init__(self, python: str, company: Company, events: list[Event]) -> None:
        self._python, self._company, self._events = python, company, events
        _, self.warm_requests, answer = company.trace(events[0])
        self.reply_bytes = len(answer["body"])
        self._given = {"read": json.loads(self.warm_requests[0].body), "reply": result_in(answer)}
        self._given["config"] = vars(client_config(2))["_user_provided_options"]

    def cold_ms(self, server: Server) -> float:
        with self.started(server) as instance:
            return instance.cold_ms

    def instructions(self, server: Server, calls: int = 0) -> int:
        """Of a cold start, and then of this many warm calls."""

        def run(before: Sequence[str]) -> None:
            with self.started(server, before) as instance:
                if calls:
                    instance.warm_ms(calls)

        return counted(run)

    @contextmanager
    def started(self, server: Server, before: Sequence[str] = ()) -> Iterator[Instance]:
        events, given = WORK / "events.json", WORK / "given.json"
        events.write_text(json.dumps(self._events))
        given.write_text(json.dumps(self._given))
        python = [self._python, "-B", "-P", "-S"]
        environment = template.environment(gateway.function_for(self._events[0]), {}) | {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_LAMBDA_FUNCTION_NAME": "benchmark",
            "GIVEN": str(given),
            "HOME": str(WORK),
            "PATH": os.environ["PATH"],
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": os.pathsep.join(map(str, server.path)),
        }
        with (
            self._company.served() as url,
            subprocess.Popen(
                [*before, *python, driver.__file__, server.module, str(events)],
                env=environment | {"AWS_ENDPOINT_URL": url},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ) as process,
        ):
            instance = Instance(process)
            if instance.result != self._given["reply"]:
                raise SystemExit(f"{server.title} gave another reply.")
            yield instance
