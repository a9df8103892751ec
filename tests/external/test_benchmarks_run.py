"""The benchmarks still run, at a tiny size. No test here holds a time to a target."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.laptop import write
from tests.support.loopback import package_index

ROOT = Path(__file__).parents[2]
_TABLE = r"(?m)^\| Measure .*\n.*\n((?:\|.*\n)+)"


def tables_in(text):
    """Each table's rows, as the result and the target by the measure."""
    tables = (table.splitlines() for table in re.findall(_TABLE, text))
    cells = ([[cell.strip() for cell in row.split("|")] for row in rows] for rows in tables)
    return [{row[1]: (row[2], row[4]) for row in rows} for rows in cells]


def smoke(name, *arguments, page="delivery.md"):
    """Its rows, which must be those of a table in the manual, for `--write` to replace."""
    command = [sys.executable, "-m", f"benchmarks.{name}".rstrip("."), *arguments, "--smoke"]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    [rows] = tables_in(ran.stdout)
    published = tables_in((ROOT / "docs" / page).read_text())
    # Only a full run counts instructions.
    assert list(rows) in [[it for it in each if "instructions" not in it] for each in published]
    return rows


def test_the_servers_benchmark():
    with package_index():  # it installs the peers, and then keeps to loopback
        rows = smoke("", page="performance.md")
    assert rows["Warm requests"] == ("1", "at most 1: met")
    assert rows["Cold requests in sequence"] == ("5", "at most 5: met")


def test_the_comparison_with_apm():
    with package_index():  # it installs the peer, and then keeps to loopback
        rows = smoke("apm")
    assert all(float(result) > 0 for result, _ in rows.values())
    assert sum(target.startswith("at most 0.1:") for _, target in rows.values()) == 3


def test_the_cost_of_a_start(tmp_path):
    text = (
        "---\nname: {0}\ndescription: Does {0}.\n---\nIt does one thing, and it does that well.\n"
    )
    for path in ("agents/first.md", "agents/second.md", "commands/ship.md"):
        write(tmp_path / path, text.format(Path(path).stem))
    write(tmp_path / "skills/tidy/SKILL.md", text.format("tidy"))
    rows = smoke("delivery", tmp_path)
    assert rows["Model turns before work"][0] == "0"
    assert rows["HTTP requests of a start, when nothing changed"][0] == "1"
    assert rows["DynamoDB requests of that start"][0] == "1"


def test_the_budget_for_lists():
    verdicts = [target.rpartition(" ")[2] for _, target in smoke("list_budget").values() if target]
    assert verdicts == ["met"] * 3


def test_a_first_apply():
    rows = smoke("first_apply", page="workspace.md")
    assert rows["Changes that it made"] == rows["Entries in the audit log"] == ("134", "")
