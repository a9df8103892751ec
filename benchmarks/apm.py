"""Compares `apistash sync` with microsoft/apm's `apm install`, on the same content.

Both lay it out for Claude Code. apm takes it from a local folder, and apistash from a server on
loopback. It installs apm from PyPI, and exits with 1 unless every target is met.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median

from benchmarks import made_up, rig, starts
from benchmarks.building import WORK
from benchmarks.made_up import Item
from benchmarks.ratios import in_turns, paired
from benchmarks.rig import Rig
from benchmarks.table import Row

PEER = "apm-cli==0.35.0"
COUNTS = {"agents": 200, "rules": 100, "skills": 50}
MOST = 0.1
# The first install is the nearest to its target, so it gets the most turns.
TURNS = {"A first install": 41, "No change": 6, "One change": 6}


class Tool:
    """Each step returns the CPU seconds of one run, and checks what that run laid out."""

    command: tuple[str, ...]
    connection = ""

    def __init__(self, bench: Rig, items: list[Item]) -> None:
        self.bench, self._items = bench, {item.name: item for item in items}
        # What a repository would hold. Each first install starts from a copy.
        self.committed = bench.folder / type(self).__name__
        self._homes = (f"{self.committed.name}-{number}" for number in count())
        self._changes = map(Item, cycle(COUNTS), cycle([1]), count(1))

    def publish(self, item: Item) -> None:
        raise NotImplementedError

    def first(self) -> float:
        self._laptop = self.bench.laptop(next(self._homes), self.connection)
        self._laptop.git("init", project := self._laptop.home / "project")
        shutil.copytree(self.committed, project, dirs_exist_ok=True)
        return self.again()

    def changed(self) -> float:
        """An Agent, a Rule and a Skill take turns."""
        self.publish(item := next(self._changes))
        self._items[item.name] = item
        return self.again()

    def again(self) -> float:
        project = self._laptop.home / "project"
        seconds = starts.cost_of(self._laptop, [self.command], project).cpu_seconds
        if lacking := [it.name for it in self._items.values() if not _holds(project, it)]:
            raise SystemExit(f"{type(self).__name__} did not lay out {', '.join(lacking[:5])}.")
        return seconds


class Apistash(Tool):
    command, connection = ("apistash", "sync"), "reader"

    def __init__(self, bench: Rig, items: list[Item]) -> None:
        super().__init__(bench, items)
        bench.fill(item.put for item in items)
        bench.world.connect(self.connection, capabilities=["agents"])
        laptop = bench.laptop("connecting", self.connection)
        laptop.git("init", project := laptop.home / "project")
        laptop.run("apistash", "connect", "claude-code", cwd=project)
        laptop.git("add", "--all", cwd=project)
        laptop.git("checkout-index", "--all", f"--prefix={self.committed}/", cwd=project)

    def publish(self, item: Item) -> None:
        self.bench.world.admin("content/put", **item.put)


class Apm(Tool):
    # The variable turns off its check for updates. The flags spare it all but laying out files.
    _SPARED = ("--no-policy", "--no-audit", "--only", "apm")
    command = ("env", "APM_E2E_TESTS=1", f"{WORK}/apm/bin/apm", "install", *_SPARED)

    def __init__(self, bench: Rig, items: list[Item]) -> None:
        super().__init__(bench, items)
        self._package = bench.folder / "package"
        _write(self._package / "apm.yml", "name: company\nversion: 1.0.0\n")
        for item in items:
            self.publish(item)
        wants = f"targets: [claude]\ndependencies:\n  apm:\n    - {self._package}\n"
        _write(self.committed / "apm.yml", f"name: project\nversion: 1.0.0\n{wants}")

    def publish(self, item: Item) -> None:
        files = {
            "agents": {f"agents/{item.name}.agent.md": item.markdown},
            "rules": {f"instructions/{item.name}.instructions.md": item.markdown},
            "skills": {f"skills/{item.name}/{path}": it for path, it in item.skill_files.items()},
        }
        for path, text in files[item.type].items():
            _write(self._package / ".apm" / path, text)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _holds(project: Path, item: Item) -> bool:
    """Whether Claude Code would find this edition of the item."""
    rests = [f"/{path}" for path in item.skill_files] if item.type == "skills" else [".md"]
    files = [project / ".claude" / item.type / f"{item.name}{rest}" for rest in rests]
    # apistash keeps a subagent's text in a second file, which the first one names.
    second = project / ".claude/apistash/agents" / f"{item.name}.md"
    texts = (file.read_text() if file.exists() else "" for file in files)
    return all(item.text in (second.read_text() if str(second) in it else it) for it in texts)


def install_peer() -> None:
    """On our own Python, with its bytecode compiled."""
    uv, venv = ("uv", "--quiet", "--no-config"), WORK / "apm"
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, venv], check=True)
    install = ("pip", "install", "--compile-bytecode", "--python", venv, PEER)
    subprocess.run([*uv, *install], check=True)


def rows(bench: Rig, counts: Mapping[str, int], turns: Mapping[str, int]) -> Iterator[Row]:
    ours, theirs = (tool(bench, made_up.items(counts)) for tool in (Apistash, Apm))
    times = []
    for title, step in zip(turns, (Tool.first, Tool.again, Tool.changed), strict=True):
        seconds = in_turns({tool: partial(step, tool) for tool in (ours, theirs)}, turns[title])
        yield Row(f"{title}, over apm's CPU time", paired(seconds[ours], seconds[theirs]), MOST)
        times.append(Row(f"{title}, in CPU seconds of apistash", median(seconds[ours])))
    yield from times


def main() -> None:
    options = rig.options_parser(__doc__).parse_args()
    install_peer()
    counts, turns = COUNTS, TURNS
    if options.smoke:
        counts, turns = dict.fromkeys(COUNTS, 2), dict.fromkeys(TURNS, 1)
    rig.run(partial(rows, counts=counts, turns=turns), options)


if __name__ == "__main__":
    main()
