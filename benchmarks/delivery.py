"""Measures what the real Claude Code sends with apistash, beside the same content as its own files.

Needs `npm ci` in tests/external. It exits with 1 if a target is missed.
"""

import argparse
import io
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import starts
from benchmarks.starts import Row
from benchmarks.team_content import Content, pick

PAGE = Path(__file__).parents[1] / "docs" / "delivery.md"
ROUNDS = 21


class Bench:
    """It uses the tests' server, laptop and scripted model, which have no type annotations."""

    def __init__(self, folder: Path, content: Content) -> None:
        self._content, self._folder = content, folder
        self.world: Any = import_module("tests.support.world").World()
        self.paths: list[str] = []
        self._laptop: Any = import_module("tests.support.laptop").Laptop(folder / "home")
        self._text_of: Callable[[object], str] = import_module("tests.support.stand_in").text_of

    def invoke(self, function: str, event: dict[str, Any]) -> Any:
        self.paths.append(event["rawPath"])
        return self.world.stack.invoke(function, event)

    def rows(self, url: str) -> Iterator[Row]:
        content, laptop = self._content, self._laptop
        self.world.admin("accounts/put", scope="organization")
        key = self.world.key(
            self.world.connect("reader", capabilities=["agents", "prompts", "resources"])
        )
        laptop.environment |= {"APISTASH_URL": url, "APISTASH_KEY": key}

        native = self._project("files")
        shutil.copytree(content.folder, native / ".claude")
        (native / ".claude/rules/role.md").write_text(content.role_text)
        base, _ = self._first_request(native)
        yield Row("First request with the content as files, in bytes", base)

        self._push()
        size, turns = self._first_request(whole := self._connected("whole"))
        yield Row("Model turns before work", turns, 0)
        yield Row("Bytes more than that, with nothing split", size - base, 4000)
        of_the_hook = list(self._hook_rows(whole))
        self._push("--split")
        yield Row(
            "The same, with `--split`", self._first_request(self._connected("split"))[0] - base
        )
        only = self._connected("fewer", "--only", ",".join(content.needed))
        yield Row(
            "The same, with `--split`, and `--only` a quarter",
            self._first_request(only)[0] - base,
            -1,
        )

        yield from of_the_hook
        before = self._database_bytes(whole)
        for number in range(300):
            self.world.put(f"more-{number}", description="One more.")
        yield Row(
            "That request's size with 300 more Agents, as a ratio",
            self._database_bytes(whole) / before,
            1.05,
        )
        yield self._long_role_row()

    def _project(self, name: str) -> Path:
        """The names are equally long, since the path is in the request."""
        self._laptop.git("init", project := self._folder / name)
        return project

    def _push(self, *options: str) -> None:
        operator = f"APISTASH_KEY={self.world.operator_key}"
        self._laptop.run("env", operator, "apistash", "push", self._content.folder, *options)

    def _connected(self, name: str, *options: str) -> Path:
        project, role = self._project(name), ("--role", self._content.role)
        self._laptop.run("apistash", "connect", "claude-code", *role, *options, cwd=project)
        return project

    def _first_request(self, project: Path) -> tuple[int, int]:
        """Its bytes, and the turns that the model needs before it has its role."""
        self._laptop.git("add", "-A", cwd=project)
        self._laptop.git("commit", "-m", "Start", cwd=project)
        # On a busy machine the client can start without the MCP tools, which would flatter us.
        sessions = (self._laptop.session("claude-code", project) for _ in range(5))
        has_server = (project / ".mcp.json").exists()
        session = next(
            each
            for each in sessions
            if ("mcp__apistash__" in self._text_of(each.turns[0]["tools"])) == has_server
        )
        opening = next(line for line in self._content.role_text.splitlines() if len(line) > 30)
        return session.sizes[0], int(opening not in self._text_of(session.turns[0]))

    def _hook(self, project: Path) -> starts.Cost:
        return starts.start(self._laptop, "claude-code", project)

    def _hook_rows(self, project: Path) -> Iterator[Row]:
        self.paths.clear()
        with self.world.wire.recording() as sent:
            self._hook(project)
        yield Row("HTTP requests of the hook, when nothing changed", len(self.paths), 1)
        measure = "CPU time of all its processes, over a bare Python that makes one request"
        yield Row(measure, self._cpu_ratio(project), 1.5)
        yield Row("DynamoDB requests for it, warm", len(sent), 1)
        measure = "CPU time to start the laptop's MCP server, over that bare Python"
        yield Row(measure, self._cpu_ratio(project, starts.mcp_start))

    def _cpu_ratio(self, project: Path, start: Callable[..., starts.Cost] = starts.start) -> float:
        ours = partial(start, self._laptop, "claude-code", project)
        bare = partial(starts.bare_request, self._laptop, project)
        return median(ours().cpu_seconds / bare().cpu_seconds for _ in range(ROUNDS))

    def _long_role_row(self) -> Row:
        self.world.put("long", identity="It says what a careful engineer does.\n" * 1_053)
        project = self._connected("longer", "--role", "long")
        measure = "The hook's CPU ratio, on a laptop that has had a role of 40,000 characters"
        return Row(measure, self._cpu_ratio(project), 1.5)

    def _database_bytes(self, project: Path) -> int:
        self._hook(project)
        self._laptop.run("apistash", "sync", cwd=project)
        with self.world.wire.recording() as sent:
            self._hook(project)
        return sum(len(json.dumps(each.request)) + len(each.reply) for each in sent)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.delivery", description=__doc__)
    parser.add_argument("collection", type=Path, help="a folder of agents, skills and commands")
    parser.add_argument("--write", action="store_true", help="put the table into docs/delivery.md")
    options = parser.parse_args()
    # The server runs in this process, and logs to standard output.
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        folder = Path(name).resolve()
        bench = Bench(folder, content := pick(options.collection, folder / "content/.claude"))
        with bench.world.served(bench.invoke) as url:
            lines = [row.line for row in bench.rows(url)]
    table = "\n".join(["| Measure | Result | Target |", "|---|---:|---|", *lines, ""])
    print(f"The role is {content.role}, of {len(content.role_text):,} characters.\n\n{table}")
    if options.write:
        PAGE.write_text(re.sub(r"(?m)^\| Measure .*\n(\|.*\n)+", lambda _: table, PAGE.read_text()))
    sys.exit("MISSED" in table)


if __name__ == "__main__":
    main()
