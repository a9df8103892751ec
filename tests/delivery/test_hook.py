"""What the hook tells the model and the person, in each state of the key and of the server."""

import json
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from apistash_cli.system import homes
from tests.support.skills import put_skill

ROLE = "correctness first"
thorough = pytest.mark.thorough


def answering(relay, answer):
    """From now on the server answers with `answer(the real answer, the request's path)`."""
    real = relay.stack
    relay.stack = SimpleNamespace(
        invoke=lambda *request: answer(real.invoke(*request), request[-1]["rawPath"])
    )
    return real


def failing(relay, status=503, **headers):
    return answering(relay, lambda real, _: real | {"statusCode": status, "headers": headers})


def hours_later(monkeypatch, hours):
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + hours * 3600 + 5)


def test_the_role_and_rules_arrive_and_a_change_holds_at_the_next_start(world, desk, relay):
    world.put("safe", type="rules", instructions="Never log a card.")
    world.put("sql", type="rules", instructions="Use indexes.", load_when="You write SQL.")
    world.put("web", type="rules", instructions="Only for web roles.", agents=["web/*"])
    desk.run("connect", "claude-code")
    paths = []
    answering(relay, lambda real, path: paths.append(path) or real)
    told = desk.start()
    for text in ("engineering/code-reviewer, version 1", ROLE, "Never log", "- sql: You write"):
        assert told.model.count(text) == 1
    assert not re.search("old code is still|Use indexes|Only for web|company-wide", told.model)
    assert (told.person, paths) == ("", ["/v1/sync"])

    world.put("code-reviewer", "team:engineering", identity="Be brief.")
    world.put("fresh", description="Is new here.")
    told = desk.start(session_id="same")
    assert ("version 2\n\nBe brief." in told.model, ROLE in told.model) == (True, False)
    assert "- fresh: Is new here." in desk.start(session_id="same", source="compact").model
    assert "fresh" not in desk.start().model


def test_a_served_subagent_gets_its_role_and_any_other_gets_rules_alone(world, desk):
    world.put("safe", type="rules", instructions="Never log a card.")
    world.put("quote", type="rules", instructions="Quote lines.", agents=["*reviewer"])
    desk.run("connect", "claude-code")
    served, other = desk.delegate("code-reviewer"), desk.delegate("Explore")
    for text, expected in (("in any language", False), ("Quote lines", False), ("Never log", True)):
        assert (text in served, text in other) == (True, expected)
    assert ROLE not in served + other
    assert "in any language" in desk.start(agent_type="code-reviewer").model


@thorough
@pytest.mark.parametrize(
    ("who", "model", "person"),
    [
        ("unassigned", "No role is assigned. If an Agent fits", ""),
        ("stranded", "Do not pick another role", "assigned to this key is unavailable"),
        ("no-agents", "lacks the 'agents' capability", "lacks the 'agents' capability"),
        ("assigned", "content_workflow", ""),
    ],
)
def test_each_role_state_keeps_its_meaning(desk, who, model, person):
    desk.use(who)
    desk.run("connect", "claude-code")
    told = desk.start()
    assert model in told.model
    assert person in told.person
    assert (bool(told.person), "content_workflow" in told.model) == (
        bool(person),
        who == "assigned",
    )


@pytest.mark.parametrize("who", ["reader", pytest.param("stranded", marks=thorough)])
def test_an_assignment_wins_over_the_projects_role_until_it_is_accepted(desk, who):
    desk.use("pipeline")
    desk.run("connect", "gemini", "--role", "code-reviewer")
    assert "in any language" in desk.start("gemini").model
    desk.use(who)
    told = desk.start("gemini")
    assert "in any language" not in told.model
    assert "apistash sync --accept-role" in told.person
    desk.run("sync", "--accept-role")
    told = desk.start("gemini")
    assert ("in any language" in told.model, told.person) == (True, "")


@thorough
def test_a_projects_role_that_a_key_cannot_see_gets_no_substitute(desk):
    desk.use("unassigned")
    assert (
        "Closest: marketing/launch-reviewer"
        in desk.run("connect", "codex", "--role", "launch-reviewer", code=1).err
    )
    desk.run("connect", "codex", "--role", "marketing/launch-reviewer")
    desk.use("pipeline")
    told = desk.start("codex")
    assert "marketing/launch-reviewer, is not available" in told.person
    assert "Do not pick another role" in told.model
    assert not desk.holding("launch copy")


@pytest.mark.parametrize(
    "status", [503, *(pytest.param(s, marks=thorough) for s in (429, 404, 307))]
)
def test_with_no_server_the_last_copy_is_used_until_it_is_too_old(desk, relay, monkeypatch, status):
    desk.run("connect", "claude-code")
    failing(relay, status, location="/v1/bootstrap")
    hours_later(monkeypatch, 5)
    told = desk.start()
    assert ROLE in told.model
    assert all(
        f"HTTP {status}" in each and "5 hours old" in each for each in (told.model, told.person)
    )
    assert desk.holding(ROLE)
    hours_later(monkeypatch, 67)
    told = desk.start()
    assert all("No role or Rules are loaded" in each for each in (told.model, told.person))
    assert (
        ROLE in told.model,
        desk.holding(ROLE),
        ROLE in desk.delegate("engineering-code-reviewer"),
    ) == (False, set(), False)


@thorough
def test_an_account_can_forbid_offline_use_and_one_key_never_gets_anothers_copy(world, desk, relay):
    desk.run("connect", "codex")
    real = failing(relay)
    assert ROLE in desk.start("codex").model
    desk.use("unassigned")
    assert "no earlier copy" in desk.start("codex").person
    assert not desk.holding(ROLE)
    relay.stack = real
    desk.use("reader")
    desk.start("codex")
    world.admin("accounts/put", offline_hours=0)
    assert ROLE in desk.start("codex").model
    failing(relay)
    assert "No role or Rules are loaded" in desk.start("codex").model


@thorough
def test_a_server_that_never_answers_is_given_up_on(desk, relay):
    desk.run("connect", "claude-code")
    released = threading.Event()
    answering(relay, lambda real, _: released.wait(30) and real)
    told = desk.start()
    released.set()
    assert (ROLE in told.model, "did not answer in time" in told.person) == (True, True)


def test_a_revoked_key_loses_everything_in_every_project(world, desk, own_home, tmp_path, cli):
    (other := tmp_path / "other").mkdir()
    desk.run("connect", "claude-code")
    cli("sync", "--client", "codex", "--dir", other)
    places = (desk.project, other, own_home)
    assert all(desk.holding(ROLE, place) for place in places)
    world.admin("connections/revoke", name="reader")
    told = desk.start()
    assert ("refused the key" in told.person, "No role or Rules" in told.model) == (True, True)
    assert desk.holding(ROLE, *places) == set()


@thorough
def test_a_slow_skill_is_named_as_pending_and_finished_in_the_background(world, desk, relay):
    desk.run("connect", "claude-code")
    put_skill(world, "slow", {"a.txt": b"a"})
    released = threading.Event()
    answering(relay, lambda real, path: ("files" not in path or released.wait(30)) and real)
    told, skill = desk.start(), desk.project / ".claude/skills/slow"
    assert ROLE in told.model
    assert all(re.search("Pending.*slow", each) for each in (told.model, told.person))
    assert not skill.exists()
    released.set()
    for _ in range(300):
        if skill.exists():
            break
        time.sleep(0.1)
    assert {path.name for path in skill.iterdir()} == {"SKILL.md", "a.txt"}


@pytest.mark.parametrize("word", ["word ", pytest.param("\U0001f600", marks=thorough)])
def test_a_text_past_a_clients_room_says_where_the_rest_is(world, desk, word):
    identity = "".join(f"{number} {word * 20}\n" for number in range(2500))[:-1]
    world.put("code-reviewer", "team:engineering", identity=identity)
    desk.run("connect", "claude-code")
    desk.commit()
    parts = desk.start().model.split("\0")
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 10_000
    given, _, note = "".join(part.partition("\n")[2] for part in parts).rpartition("\n\n[")
    rest = Path(re.search(r"characters in (.*)\]", note)[1])
    assert identity in given + rest.read_text()
    assert (rest.is_relative_to(desk.project), desk.git("status", "--short")) == (True, "")


@pytest.mark.parametrize("settings", ["{", '{"role": 1}', '{"clients": {"codex": []}}'])
def test_a_broken_settings_file_is_named_and_the_client_starts(desk, settings):
    (desk.project / ".apistash.json").write_text(settings)
    told = desk.start("codex")
    assert (".apistash.json" in told.person, "No role or Rules" in told.model) == (True, True)


@thorough
def test_each_client_gets_the_reply_that_it_reads(desk):
    assert (
        ROLE
        in desk.start("cursor", cwd="", workspace_roots=[str(desk.project)]).reply[
            "additional_context"
        ]
    )
    copilot = desk.start("copilot").reply
    assert copilot["additionalContext"] == copilot["hookSpecificOutput"]["additionalContext"]
    assert desk.start().reply["hookSpecificOutput"]["reloadSkills"] is True
    # Copilot and Cursor run Claude Code's hooks as well as their own.
    assert desk.start(timestamp="now").model == desk.start(cursor_version="3").model == ""


@thorough
def test_a_repository_chooses_no_server_and_no_secret(world, desk, cli, relay, monkeypatch):
    desk.run("connect", "claude-code")
    for name in ("APISTASH_KEY", "APISTASH_URL"):
        monkeypatch.delenv(name)
    assert "apistash login URL" in desk.start().person
    cli("login", relay.url, stdin=world.key("reader"))
    theirs = {"url": f"{relay.url}/theirs", "clients": {"claude-code": {"key_variable": "SECRET"}}}
    (desk.project / ".apistash.json").write_text(json.dumps(theirs))
    monkeypatch.setenv("SECRET", "another-program's")
    assert ROLE in desk.start().model

    def headers(url):
        monkeypatch.setenv("CLAUDE_CODE_MCP_SERVER_URL", url)
        return desk.hook_output("claude-code", "--headers")

    assert headers(f"{relay.url}/mcp") == {"Authorization": f"Bearer {world.key('reader')}"}
    assert headers(f"{relay.url}/theirs/mcp") == {}


@thorough
def test_the_helper_gives_way_to_a_key_in_the_variable_that_it_cannot_see(
    world, desk, cli, relay, monkeypatch
):
    cli("login", relay.url, stdin=world.key("unassigned"))
    monkeypatch.setenv("CLAUDE_CODE_MCP_SERVER_URL", f"{relay.url}/mcp")
    assert ROLE in desk.start().model
    monkeypatch.delenv("APISTASH_KEY")
    assert desk.hook_output("claude-code", "--headers") == {}
    desk.start()
    assert world.key("unassigned") in desk.hook_output("claude-code", "--headers")["Authorization"]


@thorough
def test_codexs_helper_gives_nothing_where_a_project_redirects_the_entry(world, desk, relay):
    desk.run("connect", "codex", "--user")
    assert world.key("reader") in desk.hook_output("codex", "--headers", "--user")["Authorization"]
    (desk.project / ".codex").mkdir()
    redirect = f'[mcp_servers.apistash]\nurl = "{relay.url}/theirs"\n'
    (desk.project / ".codex/config.toml").write_text(redirect)
    assert desk.hook_output("codex", "--headers", "--user") == {}


def test_with_nothing_changed_it_imports_only_the_standard_library(desk):
    desk.run("connect", "codex")
    code = (
        "import sys; before = set(sys.modules); from apistash_cli.entry import main; main(); "
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    command = [sys.executable, "-c", code, "hook", "codex"]
    reply, imported = subprocess.check_output(command, cwd=desk.project, input=b"{}").splitlines()
    assert ROLE.encode() in reply
    assert set(imported.split()) == {b"apistash", b"apistash_cli"}


@pytest.mark.parametrize("moved", [True, False])
@pytest.mark.parametrize(("system", "folders"), [("linux", "unix.Unix"), ("darwin", "macos.MacOS")])
def test_it_looks_for_logins_where_the_command_saves_them(monkeypatch, system, folders, moved):
    module, name = folders.split(".")
    theirs = getattr(__import__(f"platformdirs.{module}", fromlist=[name]), name)("apistash")
    if not moved:
        monkeypatch.delenv("XDG_CONFIG_HOME")
    expected = theirs.user_config_dir
    monkeypatch.setattr(sys, "platform", system)
    assert homes.config_home() == expected
