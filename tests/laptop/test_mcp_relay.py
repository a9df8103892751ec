"""The MCP server in a person's own settings, as the official client sees it."""

import asyncio
import os
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.support.laptop import merge

pytestmark = pytest.mark.thorough


def visit(folder, client="claude-code"):
    """The server's instructions, its tools, and the role that `bootstrap` gives if it has that."""

    async def run():
        started = StdioServerParameters(
            command="apistash", args=["hook", client, "--mcp"], cwd=folder, env=dict(os.environ)
        )
        with Path(os.devnull).open("w") as quiet:
            async with Client(stdio_client(started, quiet)) as peer:
                tools = [tool.name for tool in (await peer.list_tools()).tools]
                called = tools and await peer.call_tool("bootstrap", {"primary_agent": True})
                return peer.instructions, tools, called and called.structured_content["agent"]

    return asyncio.run(run())


def test_it_serves_a_project_its_own_account_and_any_other_folder_nothing(
    world, desk, log_in, install, tmp_path
):
    install("claude-code")
    log_in("assigned")
    desk.run("connect")
    log_in("solo")
    (below := desk.project / "src").mkdir()
    with world.wire.recording() as sent:
        assert (visit(tmp_path)[1], sent) == ([], [])
        instructions, tools, agent = visit(below)
        assert sent
    assert ("agent_context" in tools, agent["name"]) == (True, "engineering/code-reviewer")
    assert "did not run" not in instructions

    merge(Path.home() / ".claude/settings.json", {"disableAllHooks": True})
    assert "hook did not run, and why: " in visit(below)[0]


def test_it_is_not_a_second_server_beside_the_projects_own(desk, log_in, install):
    install("codex")
    log_in("assigned")
    desk.run("connect")
    assert visit(desk.project, "codex")[1]
    desk.run("connect", "codex")
    assert not visit(desk.project, "codex")[1]
