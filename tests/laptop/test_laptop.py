"""The laptop's own hook: `login`, `connect` with no client, and `logout`."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from apistash_cli.clients import registry, setup
from apistash_cli.text import jsonc
from tests.support.laptop import write

pytestmark = pytest.mark.thorough
ROLE = "correctness first"
OWN = {
    ".claude/settings.json": '{\n  // Mine.\n  "model": "opus"\n}\n',
    ".claude.json": '{"mcpServers": {"mine": {"command": "mine"}}}',
    ".codex/config.toml": '# Mine.\nmodel = "mine"\n',
    ".gemini/settings.json": '{"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}',
    ".gemini/GEMINI.md": "Mine.\n",
}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


@pytest.fixture
def own_settings():
    for name, text in OWN.items():
        write(Path.home() / name, text)


def start(desk, folder, client="claude-code"):
    return desk.start(client, entry="laptop", cwd=str(folder))


def test_login_sets_up_each_installed_client_and_says_so(log_in, install):
    install("codex", "cursor")
    assert log_in("assigned", "--no-hooks", "--json").json["hooks"] == []
    assert contents(Path.home()) == {}
    assert "Set up the hook in Codex, Cursor." in log_in("assigned").err
    written = contents(Path.home())
    names = {".codex/hooks.json", ".codex/config.toml", ".cursor/hooks.json", ".cursor/mcp.json"}
    assert written.keys() == names
    log_in("assigned")
    assert contents(Path.home()) == written


def test_one_clients_damaged_settings_stop_neither_the_login_nor_the_others(log_in, install):
    install("codex")
    write(damaged := Path.home() / ".claude/settings.json", '{"a": 1 "b": 2}')
    ran = log_in("assigned", "--json")
    assert (ran.json["hooks"], damaged.read_text()) == (["codex"], '{"a": 1 "b": 2}')
    assert f"Claude Code has no hook. {damaged}: line 1" in ran.err


def test_an_mcp_entry_that_the_person_wrote_stays(log_in, install):
    install("claude-code")
    own = {"mcpServers": {"apistash": {"type": "http", "url": "https://example.com/mcp"}}}
    write(file := Path.home() / ".claude.json", own)
    log_in("assigned")
    assert json.loads(file.read_text()) == own


def test_connect_writes_one_file_and_the_hook_serves_that_project_alone(
    world, desk, log_in, install, relay, tmp_path
):
    log_in("assigned")
    install(*registry.PACKAGES)
    assert len(desk.run("connect", "--json").json["clients"]) == 6
    assert desk.git("status", "--short") == "?? .apistash.json\n"
    settings = json.loads((desk.project / ".apistash.json").read_text())
    assert settings == {"address": f"{relay.url}/o/example"}
    assert not desk.holding("in any language", Path.home())

    (below := desk.project / "src").mkdir()
    with world.wire.recording() as sent:
        assert start(desk, tmp_path).model == ""
        assert sent == []
        assert ROLE in start(desk, below).model
        assert sent

    desk.run("connect", "--remove")
    assert desk.git("status", "--short", "--ignored") == ""
    assert start(desk, below).model == ""


def test_connect_in_a_subfolder_makes_a_second_project_only_if_it_is_given_something(
    cli, desk, log_in, install, monkeypatch
):
    log_in("unassigned")
    desk.run("connect", "--role", "marketing/launch-reviewer")
    install("codex")
    (below := desk.project / "src").mkdir()
    monkeypatch.chdir(below)
    assert "belongs to the project in" in cli("connect").err
    assert (list(below.iterdir()), (Path.home() / ".codex/hooks.json").exists()) == ([], True)
    assert "marketing/launch-reviewer" in start(desk, below, "codex").model
    cli("connect", "--role", "code-reviewer")
    assert "Your role: code-reviewer" in start(desk, below, "codex").model


def test_a_second_account_changes_nothing_in_the_firsts_project(desk, log_in, relay):
    log_in("assigned")
    desk.run("connect", "claude-code")
    log_in("solo")
    assert ROLE in start(desk, desk.project).model
    desk.run("connect", APISTASH_ACCOUNT="")
    assert "/o/example" in (desk.project / ".apistash.json").read_text()
    desk.run("connect", "--account", "solo")
    assert ROLE not in start(desk, desk.project).model


def test_a_project_is_not_moved_to_the_only_account_that_is_logged_in(desk, log_in, relay):
    write(file := desk.project / ".apistash.json", {"address": f"{relay.url}/o/example"})
    log_in("solo")
    refusal = desk.run("connect", code=1, APISTASH_ACCOUNT="").err
    assert f"Run `apistash login {relay.url}/o/example`" in refusal
    assert "/o/example" in file.read_text()


def test_a_worktree_gets_the_projects_key_and_never_the_admins(world, desk, log_in, relay):
    def handed(folder):
        address = {"CLAUDE_CODE_MCP_SERVER_URL": f"{relay.url}/o/example/mcp"}
        command = ["apistash", "hook", "claude-code", "--headers", "--beside-key"]
        return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | address))

    log_in("boss")
    made = desk.run("connect", "claude-code", "--agent", "marketing/launch-reviewer", "--json").json
    assert world.admin("connections/get", name=made["connection"])["holder"] == "dev@example.com"
    desk.commit()
    desk.git("worktree", "add", "-q", tree := desk.project.with_name("tree"))
    desk.git("clone", "-q", ".", clone := desk.project.with_name("clone"))
    assert "marketing/launch-reviewer" in start(desk, tree).model
    assert handed(tree)["Authorization"] == f"Bearer {made['key']}"
    assert "an administrator's" in start(desk, clone).person
    assert handed(clone) == {}
    assert desk.run("connect", "claude-code", "--json").json["key"] == made["key"]


def test_logout_removes_what_that_login_synced_and_no_others(
    world, cli, desk, log_in, install, own_home, tmp_path
):
    install("claude-code")
    log_in("assigned")
    desk.run("connect")
    log_in("solo")
    (other := tmp_path / "other").mkdir()
    cli("connect", "--dir", other, "--account", "solo")
    assert desk.holding("in any language", desk.project)
    assert desk.holding("in any language", own_home)
    theirs = contents(other)
    assert len(theirs) > 1
    assert "still logged in" in cli("logout").out
    assert not desk.holding("in any language", desk.project, own_home)
    assert contents(other) == theirs
    cli("logout", "--all")
    assert contents(other).keys() == {".apistash.json"}
    assert not desk.holding("aps_", own_home)


def test_everything_can_be_taken_out_of_the_persons_settings_again(cli, log_in, own_settings):
    log_in("assigned")
    hooked = contents(Path.home())
    cli("connect", "--user")
    assert any("in any language" in text for text in contents(Path.home()).values())
    cli("connect", "--user", "--remove")
    now = contents(Path.home())
    assert now.keys() == hooked.keys()
    assert "apistash hook" in now[".claude/settings.json"]
    cli("logout")
    cli("connect", "--user", "--remove")
    assert contents(Path.home()) == OWN


def test_at_every_write_each_settings_file_is_whole(cli, log_in, own_settings):
    """What is on the disk at a write is what a kill there would leave."""
    watching, seen, opened = [True], [], []

    def look(event, arguments):
        is_write = event == "open" and isinstance(arguments[2], int) and arguments[2] & 3
        if watching and (is_write or event in ("os.rename", "os.remove")):
            watching.clear()
            opened.extend([str(arguments[0])] if is_write else [])
            seen.append({name: (Path.home() / name).read_text() for name in OWN})
            watching.append(True)

    sys.addaudithook(look)
    try:
        log_in("assigned")
        cli("logout")
        cli("connect", "--user", "--remove")
    finally:
        watching.clear()
    assert not {str(Path.home() / name) for name in OWN} & set(opened)
    assert len({json.dumps(each) for each in seen}) >= 2 * len(OWN) - 1
    for state in seen:
        for name, text in state.items():
            assert "mine" in text.lower()
            assert not name.endswith(".json") or jsonc.parse(text)


@pytest.mark.parametrize("room", [300, 2000])
def test_a_full_disk_leaves_each_settings_file_as_it_was_or_finished(
    world, log_in, own_settings, relay, room
):
    ran = subprocess.run(
        ["apistash", "login", relay.url],
        input=world.key("assigned"),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert f"{setup.of('claude-code').title} has no hook" in ran.stderr
    cut = contents(Path.home())
    log_in("assigned")
    finished = contents(Path.home())
    assert (
        cut[".claude/settings.json"]
        == OWN[".claude/settings.json"]
        != finished[".claude/settings.json"]
    )
    assert all(text in (OWN.get(name), finished[name]) for name, text in cut.items())
