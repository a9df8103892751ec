"""Measures the real Claude Code's first request, with 2,000 Agents and 1,000 Skills.

It needs `npm ci` in tests/external. It exits with 1 unless every target is met.
"""

import time
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_lowercase

from apistash import Json
from apistash.models.records.core import LIST_BUDGET
from benchmarks import rig
from benchmarks.rig import Rig, skill_put
from benchmarks.table import Row

COUNTS = {"agents": 2_000, "skills": 1_000}
# Just enough to pass the budget.
SMOKE_COUNTS = {"agents": 60, "skills": 60}
# The bytes that apistash may add beside the lists.
ALLOWANCE = 4_000

_dice = Random(0)
WORDS = ["".join(_dice.choices(ascii_lowercase, k=_dice.randint(3, 10))) for _ in range(1_000)]


def puts(counts: Mapping[str, int]) -> Iterator[Json]:
    """Each description is 100 to 400 characters long."""
    dice = Random(0)

    def description() -> str:
        return " ".join(dice.choices(WORDS, k=100))[: dice.randint(100, 400)].strip()

    for number in range(counts["agents"]):
        definition = {"description": description(), "identity": "You do one thing."}
        yield {"type": "agents", "name": f"agent-{number}", "definition": definition}
    for number in range(counts["skills"]):
        name, about = f"skill-{number}", description()
        main = f"---\nname: {name}\ndescription: {about}\n---\nDo it.\n"
        yield skill_put(name, about, {"SKILL.md": main})


def rows(bench: Rig, counts: Mapping[str, int]) -> Iterator[Row]:
    bench.fill(puts(counts))
    world, folder = bench.world, bench.folder
    key = world.key(world.connect("reader"))
    # The names are equally long, since the paths are in the request.
    bare, laptop = bench.laptop("bare"), bench.laptop("ours", "reader")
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
    yield Row("Bytes more with apistash", more(project), LIST_BUDGET + ALLOWANCE)
    laptop.git("init", clone := folder / "clone")
    laptop.git("add", "-A", cwd=project)
    laptop.git("checkout-index", "--all", f"--prefix={clone}/", cwd=project)
    yield Row("The same, in a new clone's first session", more(clone), LIST_BUDGET + ALLOWANCE)

    def search(first_word: int) -> float:
        started = time.process_time()
        world.tool(key, "search", query=" ".join(WORDS[first_word : first_word + 5]))
        return time.process_time() - started

    search(0)
    with world.wire.recording() as sent:
        search(5)
    yield Row("DynamoDB requests of a warm `search`", len(sent), 1)
    seconds = median(map(search, range(10, 65, 5)))
    yield Row("Its CPU milliseconds for five words, with the emulator's", round(seconds * 1000))


def main() -> None:
    options = rig.options_parser(__doc__).parse_args()
    rig.run(partial(rows, counts=SMOKE_COUNTS if options.smoke else COUNTS), options)


if __name__ == "__main__":
    main()
