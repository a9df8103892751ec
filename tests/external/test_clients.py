"""The real Claude Code, Codex, Gemini CLI and Copilot CLI, against a scripted model."""

import hashlib
import json
import re
import shutil
import time
from pathlib import Path

import pytest

from tests.support.command import serving
from tests.support.laptop import CLIENTS, Laptop, write
from tests.support.peers import NODE_MODULES
from tests.support.stand_in import text_of

WORKSPACE = """
account: acme
scope: organization
teams: [web, data]
members: [{user: ann@example.com, teams: [web]}, {user: bob@example.com, teams: [data]}]
connections:
  - {name: ann, user: ann@example.com, teams: [web], capabilities: [agents, prompts]}
  - {name: bob, user: bob@example.com, teams: [data], capabilities: [agents, prompts]}
"""
LINES = [
    f"Line {number:04} of the role says what a careful engineer does." for number in range(720)
]
ROLE, MIGRATIONS = "correctness first", "old code is still serving"


def write_content(folder, edition):
    files = {
        "agents/engineer.md": "name: engineer\ndescription: Builds.\n---\n" + "\n".join(LINES),
        "agents/auditor.md": "name: auditor\ndescription: Audits.\ntools: Read\nmodel: haiku\n---",
        "rules/cards.mdc": "description: Cards\nalwaysApply: true\n---",
        "rules/routes.mdc": "description: Routes\nglobs: app/[[]id]/*.ts\n---",
        "skills/tally/SKILL.md": "name: tally\ndescription: Counts sheep.\n"
        "allowed-tools: Bash(.claude/skills/tally/count.sh)\n---",
        "commands/ship.md": "description: Ships.\n---\nShip $ARGUMENTS.",
    }
    for name, text in files.items():
        mark = name.split("/")[1].partition(".")[0]
        write(folder / name, f"---\n{text}\n{mark}-{edition}\n")
    write(script := folder / "skills/tally/count.sh", f"#!/bin/sh\necho sheep-$(echo {edition})\n")
    script.chmod(0o755)


def delegate(agent):
    given = {"description": "Audit", "prompt": "Go.", "run_in_background": False}
    return "Agent", {"subagent_type": agent} | given


def first_request(laptop, client, project, **more):
    session = laptop.session(client, project, **more)
    return text_of(session.turns[0]), session.said


def use_everything_in_claude_code(laptop, project, edition):
    script = (
        ("Read", {"file_path": str(project / "app/[id]/page.ts")}),
        ("Skill", {"skill": "tally"}),
        ("Bash", {"command": ".claude/skills/tally/count.sh"}),
        delegate("auditor"),
        None,
        delegate("general-purpose"),
        None,
        ("Skill", {"skill": "ship", "args": "it"}),
    )
    session = laptop.session("claude-code", project, *script)
    start, read, skill, ran, auditor, _, general, _, shipped = map(text_of, session.turns)
    assert f"Ship it.\nship-{edition}" in shipped
    assert f"engineer-{edition}" in start
    for mark, before, after in (
        ("routes", start, read),
        ("tally", read, skill),
        ("sheep", skill, ran),
    ):
        assert (f"{mark}-" in before, f"{mark}-{edition}" in after) == (False, True), mark
    marks = r"(?:auditor|cards|engineer)-(?:first|second)"
    assert sorted(re.findall(marks, auditor)) == [f"auditor-{edition}", f"cards-{edition}"]
    assert re.findall(marks, general) == [f"cards-{edition}"]
    assert [tool["name"] for tool in session.turns[4]["tools"]] == ["Read"]
    assert "haiku" in session.turns[4]["model"]


def test_from_a_pushed_folder_to_a_revoked_colleague(tmp_path, shared_cache):
    admin, ann, bob = (Laptop(tmp_path / name, **shared_cache) for name in ("admin", "ann", "bob"))
    origin, clone, content = ann.home / "shop", bob.home / "shop", admin.home / "content"
    write(admin.home / "acme.yaml", WORKSPACE)
    write(origin / "app/[id]/page.ts", "export {}\n")
    assert len("\n".join(LINES)) > 40_000

    with serving(tmp_path / "data", "--empty") as server:
        admin.run("apistash", "login", server.url, stdin=server.key)
        keys = json.loads(admin.run("apistash", "apply", "acme.yaml", "--json"))["keys"]
        write_content(content, "first")
        admin.run("apistash", "push", content)
        for team in ("web", "data"):
            write(file := admin.home / team / "team.mdc", f"---\nalwaysApply: true\n---\nof-{team}")
            admin.run("apistash", "push", file, "--space", f"team:{team}")

        ann.run("apistash", "login", server.url, stdin=keys["ann"])
        ann.git("init", cwd=origin)
        for client in CLIENTS:
            ann.run("apistash", "connect", client, "--role", "engineer", cwd=origin)
        ann.git("add", "-A", cwd=origin)
        ann.git("commit", "-m", "Connect", cwd=origin)
        assert not re.search("of-web|aps_|-first", ann.git("show", cwd=origin))

        bob.git("clone", origin)
        # Claude Code asks before a skill, served or not, may run its own script. Bob said yes.
        write(bob.home / ".claude/settings.json", {"permissions": {"allow": ["Skill(tally)"]}})
        bob.run("apistash", "login", server.url, stdin=keys["bob"])
        for client in CLIENTS:
            request, _ = first_request(bob, client, clone)
            assert [request.count(line) for line in LINES] == [1] * len(LINES), client
            for text in (
                "role: engineer, version 1",
                "cards-first",
                "of-data",
                "Audits.",
                "Counts sheep.",
            ):
                assert request.count(text) == 1, (client, text)
            assert "of-web" not in request
            assert request.count("app/[[]id]/*.ts") == (client != "claude-code"), client
        use_everything_in_claude_code(bob, clone, "first")
        assert bob.git("status", "--short", cwd=clone) == ""
        # The committed MCP entries of Gemini CLI and Copilot take a key only from the variable.
        assert "cannot authenticate" in bob.run("apistash", "doctor", cwd=clone, code=1)
        bob.run("env", f"APISTASH_KEY={keys['bob']}", "apistash", "doctor", cwd=clone)

        write_content(content, "second")
        admin.run("apistash", "push", content)
        use_everything_in_claude_code(bob, clone, "second")
        for client in CLIENTS[1:]:
            request, _ = first_request(bob, client, clone)
            found = re.findall(r"(?:engineer|cards)-(?:first|second)", request)
            assert sorted(found) == ["cards-second", "engineer-second"], client

    for client in CLIENTS:
        verbose = {"claude-code": ["--verbose", "--output-format", "stream-json"]}.get(client, [])
        request, said = first_request(bob, client, clone, options=verbose)
        assert "engineer-second" in request
        assert re.search(r"last good copy, which is \d+ \w+ old", request)
        # With no terminal, Codex prints no hook's message.
        assert "last good copy" in " ".join(said.split()) or client == "codex"

    with serving(tmp_path / "data", "--port", server.url.rpartition(":")[2]):
        admin.run("apistash", "connections", "revoke", "bob", "--yes")
        for client in CLIENTS:
            request, _ = first_request(bob, client, clone)
            assert "No role or Rules are loaded" in request
            assert not re.search("-second|of-data|Counts sheep", request), client
    left = [*clone.rglob("*"), *(bob.home / ".local/share/apistash-synced").rglob("*")]
    assert not [path for path in left if path.is_file() and b"-second" in path.read_bytes()]
    assert bob.git("status", "--short", "--ignored", "--", ":!*.local.json", cwd=clone) == ""


@pytest.fixture
def laptop(world, tmp_path, shared_cache):
    """Logged in with a key that has a role, and with an empty repository, `project`."""
    laptop = Laptop(tmp_path / "home", **shared_cache)
    laptop.project = tmp_path / "project"
    laptop.git("init", laptop.project)
    with world.served() as url:
        laptop.run("apistash", "login", url, stdin=world.key("assigned"))
        yield laptop


def load_component(client, scope):
    prefix = {
        "claude-code": "mcp__apistash__",
        "codex": "mcp__apistash." if scope == "project" else "mcp__apistash_laptop.",
        "gemini": "mcp_apistash_",
    }
    wanted = {"agent": "engineering/code-reviewer", "component_keys": ["migrations"]}
    return prefix.get(client, "apistash-") + "agent_context", wanted


def read_file(client, path):
    return {
        "claude-code": ("Read", {"file_path": path}),
        "gemini": ("read_file", {"file_path": path}),
        "copilot": ("view", {"path": path}),
    }[client]


def component_file(session):
    return re.search(r"read (\S+)/KEY\.md", text_of(session.turns[0]))[1] + "/migrations.md"


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_conditional_component_loads_with_no_question_asked(world, laptop, client, scope):
    laptop.run("apistash", "connect", client, *["--user"] * (scope == "user"), cwd=laptop.project)
    if scope == "project" and client in ("gemini", "copilot"):  # they cannot ask the command
        laptop.environment["APISTASH_KEY"] = world.key("assigned")
    session = laptop.session(client, laptop.project, load_component(client, scope))
    before, after = map(text_of, session.turns)
    assert (before.count(ROLE), MIGRATIONS in before, MIGRATIONS in after) == (1, False, True)
    assert "The company-wide reviewer." in before
    if client in ("claude-code", "gemini"):
        read = laptop.session(client, laptop.project, read_file(client, component_file(session)))
        assert MIGRATIONS in text_of(read.turns[1]), read.said


@pytest.mark.parametrize("client", ["codex", "copilot"])
def test_a_served_subagent_is_current_in_the_other_clients_too(world, laptop, client):
    for each in ("claude-code", client):
        laptop.run("apistash", "connect", each, cwd=laptop.project)
    world.put("code-reviewer", identity="You review, newly.")
    world.put("cards", type="rules", instructions="Never log a card.")
    given = {"name": "review", "description": "Review", "prompt": "Go.", "mode": "sync"}
    script = [("task", {"agent_type": "code-reviewer"} | given)]
    if client == "codex":
        spawn = ("multi_agent_v1.spawn_agent", {"agent_type": "code-reviewer", "message": "Go."})
        script = [spawn, *[("exec_command", {"cmd": "sleep 2"})] * 2]
    requests = [text_of(turn) for turn in laptop.session(client, laptop.project, *script).turns]
    subagent = next(text for text in requests if "You review, newly." in text)
    assert (subagent.count("Never log a card."), ROLE in subagent) == (1, False)


def test_claude_code_is_told_again_on_resume_and_after_compaction(world, laptop):
    laptop.run("apistash", "connect", "claude-code", "--user")
    laptop.run("apistash", "connect", "claude-code", cwd=laptop.project)
    assert first_request(laptop, "claude-code", laptop.project)[0].count(ROLE) == 1
    world.put("code-reviewer", "team:engineering", identity="You review, newly.")
    resumed, _ = first_request(laptop, "claude-code", laptop.project, options=["--continue"])
    assert "This replaces any earlier apistash context." in resumed
    assert resumed.count("You review, newly.") == 1
    laptop.session("claude-code", laptop.project, prompt="/compact", options=["--continue"])
    compacted, _ = first_request(laptop, "claude-code", laptop.project, options=["--continue"])
    assert (ROLE in compacted, "You review, newly." in compacted) == (False, True)


def test_a_colleague_without_the_command_gets_the_role_over_mcp(world, laptop, tmp_path):
    laptop.run("apistash", "connect", "claude-code", cwd=laptop.project)
    laptop.git("add", "-A", cwd=laptop.project)
    laptop.git("commit", "-m", "Connect", cwd=laptop.project)
    path = f"{NODE_MODULES / '.bin'}:{Path(shutil.which('git')).parent}:/bin"
    other = Laptop(tmp_path / "other", PATH=path, APISTASH_KEY=world.key("assigned"))
    other.git("clone", laptop.project)
    session = other.session(
        "claude-code",
        other.home / "project",
        ("mcp__apistash__bootstrap", {"primary_agent": True}),
        options=["--verbose", "--output-format", "stream-json"],
    )
    before, after = map(text_of, session.turns)
    assert "call the apistash `bootstrap` tool" in before
    assert (ROLE in before, ROLE in after) == (False, True)
    assert "the apistash command is missing" in session.said


def test_connecting_hides_no_agents_md_from_claude_code(laptop):
    write(laptop.project / "AGENTS.md", "For all of it.")
    write(nested := laptop.project / "web/AGENTS.md", "For the web alone.")
    write(page := nested.with_name("page.ts"), "export {}\n")
    laptop.git("add", "-A", cwd=laptop.project)
    laptop.run("apistash", "connect", "claude-code", cwd=laptop.project)
    session = laptop.session("claude-code", laptop.project, read_file("claude-code", str(page)))
    before, after = map(text_of, session.turns)
    assert [before.count(text) for text in ("For all of it.", "Follow the role and", ROLE)] == [
        1
    ] * 3
    assert ("For the web alone." in before, "For the web alone." in after) == (False, True)


def test_gemini_runs_a_synced_command_and_an_enabled_subagent(world, laptop):
    world.put("fix", type="prompts", template="Fix {{issue}}.", arguments=[{"name": "issue"}])
    world.put("auditor", identity="You audit.", front_matter={"tools": "Read", "color": "red"})
    laptop.run("apistash", "sync", "--client", "gemini", cwd=laptop.project)
    file = laptop.project / ".gemini/agents/auditor.md"
    enabled = {str(laptop.project): {"auditor": hashlib.sha256(file.read_bytes()).hexdigest()}}
    write(laptop.home / ".gemini/acknowledgments/agents.json", enabled)
    script = [
        ("invoke_agent", {"agent_name": "auditor", "prompt": "Go."}),
        ("complete_task", {"result": "Done."}),
    ]
    session = laptop.session("gemini", laptop.project, *script, prompt="/fix 12")
    assert "Fix 12." in text_of(session.turns[0])
    assert "You audit." in text_of(session.turns[1])
    tools = {each["name"] for each in session.turns[1]["tools"][0]["functionDeclarations"]}
    assert ("read_file" in tools, "glob" in tools) == (True, False)


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_the_tools_of_a_server_that_is_slow_to_start_are_in_the_first_request(
    world, tmp_path, client
):
    delays = iter([])

    def invoke(function, event):
        time.sleep(next(delays, 0) if event["rawPath"].endswith("/mcp") else 0)
        return world.stack.invoke(function, event)

    with world.served(invoke) as url:
        laptop = Laptop(tmp_path / "home", APISTASH_URL=url, APISTASH_KEY=world.key("assigned"))
        laptop.git("init", project := tmp_path / "project")
        laptop.run("apistash", "connect", client, "--no-hooks", cwd=project)
        delays = iter([3])
        tools = laptop.session(client, project).turns[0]["tools"]
    assert next(delays, None) is None
    assert "Get this task's role" in text_of(tools)


def test_gemini_gives_any_subagent_the_rules_once_and_not_the_role(world, laptop):
    world.put("cards", type="rules", instructions="Never log a card.")
    laptop.run("apistash", "connect", "gemini", cwd=laptop.project)
    script = [
        ("invoke_agent", {"agent_name": "generalist", "prompt": "Go on."}),
        ("complete_task", {"result": {"response": "Done."}}),
    ]
    main, subagent, after = map(text_of, laptop.session("gemini", laptop.project, *script).turns)
    assert ("Go on." in subagent, ROLE in main, ROLE in subagent) == (True, True, False)
    assert [each.count("Never log a card.") for each in (main, subagent, after)] == [1, 1, 1]


def test_opencode_has_a_new_subagent_and_its_limits_in_the_first_session(world, laptop):
    laptop.run("apistash", "connect", "opencode", cwd=laptop.project)
    world.put("auditor", identity="You audit.", front_matter={"tools": "Read"})
    world.put("cards", type="rules", instructions="Never log a card.")
    task = ("task", {"subagent_type": "auditor", "description": "Audit", "prompt": "Go."})
    turns = laptop.session("opencode", laptop.project, task).turns
    main, subagent = map(text_of, turns[:2])
    assert [main.count(ROLE), subagent.count(ROLE), subagent.count("You audit.")] == [1, 0, 1]
    assert [each.count("Never log a card.") for each in (main, subagent)] == [1, 1]
    tools = {each["function"]["name"] for each in turns[1]["tools"]}
    assert ("read" in tools, "bash" in tools) == (True, False)
