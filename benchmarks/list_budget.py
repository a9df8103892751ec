"""Measures the real Claude Code's first request, with 2,000 Agents and 1,000 Skills.

Needs `npm ci` in tests/external. It exits with 1 if a target is missed.
"""

import argparse
import base64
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
from typing import Any, get_args

from apistash import Json
from apistash.models.keys import Credential, hash_key
from apistash.models.records.core import LIST_BUDGET
from apistash.services.api.dispatch import perform
from apistash.services.people.accounts import install_operator_key
from apistash.store.layout import Table
from apistash.store.store import Store
from benchmarks.starts import Row

PAGE = Path(__file__).parents[1] / "docs" / "library.md"
AGENTS, SKILLS, ALLOWANCE = 2_000, 1_000, 4_000
# Descriptions are made of this page's words, and are 100 to 400 characters long.
WORDS = re.findall("[a-z]{3,}", (PAGE.parent / "architecture.md").read_text())


def fill(world: Any) -> None:
    """Saves the items in the tests' quick stand-in for DynamoDB, and copies that into moto."""
    skills, dice = import_module("tests.support.skills"), random.Random(0)
    memory = import_module("tests.support.memory_dynamo").MemoryDynamo()
    tables = {name: next(t for t in world.tables if name in t.lower()) for name in get_args(Table)}
    store, operator = Store(memory, tables), hash_key(world.operator_key)
    install_operator_key(store, operator, replace=True)

    def admin(operation: str, **request: object) -> None:
        perform(store, Credential(operator), operation, {"account": "example", **request})

    def description() -> str:
        return " ".join(dice.choices(WORDS, k=100))[: dice.randint(100, 400)].strip()

    admin("accounts/put")
    for number in range(AGENTS):
        definition: Json = {"description": description(), "identity": "You do one thing."}
        admin("content/put", type="agents", name=f"agent-{number}", definition=definition)
    for number in range(SKILLS):
        name, about = f"skill-{number}", description()
        main = skills.main_file(name, description=about)
        definition = skills.definition(name, {"SKILL.md": main})
        definition |= {"front_matter": {"name": name, "description": about}}
        files = [base64.b64encode(main).decode()]
        admin("content/put", type="skills", name=name, definition=definition, files=files)
    for table, item in memory.items():
        texts = {
            n: {"B": base64.b64encode(it["B"]).decode()} for n, it in item.items() if "B" in it
        }
        world.stack.database.load(table, item | texts)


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
        lacks = [each for each in ("agent-0", "skill-0", "There is more") if each not in request]
        assert not lacks, f"{lacks}: {request[request.find('# apistash') :][:2000]}"
        return int(session.sizes[0] - base)

    laptop.git("init", project := folder / "whole")
    # The emulator is slow to fill the functions' caches, and a client would not wait.
    world.tool(key, "bootstrap", primary_agent=True)
    world.mcp(key, "tools/list")
    world.post("/v1/sync", key, {})
    laptop.run("apistash", "connect", "claude-code", cwd=project)
    yield Row("Bytes more than that", more(project), LIST_BUDGET + ALLOWANCE)
    laptop.git("init", clone := folder / "clone")
    laptop.git("add", "-A", cwd=project)
    laptop.git("checkout-index", "--all", f"--prefix={clone}/", cwd=project)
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
