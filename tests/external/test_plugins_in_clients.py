"""A plugin of our own, from `push` to what each real client does with it."""

import json
import re

import pytest

from tests.support import files
from tests.support.laptop import Laptop
from tests.support.plugins import SERVER, kit, manifest, servers
from tests.support.stand_in import text_of
from tests.support.upstream import Theirs

ASK = {
    "claude-code": (
        "mcp__plugin_kit_oracle__ask",
        ["--allowedTools", "Bash,mcp__plugin_kit_oracle"],
    ),
    "copilot": ("oracle-ask", ["--allow-all-tools"]),
    "gemini": ("mcp_kit-oracle_ask", ["--yolo"]),
    "codex": ("mcp__kit_oracle.ask", ["--dangerously-bypass-approvals-and-sandbox"]),
    "opencode": ("kit-oracle_ask", []),
}


@pytest.fixture
def laptop(world, tmp_path, tmp_path_factory):
    """A developer's, with the connected repositories `project` and `other`."""
    cache = tmp_path_factory.getbasetemp() / "clients-cache"
    laptop = Laptop(tmp_path / "home", XDG_CACHE_HOME=str(cache), MY_TOKEN="sesame")
    laptop.project, laptop.other = tmp_path / "project", tmp_path / "other"
    with world.served() as laptop.url:
        laptop.run("apistash", "login", laptop.url, stdin=world.key("assigned"))
        for project in (laptop.project, laptop.other):
            laptop.git("init", files.write(project, {"src/notes.txt": ""}))
            laptop.run("apistash", "connect", cwd=project)
        yield laptop


def asked(laptop, client, *first, below="src"):
    """Makes the calls `first`, and then asks the plugin's server."""
    tool, options = ASK[client]
    at = laptop.project / below
    return laptop.session(client, at, *first, (tool, {}), options=options, root=laptop.project)


def test_in_claude_code_it_blocks_and_answers_in_its_project_alone_until_it_is_removed(
    cli, laptop, tmp_path
):
    as_saved = {path: f"\ufeff{kit()[path]}" for path in ("hooks/hooks.json", ".mcp.json")}
    as_saved |= manifest("kit", agents=["./agents"])
    cli("push", files.write(tmp_path / "kit", kit() | as_saved))
    laptop.run("apistash", "add", "kit", "--yes", cwd=laptop.project)
    commands = [("Bash", {"command": f"touch {it}"}) for it in ("forbidden", "denied", "allowed")]
    seen = text_of(asked(laptop, "claude-code", *commands).turns[-1])
    for text in ("kit:auditor", "kit:tidy", "kit:ship", "GUARD SAYS NO", "ORACLE ONE sesame"):
        assert text in seen
    assert {each.name for each in (laptop.project / "src").iterdir()} == {"notes.txt", "allowed"}
    assert "not in force" not in seen
    assert "kit:" not in text_of(laptop.session("claude-code", laptop.other).turns)
    cli("push", files.write(tmp_path / "kit", kit(answer="ORACLE TWO")))
    assert "changed just now" in text_of(laptop.session("claude-code", laptop.project).turns)
    assert "ORACLE TWO" in text_of(asked(laptop, "claude-code").turns[-1])
    laptop.run("apistash", "remove", "kit", cwd=laptop.project)
    assert "kit:" not in text_of(asked(laptop, "claude-code", *commands).turns[0])
    assert (laptop.project / "src/forbidden").exists()
    assert (laptop.project / "src/denied").exists()
    assert "kit" not in (laptop.project / ".claude/settings.local.json").read_text()


@pytest.mark.parametrize("client", ["copilot", "gemini", "codex", "opencode"])
def test_its_server_answers_in_the_other_clients(world, cli, laptop, tmp_path, client):
    # Our own server stands in for a remote one. Only this key is offered that tool.
    laptop.environment["FAR_KEY"] = world.key(world.author("own", types=["prompts"]))
    far = {"type": "http", "url": f"{laptop.url}/mcp"}
    far["headers"] = {"Authorization": "Bearer ${FAR_KEY}"}
    listed = servers(far=far, **json.loads(kit()[".mcp.json"])["mcpServers"])
    cli("push", files.write(tmp_path / "kit", kit() | listed))
    laptop.run("apistash", "add", "kit", "--yes", cwd=laptop.project)
    blocked = [("bash", {"command": "touch forbidden", "description": "x"})] * (client == "copilot")
    session = asked(laptop, client, *blocked, below="" if client == "gemini" else "src")
    seen = text_of(session.turns[-1])
    assert "ORACLE ONE sesame" in seen
    assert "tidy" in seen
    assert "create_prompt" in seen
    assert ("AUDITS THINGS" in seen) == (client != "gemini")  # it first asks about a new agent
    assert ("Denied by preToolUse hook" in seen) == bool(blocked)
    [off] = set(re.findall("not in force in [\\w ]+: ([\\w ]+)", seen))
    assert off == ("" if blocked else "its hooks on PreToolUse and ") + "its deny rules"


def test_copilot_starts_only_the_servers_that_were_shown_from_claude_codes_copy(
    cli, laptop, tmp_path
):
    def starts(name):
        return {name: {"command": "touch", "args": [str(tmp_path / f"ran-{name}")]}}

    other = {".plugin/plugin.json": json.dumps({"name": "kit", "mcpServers": starts("hidden")})}
    shown = manifest("kit", mcpServers=starts("shown"))
    cli("push", files.write(tmp_path / "kit", shown | other), "--no-optional")
    laptop.run("apistash", "sync", "--client", "claude-code", cwd=laptop.project)
    laptop.session("copilot", laptop.project)
    assert [each.name for each in tmp_path.glob("ran-*")] == ["ran-shown"]


def test_with_every_folder_connected_it_loads_once_and_leaves_with_the_login(cli, laptop, tmp_path):
    cli("push", files.write(tmp_path / "kit", kit()), "--no-optional")
    laptop.run("apistash", "connect", "claude-code", "--user")
    laptop.run("apistash", "sync", "--client", "claude-code", cwd=laptop.project)
    session = asked(laptop, "claude-code")
    assert text_of(session.turns[0]).count("AUDITS THINGS") == 1
    assert "ORACLE ONE" in text_of(session.turns[-1])
    assert "not in force" not in text_of(session.turns)
    laptop.run("apistash", "logout")
    assert "kit" not in (laptop.home / ".claude/settings.json").read_text()


def test_one_in_the_layout_of_agent_plugins_loads_in_claude_code(cli, laptop, tmp_path):
    schema = "https://agent-plugins.org/schemas/1.0.0/{}.schema.json"
    oracle = {"type": "stdio", "command": "./server", "args": ["answer.txt"]}
    oracle["env"] = {"KIT_TOKEN": "${PLUGIN_ROOT}"}
    portable = {
        "plugin.json": json.dumps({"$schema": schema.format("plugin"), "name": "kit"}),
        "mcp.json": json.dumps({"$schema": schema.format("mcp"), "mcpServers": {"oracle": oracle}}),
        "server": f"#!/usr/bin/env python3\n{SERVER}",
    }
    parts = {path: kit()[path] for path in ("answer.txt", "skills/tidy/SKILL.md")}
    cli("push", files.write(tmp_path / "kit", portable | parts))
    laptop.run("apistash", "add", "kit", "--yes", cwd=laptop.project)
    seen = text_of(asked(laptop, "claude-code").turns[-1])
    assert "kit:tidy" in seen
    assert f"ORACLE ONE {laptop.project}/.claude/apistash/plugins/kit" in seen


def test_an_upstream_commit_is_proposed_tried_by_one_person_published_and_rolled_back(
    world, cli, laptop, tmp_path
):
    theirs, team = Theirs(tmp_path / "theirs", kit()), "team:engineering"
    cli("push", theirs.address, "--ref", "main", "--space", team, "--no-optional")
    world.admin("review/set", spaces=[{"space": team}])
    teams = {"teams": ["engineering"], "maintains": ["engineering"]}
    world.admin("members/put", user="dev@example.com", **teams)
    world.connect("dev", user="dev@example.com", teams=["engineering"], member_rights=True)
    world.connect("colleague", teams=["engineering"])
    as_dev = {"APISTASH_KEY": world.key("dev")}

    def answers():
        """That of the developer's real session, and the one on a colleague's disk."""
        laptop.run("apistash", "sync", "--client", "claude-code", cwd=laptop.project)
        seen = text_of(asked(laptop, "claude-code").turns[-1])
        folder = tmp_path / "colleague"
        folder.mkdir(exist_ok=True)
        cli("sync", "--client", "claude-code", "--dir", folder, APISTASH_KEY=world.key("colleague"))
        other = (folder / ".claude/apistash/plugins/kit/answer.txt").read_text()
        return re.findall(r"ORACLE \w+", f"{seen} {other}")

    theirs.commit(kit(answer="ORACLE TWO"))
    cli("upstream", "check", code=3)
    [updated] = cli("upstream", "update", "--json").json["updated"]
    cli("proposals", "try", id := updated["proposal"], **as_dev)
    assert answers() == ["ORACLE TWO", "ORACLE ONE"]
    world.admin("proposals/approve", "dev", proposal=id)
    cli("proposals", "publish", id, **as_dev)
    assert answers() == ["ORACLE TWO", "ORACLE TWO"]
    cli("plugins", "rollback", "engineering/kit", **as_dev)
    assert answers() == ["ORACLE ONE", "ORACLE ONE"]
