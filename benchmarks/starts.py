"""Measures a laptop's processes, such as those that a client runs when a session starts."""

import json
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from apistash_cli.clients import hook
from apistash_cli.clients.hook_command import HookCommand

BARE = """
import os, urllib.request
headers = {"authorization": "Bearer " + os.environ["APISTASH_KEY"]}
request = urllib.request.Request(os.environ["APISTASH_URL"] + "/v1/sync", b"{}", headers)
urllib.request.urlopen(request).read()
"""

# A small process starts them, since a child's peak memory begins at its parent's.
_MEASURE = """
import contextlib, json, resource, subprocess, sys
event, commands = sys.stdin.read().encode(), json.loads(sys.argv[1])
pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
children = [subprocess.Popen(command, **pipes) for command in commands]
for child in children:
    with contextlib.suppress(BrokenPipeError), child.stdin:
        child.stdin.write(event)
printed = [child.stdout.read().decode() for child in children]
assert not any(child.wait() for child in children)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([used.ru_utime + used.ru_stime, used.ru_maxrss / 1000, "".join(printed)]))
"""

_sessions = count()


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    printed: str


def start(laptop: Any, client: str, project: Path, before: Sequence[str] = ()) -> Cost:
    """Runs all of a client's entries for a session's start at once, each in a shell.

    `before` is put in front of each command, such as a tool that measures it.
    """
    entries = hook.of(client).entries
    commands = [
        HookCommand(it.event, "", f"hook {client} {it.arguments} --from laptop", None, it.skip_if)
        for it in entries
        if it.event == entries[0].event
    ]
    event = {"session_id": f"session-{next(_sessions)}", "cwd": str(project)}
    return cost_of(
        laptop, [[*before, "sh", "-c", each.posix] for each in commands], project, json.dumps(event)
    )


def mcp_start(laptop: Any, client: str, project: Path) -> Cost:
    """Runs the laptop's MCP server through what a client asks it before the first turn."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
    hello |= {"clientInfo": {"name": client, "version": "1"}}
    calls = [
        ("initialize", hello),
        *((f"{it}/list", {}) for it in ("tools", "prompts", "resources")),
    ]
    lines = (
        json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"
        for id, (method, params) in enumerate(calls)
    )
    cost = cost_of(laptop, [["apistash", "hook", client, "--mcp"]], project, "".join(lines))
    assert "agent_context" in cost.printed
    return cost


def bare_request(laptop: Any, project: Path, state: str = "", before: Sequence[str] = ()) -> Cost:
    """With the server's `state`, the answer is as short as the one that the hook gets."""
    program = BARE.replace('b"{}"', repr(json.dumps({"state": state}).encode())) if state else BARE
    return cost_of(laptop, [[*before, sys.executable, "-c", program]], project)


def cost_of(laptop: Any, commands: Sequence[Sequence[str]], project: Path, stdin: str = "") -> Cost:
    """Runs the commands at once, and adds up all the processes that they start."""
    command = (sys.executable, "-c", _MEASURE, json.dumps(commands))
    return Cost(*json.loads(laptop.run(*command, cwd=project, stdin=stdin)))
