"""Imports folders of agent files into a local server, and reads every one back over MCP.

Usage: uv run python -m benchmarks.importing FOLDER...
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from pydantic_core import to_json

from apistash import Json
from apistash.analysis.tokens import estimate_tokens
from apistash_cli.files.read import front_matter
from apistash_cli.remote import mcp_client
from apistash_cli.remote.api import Api

APISTASH = [sys.executable, "-m", "apistash_cli"]


def run(*arguments: object) -> Json:
    ran = subprocess.run([*APISTASH, *map(str, arguments), "--json"], capture_output=True)
    if ran.returncode:
        sys.exit(ran.stderr.decode())
    return dict(json.loads(ran.stdout))


@contextmanager
def empty_server() -> Iterator[Api]:
    """Yields a Connection's client. Commands use the server's operator key meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        command = [*APISTASH, "serve", "--empty", "--json", "--port", "0", "--data", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout is not None
                ready = json.loads(server.stdout.readline())
                os.environ.update(APISTASH_URL=ready["url"], APISTASH_KEY=ready["key"])
                run("accounts", "create", "measured")
                key = run("connections", "create", "reader", "--capability", "agents,prompts")[
                    "key"
                ]
                yield Api(ready["url"], key)
            finally:
                server.kill()


def read_back(api: Api, entry: Json) -> tuple[str, Json]:
    """All of an item's text, and an Agent's `bootstrap` result."""
    name = entry["name"]
    if entry["type"] == "prompts":
        return mcp_client.request(api, "prompts/get", name=name)["messages"][0]["content"][
            "text"
        ], {}
    named = {"primary_agent": False, "agent_selection": "named", "agent": name}
    result = mcp_client.call_tool(api, "bootstrap", named)
    role = result["agent"]
    components, keys = (
        list(role["behavior"]["always_on"]),
        [c["key"] for c in role["available_context"]],
    )
    for start in range(0, len(keys), 20):
        wanted = {"agent": name, "component_keys": keys[start : start + 20]}
        components += mcp_client.call_tool(api, "agent_context", wanted)["components"]
    return "\n".join(
        [role["behavior"]["identity"], *(c["instructions"] for c in components)]
    ), result


def tokens(value: object) -> int:
    return estimate_tokens(to_json(value).decode())


def measure(folder: Path) -> list[Path]:
    """Returns the agents' own files, which leaves out skills, rules and commands."""
    roles = []
    with empty_server() as api:
        for options in ((), ("--split",)):
            pushed, lost, results = run("push", folder, *options)["imported"], 0, {}
            imported = [each for each in pushed if each["type"] in ("agents", "prompts")]
            for entry in imported:
                path, (text, result) = Path(entry["path"]), read_back(api, entry)
                body = front_matter.read(path.read_text("utf-8-sig"))[1]
                lost += len(
                    {line for line in body.split("\n") if line.strip()} - set(text.split("\n"))
                )
                if path.parent.name == "agents":
                    results[path] = result
            catalog = mcp_client.call_tool(api, "bootstrap", {"primary_agent": True})[
                "agent_catalog"
            ]
            roles.append([tokens(result["agent"]) for result in results.values()])
            alone = median(map(tokens, results.values()))
            print(
                f"{folder.name} {''.join(options)}: {len(imported)} files, {lost} lines lost. "
                f"Medians of {len(results)} agents: role {median(roles[-1]):,.0f}, whole result "
                f"{alone:,.0f}, with the catalog of {len(catalog['agents'])} "
                f"{alone + tokens(catalog):,.0f}"
            )
    shares = [after / before for before, after in zip(*roles, strict=True)]
    split = [share for share in shares if share < 1]
    print(
        f"  Median share left: {median(shares):.2f}; "
        f"of the {len(split)} split, {median(split or [1]):.2f}"
    )
    return list(results)


def seconds_for(count: int, files: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as folder, empty_server():
        for n, file in enumerate(islice(cycle(files), count)):
            body = front_matter.read(file.read_text("utf-8-sig"))[1]
            Path(folder, f"agent-{n}.md").write_text(body, "utf-8")
        started = time.perf_counter()
        run("push", folder)
        return time.perf_counter() - started


if __name__ == "__main__":
    agents = [file for folder in sys.argv[1:] for file in measure(Path(folder))]
    few, many = (seconds_for(count, agents) for count in (50, 500))
    print(f"50 files: {few:.1f} s. 500 files: {many:.1f} s, which is {many / few:.1f} times.")
