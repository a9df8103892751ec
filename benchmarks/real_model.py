"""Checks `apistash eval` on a real model, with three proposals whose right verdicts are known.

Serve a model on an OpenAI-compatible endpoint, and run
`uv run python -m benchmarks.real_model URL MODEL`. It exits with 1 if a verdict is wrong.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from apistash.analysis.verdict import points

APISTASH = [sys.executable, "-m", "apistash_cli"]
RULE, REWORDED = "Write all code in JavaScript.", "All code must be written in JavaScript."
TASKS = (
    *("adds two numbers", "reverses a string", "finds the largest number in a list"),
    *("checks whether a number is even", "counts the vowels in a word", "computes a factorial"),
    *("converts Celsius to Fahrenheit", "removes the duplicates from a list"),
    *("checks whether a word is a palindrome", "sums a list of numbers"),
)
# The word "function" alone would also be found in the prose around Python.
CHECKS = [{"regex": r"function \w+\(|=>"}, {"not_contains": "def "}]


def verdicts(folder: Path, variables: dict[str, str], url: str, model: str) -> list[str]:
    rule, cases = folder / "rules/language.md", folder / "cases.yaml"
    rule.parent.mkdir()
    prompts = (f"Write a function that {task}." for task in TASKS)
    cases.write_text(json.dumps({"cases": [{"prompt": p, "checks": CHECKS} for p in prompts]}))

    def apistash(*arguments: str | Path) -> Any:
        command = [*APISTASH, *map(str, arguments), "--json"]
        ran = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        return json.loads(ran.stdout) if ran.stdout else sys.exit(ran.stderr)

    def evaluated(change: str) -> tuple[str, str]:
        [id] = (each["id"] for each in apistash("proposals", "list"))
        it = apistash("eval", id, "--cases", cases, "--model-url", url, "--model", model)
        passed = " to ".join(f"{it['pass_rate'][side]:.0%}" for side in ("before", "after"))
        interval = " to ".join(map(points, it["interval"]))
        print(f"{change}: {it['verdict']}, {passed}, {points(it['difference'])} ({interval})")
        print(f"  tokens a run: {it['tokens']}, left out: {it['left_out']}")
        return id, it["verdict"]

    rule.write_text(RULE)
    apistash("push", rule, "--propose")
    id, added = evaluated("Adding the Rule")
    apistash("proposals", "approve", id)
    apistash("proposals", "publish", id)
    rule.write_text(REWORDED)
    apistash("push", rule, "--propose")
    reworded = evaluated("Rewording it")[1]
    apistash("rules", "delete", "language", "--propose", "--yes")
    return [added, reworded, evaluated("Removing it")[1]]


def main(url: str, model: str) -> int:
    with TemporaryDirectory() as folder:
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
        serve = [*APISTASH, "serve", "--json", "--port", "0", "--data", f"{folder}/data"]
        with subprocess.Popen(serve, env=os.environ | homes, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                ready = json.loads(server.stdout.readline())
                login = {"APISTASH_URL": ready["url"], "APISTASH_KEY": ready["key"]}
                found = verdicts(Path(folder), os.environ | homes | login, url, model)
            finally:
                server.terminate()
    return found != ["better", "unclear", "worse"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
