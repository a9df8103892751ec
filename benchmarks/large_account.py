"""Measures a sync of 2,000 Agents, 1,000 Rules and 500 Skills, in every client.

It exits with 1 if a target is missed.
"""

import argparse
import io
import re
import sys
import tempfile
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from apistash_cli.clients import formats
from benchmarks import starts

PAGE = Path(__file__).parents[1] / "docs" / "delivery.md"
COUNTS = {"agents": 2_000, "rules": 1_000, "skills": 500}
# The characters of an Agent, of a Rule, and of each of a Skill's two files.
SIZES = {"agents": 1_000, "rules": 400, "skills": 1_000}
ROUNDS = 3
# On a busy machine the hook can give up on the emulator. Such a round does not count.
TRIES = 4


class Result(NamedTuple):
    requests: int
    # Ratios: the disk to the content, a start to a bare request, and each type's change to a start.
    disk: float
    unchanged: float
    changed: float
    megabytes: float


TARGETS = Result(requests=60, disk=4, unchanged=float("inf"), changed=3, megabytes=100)
HEAD = (
    "| Client | Requests of a first sync | Disk, over the content | Unchanged start, over a bare "
    "request | One changed item, over that start | Its memory, in MB |\n"
    "|---|---:|---:|---:|---:|---:|\n| Target: at most | 60 | 4 | | 3 | 100 |\n"
)


class Account:
    """It uses the tests' server and laptop, which have no type annotations."""

    def __init__(self) -> None:
        self.world: Any = import_module("tests.support.world").World()
        self.requests = 0
        self._skills: Any = import_module("tests.support.skills")
        self._editions = count()

    def fill(self) -> None:
        self.world.admin("accounts/put", scope="organization")
        for type, how_many in COUNTS.items():
            for number in range(how_many):
                self.put(type, number)
        role = {"space": "organization", "name": "agents-0"}
        self.world.connect("reader", capabilities=["agents"], assignment=role)

    def put(self, type: str, number: int) -> None:
        name, size = f"{type}-{number}", SIZES[type]
        text = (f"Edition {next(self._editions)} of {name} says what to do. " * size)[:size]
        if type == "skills":
            files = {"SKILL.md": self._skills.main_file(name, text), "notes.md": text.encode()}
            self._skills.put_skill(self.world, name, files)
        else:
            field = "identity" if type == "agents" else "instructions"
            self.world.put(name, type=type, description="Does one thing.", **{field: text})

    def invoke(self, function: str, event: dict[str, Any]) -> Any:
        self.requests += 1
        return self.world.stack.invoke(function, event)

    def measured(self, client: str, url: str, home: Path) -> Result:
        key = self.world.key("reader")
        laptop = import_module("tests.support.laptop").Laptop(
            home, APISTASH_URL=url, APISTASH_KEY=key
        )
        laptop.git("init", project := home / "project")
        before = self.requests
        laptop.run("apistash", "connect", client, cwd=project)
        requests, start = self.requests - before, partial(starts.start, laptop, client, project)
        laptop.run("apistash", "sync", cwd=project)  # which fails if anything is pending
        content = sum(COUNTS[type] * SIZES[type] for type in COUNTS) + 500 * SIZES["skills"]
        disk = sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) / content

        to_bare, megabytes = [], 0.0
        ratios: dict[str, list[float]] = {type: [] for type in COUNTS}
        for type in list(COUNTS) * ROUNDS * TRIES:
            if len(ratios[type]) == ROUNDS:
                continue
            state = self.world.post("/v1/sync", key, {}).json()["state"]
            bare, unchanged = starts.bare_request(laptop, project, state), start()
            self.put(type, 7)
            self.world.post("/v1/sync", key, {})  # the emulator is slow to read the change
            changed = start()
            if re.search("cannot be reached|Pending|No role", unchanged.printed + changed.printed):
                laptop.run("apistash", "sync", cwd=project)
                continue
            to_bare.append(unchanged.cpu_seconds / bare.cpu_seconds)
            ratios[type].append(changed.cpu_seconds / unchanged.cpu_seconds)
            megabytes = max(megabytes, changed.megabytes)
        return Result(requests, disk, median(to_bare), max(map(median, ratios.values())), megabytes)


def line_of(title: str, result: Result) -> str:
    shown = [str(result.requests), *(f"{each:.1f}" for each in result[1:4]), f"{result[4]:.0f}"]
    marks = (" MISSED" if value > most else "" for value, most in zip(result, TARGETS, strict=True))
    return f"| {title} | {' | '.join(a + b for a, b in zip(shown, marks, strict=True))} |\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_account", description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the table into docs/delivery.md")
    options, table = parser.parse_args(), HEAD
    # The server runs in this process, and logs to standard output.
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        (account := Account()).fill()
        with account.world.served(account.invoke) as url:
            for client in formats.every():
                result = account.measured(client.name, url, Path(name).resolve() / client.name)
                table += line_of(client.title, result)
    print(table)
    if options.write:
        old = r"(?m)^\| Client \| Requests .*\n(\|.*\n)+"
        PAGE.write_text(re.sub(old, lambda _: table, PAGE.read_text()))
    sys.exit("MISSED" in table)


if __name__ == "__main__":
    main()
