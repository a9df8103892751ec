"""Measures the real Claude Code's first request, with 2,000 Agents and 1,000 Skills.

Needs `npm ci` in tests/external. It exits with 1 if a target is missed.
"""

import argparse
import io
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from apistash.models.records.core import LIST_BUDGET
from benchmarks.starts import Row

PAGE = Path(__file__).parents[1] / "docs" / "library.md"
AGENTS, SKILLS, ALLOWANCE = 2_000, 1_000, 4_000
# Descriptions are made of this page's words, and are 100 to 400 characters long.
WORDS = re.findall("[a-z]{3,}", (PAGE.parent / "architecture.md").read_text())


def fill(world: Any) -> None:
    lend_skill, dice = import_module("tests.support.library").lend_skill, random.Random(0)

    def description() -> str:
        return " ".join(dice.choices(WORDS, k=100))[: dice.randint(100, 400)].strip()

    world.admin("accounts/put", scope="organization")
    for number in range(AGENTS):
        world.put(f"agent-{number}", description=description())
    usual = {"space": "organization", "optional": False, "library": False}
    for number in range(SKILLS):
        lend_skill(world, f"skill-{number}", description(), **usual)


def rows(world: Any, url: str, folder: Path) -> Iterator[Row]:
    support = import_module("tests.support.laptop")
    key = world.key(world.connect("reader"))
    # The names are equally long, since the paths are in the request.
    bare, laptop = (support.Laptop(folder / name) for name in ("bare", "ours"))
    laptop.environment |= {"APISTASH_URL": url, "APISTASH_KEY": key}
    bare.git("init", empty := folder / "first")
    base = bare.session("claude-code", empty).sizes[0]
    yield Row("First request in an empty project, without apistash, in bytes", base)

    def more(project: Path) -> int:
        session = laptop.session("claude-code", project)
        request = import_module("tests.support.stand_in").text_of(session.turns[0])
        assert all(each in request for each in ("agent-0", "skill-0", "There is more"))
        return int(session.sizes[0] - base)

    laptop.git("init", project := folder / "whole")
    laptop.run("apistash", "connect", cwd=project)
    world.tool(key, "bootstrap", primary_agent=True)  # the emulator is slow to fill a cache
    yield Row("Bytes more than that", more(project), LIST_BUDGET + ALLOWANCE)
    laptop.git("init", clone := folder / "clone")
    (clone / ".apistash.json").write_bytes((project / ".apistash.json").read_bytes())
    yield Row("The same, in a new clone's first session", more(clone), LIST_BUDGET + ALLOWANCE)

    world.tool(key, "search", query="first")
    with world.wire.recording() as sent:
        started = time.process_time()
        world.tool(key, "search", query=" ".join(WORDS[100:105]))
        seconds = time.process_time() - started
    yield Row("DynamoDB requests of a warm `search`", len(sent), 1)
    yield Row("Its CPU milliseconds for five words, with the emulator's", round(seconds * 1000))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.list_budget", description=__doc__)
    parser.add_argument("--write", action="store_true", help="put the table into docs/library.md")
    options = parser.parse_args()
    # The server runs in this process, and logs to standard output.
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        fill(world := import_module("tests.support.world").World())
        with world.served() as url:
            lines = [row.line for row in rows(world, url, Path(name).resolve())]
    table = "\n".join(["| Measure | Result | Target |", "|---|---:|---|", *lines, ""])
    print(table)
    if options.write:
        PAGE.write_text(re.sub(r"(?m)^\| Measure .*\n(\|.*\n)+", lambda _: table, PAGE.read_text()))
    sys.exit("MISSED" in table)


if __name__ == "__main__":
    main()
