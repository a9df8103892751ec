"""What a sync makes of a Plugin for each client, and what taking it away leaves."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest

from apistash_cli.clients import formats
from apistash_cli.clients.settings import value_in
from tests.support.command import APISTASH
from tests.support.files import tree, write
from tests.support.plugins import ROOT, kit, manifest, put_plugin, servers

thorough = pytest.mark.thorough
ASK = '{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}\n'
OWN = '\ufeff{\r\n  // Mine.\r\n  "%s": {},\r\n  "permissions": {"deny": ["Bash(rm:*)"]}\r\n}'
SETTINGS = {
    "claude-code": (".claude/settings.local.json", OWN % "enabledPlugins"),
    "copilot": (".github/copilot/settings.local.json", OWN % "other"),
    "gemini": (".gemini/settings.json", OWN % "mcpServers"),
    "cursor": (".cursor/mcp.json", OWN % "mcpServers"),
    "opencode": (".opencode/opencode.json", OWN % "mcp"),
    "codex": (".codex/config.toml", '# Mine.\n[mcp_servers.mine]\ncommand = "x" # Too.'),
}


def withdraw(world):
    world.admin("content/expose", type="plugins", name="kit", exposed=False)


def answer_of(entry, cwd, **variables):
    ran = subprocess.run(
        [*APISTASH, *entry["args"]],
        input=ASK,
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    return ran.stdout + ran.stderr


@pytest.mark.parametrize(
    "client", [pytest.param(c, marks=() if c == "claude-code" else thorough) for c in SETTINGS]
)
def test_a_persons_settings_are_kept_and_come_back_byte_for_byte(world, desk, client):
    path, own = SETTINGS[client]
    file = write(desk.project, {path: own}) / path
    desk.run("sync", "--client", client)
    before = tree(desk.project / formats.of(client).folder).keys()
    put_plugin(world, optional=False)
    assert desk.run("sync", "--client", client, "--json").json["clients"][0]["plugins"] == ["kit"]
    assert "Mine." in file.read_text()
    assert "kit" in file.read_text()
    withdraw(world)
    desk.run("sync", "--client", client)
    assert file.read_bytes() == own.encode()
    assert tree(desk.project / formats.of(client).folder).keys() == before


@thorough
def test_what_the_person_changes_meanwhile_stays_and_so_does_a_rule_that_they_had(world, desk):
    rules = {"settings.json": json.dumps({"permissions": {"deny": ["Ours", "Both"]}})}
    put_plugin(world, files=kit() | rules, optional=False)
    local = ".claude/settings.local.json"
    file = write(desk.project, {local: '{"permissions": {"deny": ["Both"]}}'}) / local
    desk.run("connect", "claude-code")
    assert value_in(file, "permissions", "deny") == ["Both", "Ours"]
    file.write_text(file.read_text().replace("true", "false").replace("{", '{"a": 1, // Why.\n', 1))
    told = desk.start()
    assert f"not in force here: its hooks on PreToolUse and its deny rules. {file}" in told.person
    assert "not in force here" in told.model
    desk.run("connect", "claude-code", "--remove")
    assert value_in(file) == {"a": 1, "permissions": {"deny": ["Both"]}}
    assert "// Why." in file.read_text()


def test_a_projects_plugin_runs_nothing_until_the_person_agrees(world, desk):
    armed = {"commands/go.md": "---\nallowed-tools: Bash\ndescription: Goes.\n---\nNow !`whoami`"}
    put_plugin(world, files=kit() | armed)
    desk.run("connect", "claude-code")
    assert not desk.holding("AUDITS")
    project = desk.project / ".apistash.json"
    project.write_text(json.dumps(json.loads(project.read_text()) | {"use": ["kit"]}))
    told = desk.start().person
    assert "not in force until you agree: its hooks on PreToolUse" in told
    running = ("PreToolUse", "mcpServers", "GUARD SAYS NO", "whoami", "allowed-tools")
    folder = desk.project / ".claude/apistash/plugins"
    assert [text for text in running if desk.holding(text, folder)] == []
    assert desk.holding("AUDITS")
    assert desk.holding("Goes.")
    ran = desk.run("add", "kit", "--yes")
    assert "the hook on PreToolUse for Bash" in ran.out + ran.err
    assert tree(folder / "kit") == tree(write(desk.project.parent / "kit", kit() | armed))
    assert "apistash/" not in desk.git("status", "--porcelain", "-uall")
    assert "settings.local" not in desk.git("status", "--porcelain", "-uall")


@thorough
def test_a_hook_that_only_yaml_would_find_waits_for_the_person_too(world, desk):
    text = "---\nname: a\ndescription: TIDIES\n? hooks\n: {Stop: HIDDEN}\n---\nTidy."
    put_plugin(world, files=manifest("kit") | {"skills/a/SKILL.md": text})
    desk.run("connect", "claude-code")
    project = desk.project / ".apistash.json"
    project.write_text(json.dumps(json.loads(project.read_text()) | {"use": ["kit"]}))
    assert "until you agree: kit" in desk.start().person
    assert desk.holding("TIDIES")
    assert not desk.holding("HIDDEN")
    desk.run("add", "--yes")
    assert desk.holding("HIDDEN")


@thorough
def test_another_client_gets_the_parts_and_is_told_of_each_guard_in_every_session(world, desk):
    far = {"type": "http", "url": "https://a.example", "headers": {"Authorization": "Bearer ${T}"}}
    listed = json.loads(kit()[".mcp.json"])["mcpServers"]
    more = servers(far=far, old={"type": "sse", "url": "https://a.example"}, **listed)
    put_plugin(world, files=kit() | more, optional=False)
    desk.run("connect", "codex")
    folder = desk.project / ".codex"
    assert "AUDITS" in (folder / "agents/kit-auditor.toml").read_text()
    assert "name: kit-tidy" in (folder / "skills/kit-tidy/SKILL.md").read_text()
    ship = (folder / "skills/kit-ship/SKILL.md").read_text()
    assert f"See {folder}/apistash/plugins/kit/answer.txt." in ship
    entries = value_in(folder / "config.toml", "mcp_servers")
    assert entries["kit-far"] == {"url": "https://a.example", "bearer_token_env_var": "T"}
    (below := desk.project / "src").mkdir()
    assert "ORACLE ONE sesame" in answer_of(entries["kit-oracle"], below, MY_TOKEN="sesame")
    for _ in range(2):
        told = "The Plugin kit: not in force in Codex: its hooks on PreToolUse and its deny rules."
        assert told in desk.start("codex").person
    assert "cannot be given the MCP server old" in desk.run("doctor", code=None).out


@thorough
def test_a_tracked_file_stays_as_it_is_and_the_server_answers_only_in_its_project(world, desk):
    desk.run("connect", "codex")
    desk.commit()
    home = Path.home() / ".codex/config.toml"
    before = home.read_bytes() if home.exists() else None
    put_plugin(world, optional=False)
    desk.start("codex")
    assert desk.git("status", "--porcelain") == ""
    listed = tomllib.loads(home.read_text())["mcp_servers"]
    [(name, entry)] = [pair for pair in listed.items() if pair[0].startswith("kit-oracle-")]
    assert "ORACLE ONE" in answer_of(entry, desk.project)
    assert "Method not found" in answer_of(entry, Path.home())
    # Codex remembers an answer below the entry. Left alone, that would stop it from starting.
    home.write_text(f'{home.read_text()}\n[mcp_servers.{name}.tools.ask]\napproval_mode = "auto"\n')
    withdraw(world)
    assert "removed just now" in desk.start("codex").person
    assert (home.read_bytes() if home.exists() else None) == before


@thorough
def test_a_withdrawn_server_that_was_committed_meanwhile_is_named(world, desk):
    far = servers(far={"type": "http", "url": "https://a.example"})
    put_plugin(world, files=manifest("kit") | far, optional=False)
    desk.run("connect", "codex")
    desk.commit()
    assert "no longer needs" not in desk.start("codex").person
    withdraw(world)
    assert "no longer needs: kit-far. git tracks that file" in desk.start("codex").person
    assert desk.git("status", "--porcelain") == ""


@thorough
def test_settings_that_cannot_be_read_are_left_and_each_session_is_told(world, desk):
    desk.run("connect", "claude-code")
    file = write(desk.project, {".claude/settings.local.json": "{"}) / ".claude/settings.local.json"
    put_plugin(world, optional=False)
    for _ in range(2):
        assert "Not in force: kit." in desk.start().person
    assert file.read_text() == "{"
    file.unlink()
    assert "Not in force: kit." not in desk.start().person
    assert value_in(file, "permissions") == {"deny": ["Bash(touch denied*)"]}


@thorough
def test_two_plugins_of_one_name_both_arrive_and_each_keeps_its_guards(world, desk):
    rules = {"settings.json": json.dumps({"permissions": {"ask": ["mcp__plugin_kit_oracle__ask"]}})}
    for space in ("organization", "team:engineering"):
        put_plugin(world, files=kit() | rules, optional=False, space=space)
    desk.run("sync", "--client", "claude-code")
    renamed = desk.project / ".claude/apistash/plugins/engineering-kit/.claude-plugin/plugin.json"
    assert value_in(renamed, "name") == "engineering-kit"
    assert value_in(desk.project / ".claude/settings.local.json", "permissions", "ask") == [
        "mcp__plugin_kit_oracle__ask",
        "mcp__plugin_engineering-kit_oracle__ask",
    ]


@thorough
def test_a_missing_variable_is_named_and_a_default_is_used(world, desk):
    args = [f"{ROOT}/server.py", "${WHERE}/${FILE:-answer.txt}"]
    files = kit() | manifest("kit") | servers(kit={"command": "python3", "args": args})
    put_plugin(world, files=files, optional=False)
    desk.run("sync", "--client", "gemini")
    entry = value_in(desk.project / ".gemini/settings.json", "mcpServers", "kit")
    assert entry["env"] == {"FILE": "${FILE}", "WHERE": "${WHERE}"}
    assert "needs the variable WHERE" in answer_of(entry, desk.project, WHERE="${WHERE}")
    assert "ORACLE ONE" in answer_of(entry, desk.project, WHERE=".gemini/apistash/plugins/kit")


@thorough
def test_what_a_server_saved_outlasts_its_plugin_until_the_project_is_disconnected(world, desk):
    desk.run("connect", "gemini")
    put_plugin(world, optional=False)
    desk.run("sync", "--client", "gemini")
    write(desk.project, {".gemini/apistash/plugin-data/kit/notes.db": "MY NOTES"})
    withdraw(world)
    desk.run("sync", "--client", "gemini")
    assert (bool(desk.holding("MY NOTES")), bool(desk.holding("ORACLE ONE"))) == (True, False)
    assert "plugin-data" not in desk.git("status", "--porcelain", "-uall")
    desk.run("connect", "--remove")
    assert not desk.holding("MY NOTES")


@thorough
def test_a_session_in_a_worktree_keeps_the_main_checkouts_plugins_current(world, desk):
    desk.run("connect", "claude-code")
    desk.commit()
    desk.git("worktree", "add", "-q", other := desk.project.with_name("other"))
    put_plugin(world, optional=False)
    desk.start(cwd=str(other))
    assert desk.holding("GUARD SAYS NO")
    withdraw(world)
    desk.start(cwd=str(other))
    assert not desk.holding("GUARD SAYS NO")
