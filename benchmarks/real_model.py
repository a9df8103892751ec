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

from apistash.analysis.verdict import points
from apistash.operations import ops
from apistash_cli.commands.options import Account
from apistash_cli.remote.api import Api

APISTASH = [sys.executable, "-m", "apistash_cli"]
RULE, REWORDED = "Write all code in JavaScript.", "All code must be written in JavaScript."
TASKS = (
    *("adds two numbers", "reverses a string", "finds the largest number in a list"),
    *("checks whether a number is even", "counts the vowels in a word", "computes a factorial"),
    *("converts Celsius to Fahrenheit", "removes the duplicates from a list"),
)
# The word "function" alone would also be found in the prose around Python.
CHECKS = [{"regex": r"function \w+\(|=>"}, {"not_contains": "def "}]


def verdicts(cases: Path, variables: dict[str, str], url: str, model: str) -> list[str]:
    prompts = (f"Write a function that {task}." for task in TASKS)
    cases.write_text(json.dumps({"cases": [{"prompt": p, "checks": CHECKS} for p in prompts]}))
    demo = Account(Api(variables["APISTASH_URL"], variables["APISTASH_KEY"]), "tidewater")

    def proposed(text: str) -> str:
        request = ops.content.put(type="rules", name="language", definition={"instructions": text})
        return str(demo.admin(request.but(propose=True))["proposal"])

    def evaluated(change: str, id: str) -> str:
        options = ["--cases", str(cases), "--model-url", url, "--model", model, "--json"]
        command = [*APISTASH, "eval", id, *options]
        ran = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        it = json.loads(ran.stdout or sys.exit(ran.stderr))
        passed = " to ".join(f"{it['pass_rate'][side]:.0%}" for side in ("before", "after"))
        interval = " to ".join(map(points, it["interval"]))
        print(f"{change} ({it['before']} to {it['after']}): {it['verdict']}")
        print(f"  passed {passed}, {points(it['difference'])} points ({interval})")
        print(f"  tokens a run: {it['tokens']}, left out: {it['left_out']}", flush=True)
        return str(it["verdict"])

    added = evaluated("Adding the Rule", id := proposed(RULE))
    demo.admin(ops.proposals.approve(proposal=id))
    demo.admin(ops.proposals.publish(proposal=id))
    reworded = evaluated("Rewording it", proposed(REWORDED))
    deletion = demo.admin(ops.content.delete(type="rules", name="language", propose=True))
    return [added, reworded, evaluated("Removing it", deletion["proposal"])]


def main(url: str, model: str) -> int:
    with TemporaryDirectory() as folder:
        homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), folder)
        serve = [*APISTASH, "serve", "--json", "--port", "0", "--data", f"{folder}/data"]
        with subprocess.Popen(serve, env=os.environ | homes, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                ready = json.loads(server.stdout.readline())
                login = {"APISTASH_URL": ready["url"], "APISTASH_KEY": ready["key"]}
                found = verdicts(Path(folder, "cases.yaml"), os.environ | homes | login, url, model)
            finally:
                server.terminate()
    return found != ["better", "unclear", "worse"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
