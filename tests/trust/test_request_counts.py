"""The table of DynamoDB requests in docs/performance.md is true, row by row."""

import re
from pathlib import Path

from tests.support.far_end import far_end
from tests.trust.operations import CUSTOM_CALL, READS, TEAM, furnished, method

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"

CALLS = {
    "`bootstrap`": READS["bootstrap"],
    "`agent_context`": READS["agent_context"],
    "`rule_context`": READS["rule_context"],
    "`search`": READS["search"],
    "`fetch` of an item that has no files": READS["fetch"],
    "`/v1/sync`": READS["sync"],
    "`skills/list`": READS["skills/list"],
    "`resources/read` of a Skill's file": READS["a Skill's file"],
    "`initialize`": lambda world: world.mcp("writer", "initialize", "legacy"),
    "`server/discover`": method("server/discover"),
    "`tools/list`, for a key with no tool policy": lambda world: world.mcp(
        "pipeline", "tools/list"
    ),
    "`tools/list`, for a key that may call Custom Tools": READS["tools/list"],
    "`list_agents`": READS["list_agents"],
    "`prompts/list`": READS["prompts/list"],
    "`prompts/get`": READS["prompts/get"],
    "`resources/list`": READS["resources/list"],
    "`resources/read`": READS["resources/read"],
    "A Custom Tool's call": CUSTOM_CALL,
}


def test_each_warm_call_makes_as_many_requests_as_the_docs_say(tmp_path):
    section = PAGE.read_text().partition("## DynamoDB requests")[2].partition("\n## ")[0]
    documented = {call: int(n) for call, n in re.findall(r"^\| (.+?) \| (\d+) \|", section, re.M)}
    world, counted = furnished(), {}
    with far_end(tmp_path) as server:
        world.stack.allow_loopback_tools(server.ca_file)
        world.admin("hosts/update", allow=[server.host])
        world.put("a", TEAM, "tools", url=f"https://{server.host}/")
        for name, call in CALLS.items():
            call(world)
            with world.wire.recording() as sent:
                call(world)
            counted[name] = len(sent)
    assert counted == documented
