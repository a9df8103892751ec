"""Measures how often `search` puts the right item in its first five, beside SQLite's FTS5.

It takes the `dataset` folder of github.com/HowieHwong/MetaTool, whose ToolE set has requests with
the tool that serves each. It exits with 1 if the target is missed.
"""

import argparse
import csv
import io
import json
import re
import sqlite3
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

from apistash.analysis.ranking import COMMON_WORDS, LONGEST_QUERY, Document, ranked

PAGE = Path(__file__).parents[1] / "docs" / "library.md"
# Both sides are tuned on every eighth request, and measured on the others.
TUNED_ON = 8
THROUGH_THE_SERVER = 200

Request = tuple[str, str]
Search = Callable[[str], list[str]]


def name_of(tool: str) -> str:
    """ResearchHelper as research-helper, for both sides."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", tool)
    return re.sub("[^a-z0-9]+", "-", parted.lower()).strip("-")


def ours(tools: dict[str, str]) -> Search:
    names = sorted(tools)
    documents = [Document.of(name, tools[name], "") for name in names]
    return lambda query: [names[at] for at in ranked(query, documents)[:5]]


def fts5(db: sqlite3.Connection, weight: int, prefix: int, common: bool, query: str) -> list[str]:
    """`weight` is the name's. With `prefix`, a word's first letters are searched for too."""
    words = [w for w in re.findall(r"[^\W_]+", query.lower()) if common or w not in COMMON_WORDS]
    terms = [f'"{word}"' for word in words]
    terms += (f'"{word[:prefix]}"*' for word in words if 0 < prefix <= len(word))
    sql = "select name from tools where tools match ? order by bm25(tools, ?, 1) limit 5"
    rows = db.execute(sql, (" OR ".join(dict.fromkeys(terms)), weight)) if terms else ()
    return [name for (name,) in rows]


def share_found(search: Search, requests: list[Request]) -> float:
    return sum(tool in search(query) for query, tool in requests) / len(requests)


def require_same_from_the_server(tools: dict[str, str], requests: list[Request]) -> None:
    """The ranking is measured in this process, for speed. The real tool must agree with it."""
    world: Any = import_module("tests.support.world").World()
    world.admin("accounts/put")
    for name, description in tools.items():
        world.put(name, description=description, identity=".")
    reader, search = world.connect("reader"), ours(tools)
    for query, _ in requests[:: len(requests) // THROUGH_THE_SERVER]:
        found = world.tool(reader, "search", query=query[:LONGEST_QUERY])["results"]
        assert [each["title"] for each in found[:5]] == search(query), query


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.searching", description=__doc__)
    parser.add_argument("dataset", type=Path, help="MetaTool's dataset folder")
    parser.add_argument("--write", action="store_true", help="put the table into docs/library.md")
    options = parser.parse_args()
    described = json.loads((options.dataset / "plugin_des.json").read_bytes())
    tools = {name_of(tool): description for tool, description in described.items()}
    with (options.dataset / "data/all_clean_data.csv").open(encoding="utf-8", newline="") as file:
        requests = [(row["Query"], name_of(row["Tool"])) for row in csv.DictReader(file)]
    tuning = requests[::TUNED_ON]
    del requests[::TUNED_ON]
    with redirect_stdout(io.StringIO()):  # the server runs in this process, and logs there
        require_same_from_the_server(tools, requests)

    db = sqlite3.connect(":memory:")
    db.execute("create virtual table tools using fts5(name, description, tokenize=porter)")
    db.executemany("insert into tools values (?, ?)", sorted(tools.items()))
    tunings = [partial(fts5, db, *each, False) for each in product((1, 2, 4), (0, 4, 5))]
    best = max(tunings, key=lambda search: share_found(search, tuning))
    searches = (ours(tools), best, partial(fts5, db, 1, 0, True))
    own, tuned, plain = (share_found(search, requests) for search in searches)
    table = (
        f"| Of {len(requests):,} requests for {len(tools)} items | Right item in the first five |\n"
        f"|---|---:|\n| `search` | {own:.1%}{' MISSED' * (own < tuned)} |\n"
        f"| FTS5 with stemming, tuned alike, which is the target | {tuned:.1%} |\n"
        f"| FTS5 with stemming, untuned | {plain:.1%} |\n"
    )
    print(f"{table}\nFTS5's best weight of the name, and length of prefix: {best.args[1:3]}")
    if options.write:
        PAGE.write_text(re.sub(r"(?m)^\| Of .* requests .*\n(\|.*\n)+", table, PAGE.read_text()))
    sys.exit("MISSED" in table)


if __name__ == "__main__":
    main()
