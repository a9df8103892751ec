"""Measures what the real Claude Code sends with apistash, and what the hook costs at a start.

It needs valgrind, and `npm ci` in tests/external. It exits with 1 unless every target is met.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks import instructions, rig, starts
from benchmarks.ratios import Ratio, in_turns, paired
from benchmarks.rig import Rig
from benchmarks.table import Row
from benchmarks.team_content import pick

CLIENT = "claude-code"
TURNS, MORE_AGENTS = 41, 300


class Bench:
    def __init__(self, bench: Rig, collection: Path, *, is_smoke: bool) -> None:
        self._rig, self._world, self._is_smoke = bench, bench.world, is_smoke
        self._content = pick(collection, bench.folder / "content/.claude")
        self._text_of: Callable[[object], str] = import_module("tests.support.stand_in").text_of
        self._world.admin("accounts/put", scope="organization")
        self._world.connect("reader", capabilities=["agents", "prompts", "resources"])
        self._laptop = bench.laptop("home", "reader")

    def rows(self) -> Iterator[Row]:
        native = self._project("files")
        shutil.copytree(self._content.folder, native / ".claude")
        (native / ".claude/rules/role.md").write_text(self._content.role_text)
        base, _ = self._first_request(native)
        yield Row("First request with the content as files, in bytes", base)

        self._push()
        size, turns = self._first_request(whole := self._connected("whole"))
        yield Row("Model turns before work", turns, 0)
        yield Row("Bytes more with apistash", size - base, 4000)
        of_the_hook = list(self._hook_rows(whole))
        self._push("--split")
        size, _ = self._first_request(self._connected("split"))
        yield Row("The same, after `push --split`", size - base)
        needed = ",".join(self._content.needed)
        size, _ = self._first_request(self._connected("fewer", "--only", needed))
        yield Row("The same, with `--only` a quarter of the items", size - base, -1)

        yield from of_the_hook
        yield self._long_role_row()
        before = self._database_bytes(whole)
        for number in range(1 if self._is_smoke else MORE_AGENTS):
            self._world.put(f"more-{number}", description="One more.")
        growth = self._database_bytes(whole) / before
        yield Row(
            f"DynamoDB bytes of a start, with {MORE_AGENTS} more Agents, over before", growth, 1.05
        )

    def _project(self, name: str) -> Path:
        """The names are equally long, since the path is in the request."""
        self._laptop.git("init", project := self._rig.folder / name)
        return project

    def _push(self, *options: str) -> None:
        operator = f"APISTASH_KEY={self._world.operator_key}"
        self._laptop.run("env", operator, "apistash", "push", self._content.folder, *options)

    def _connected(self, name: str, *options: str) -> Path:
        project, role = self._project(name), ("--role", self._content.role)
        self._laptop.run("apistash", "connect", CLIENT, *role, *options, cwd=project)
        return project

    def _first_request(self, project: Path) -> tuple[int, int]:
        """Its bytes, and the turns that the model needs before it has its role."""
        self._laptop.git("add", "-A", cwd=project)
        self._laptop.git("commit", "-m", "Start", cwd=project)
        # On a busy machine the client can start without the MCP tools, which would flatter us.
        sessions = (self._laptop.session(CLIENT, project) for _ in range(5))
        has_server = (project / ".mcp.json").exists()
        session = next(
            each
            for each in sessions
            if ("mcp__apistash__" in self._text_of(each.turns[0]["tools"])) == has_server
        )
        opening = next(line for line in self._content.role_text.splitlines() if len(line) > 30)
        return session.sizes[0], int(opening not in self._text_of(session.turns[0]))

    def _hook(self, project: Path, *before: str) -> float:
        """The CPU seconds of a start that reached the server and gave the role."""
        cost = starts.start(self._laptop, CLIENT, project, before)
        if "Your role" not in cost.printed or "cannot be reached" in cost.printed:
            raise SystemExit(f"The hook did not do its work: {cost.printed[:500]}")
        return cost.cpu_seconds

    def _bare(self, project: Path, *before: str) -> float:
        return starts.bare_request(self._laptop, project, before=before).cpu_seconds

    def _hook_rows(self, project: Path) -> Iterator[Row]:
        before = self._rig.requests
        with self._world.wire.recording() as sent:
            self._hook(project)
        yield Row("HTTP requests of a start, when nothing changed", self._rig.requests - before, 1)
        yield Row("DynamoDB requests of that start", len(sent), 1)
        ratio = self._over_bare(partial(self._hook, project), project, TURNS)
        yield Row("Its CPU time, over a bare Python that makes one request", ratio, 1.5)
        if not self._is_smoke:
            ours, bare = (_instructions(each, project) for each in (self._hook, self._bare))
            yield Row("Its instructions, over that Python's", ours / bare)
        start = partial(starts.mcp_start, self._laptop, CLIENT, project)
        ratio = self._over_bare(lambda: start().cpu_seconds, project, TURNS // 4)
        yield Row("CPU time to start the laptop's MCP server, over that Python's", ratio)

    def _long_role_row(self) -> Row:
        self._world.put("long", identity="It says what a careful engineer does.\n" * 1_053)
        project = self._connected("longer", "--role", "long")
        ratio = self._over_bare(partial(self._hook, project), project, TURNS // 4)
        return Row(
            "A start's CPU time with a role of 40,000 characters, over that Python's", ratio, 1.5
        )

    def _over_bare(self, ours: Callable[[], float], project: Path, turns: int) -> Ratio:
        takes: dict[str, Callable[[], float]] = {"ours": ours, "bare": partial(self._bare, project)}
        return paired(*in_turns(takes, 1 if self._is_smoke else turns).values())

    def _database_bytes(self, project: Path) -> int:
        self._laptop.run("apistash", "sync", cwd=project)
        self._hook(project)
        with self._world.wire.recording() as sent:
            self._hook(project)
        return sum(len(json.dumps(each.request)) + len(each.reply) for each in sent)


def _instructions(run: Callable[..., object], project: Path) -> int:
    return instructions.counted(lambda words: run(project, "env", "PYTHONHASHSEED=0", *words))


def main() -> None:
    parser = rig.options_parser(__doc__)
    parser.add_argument("collection", type=Path, help="a folder of agents, skills and commands")
    options = parser.parse_args()
    rig.run(lambda bench: Bench(bench, options.collection, is_smoke=options.smoke).rows(), options)


if __name__ == "__main__":
    main()
