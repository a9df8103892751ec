"""Measures a sync of 2,000 Agents, 1,000 Rules and 500 Skills, in every client.

It exits with 1 if a target is missed.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import NamedTuple

from apistash_cli.clients import formats
from benchmarks import made_up, starts
from benchmarks.rig import Rig, started

PAGE = Path(__file__).parents[1] / "docs" / "delivery.md"
COUNTS = {"agents": 2_000, "rules": 1_000, "skills": 500}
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


def measured(rig: Rig, client: str, editions: Iterator[int]) -> Result:
    world, laptop = rig.world, rig.laptop(client, "reader")
    laptop.git("init", project := laptop.home / "project")
    before = rig.requests
    laptop.run("apistash", "connect", client, cwd=project)
    requests, start = rig.requests - before, partial(starts.start, laptop, client, project)
    laptop.run("apistash", "sync", cwd=project)  # which fails if anything is pending
    content = sum(item.characters for item in made_up.items(COUNTS))
    disk = sum(path.stat().st_size for path in laptop.home.rglob("*") if path.is_file()) / content

    to_bare, megabytes = [], 0.0
    ratios: dict[str, list[float]] = {type: [] for type in COUNTS}
    for type in list(COUNTS) * ROUNDS * TRIES:
        if len(ratios[type]) == ROUNDS:
            continue
        state = world.post("/v1/sync", "reader", {}).json()["state"]
        bare, unchanged = starts.bare_request(laptop, project, state), start()
        world.admin("content/put", **made_up.Item(type, 7, next(editions)).put)
        world.post("/v1/sync", "reader", {})  # the emulator is slow to read the change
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
    with started() as rig:
        rig.fill(item.put for item in made_up.items(COUNTS))
        role = {"space": "organization", "name": "agents-0"}
        rig.world.connect("reader", capabilities=["agents"], assignment=role)
        editions = count(1)
        for client in formats.every():
            table += line_of(client.title, measured(rig, client.name, editions))
    print(table)
    if options.write:
        old = r"(?m)^\| Client \| Requests .*\n(\|.*\n)+"
        PAGE.write_text(re.sub(old, lambda _: table, PAGE.read_text()))
    sys.exit("MISSED" in table)


if __name__ == "__main__":
    main()
