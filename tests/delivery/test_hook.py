"""What the hook tells the model and the person, in each state of the key and of the server."""

import json
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from apistash import __version__
from apistash_cli.clients import hook, registry
from apistash_cli.system import homes
from tests.support.laptop import write
from tests.support.outages import answering, failing, hours_later
from tests.support.skills import put_skill

ROLE = "correctness first"
thorough = pytest.mark.thorough


def eventually(condition):
    for _ in range(900):
        with suppress(FileNotFoundError):
            if condition():
                return True
        time.sleep(0.1)
    return False


@thorough
def test_the_role_and_rules_arrive_and_a_change_holds_at_the_next_start(world, desk, relay):
    world.put("safe", type="rules", instructions="Never log a card.")
    world.put("sql", type="rules", instructions="Use indexes.", load_when="You write SQL.")
    world.put("web", type="rules", instructions="Only for web roles.", agents=["web/*"])
    desk.run("connect", "claude-code")
    paths = []
    answering(relay, lambda real, path: paths.append(path) or real)
    told = desk.start()
    for text in ("engineering/code-reviewer, version 1", ROLE, "Never log", "- sql: You write"):
        assert (told.model + desk.always_on()).count(text) == 1
    assert "Never log" in desk.always_on()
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
    for text, expected in (("in any language", False), ("Quote lines", False)):
        assert (text in served, text in other) == (True, expected)
    assert ("Never log" in desk.always_on(), "Never log" in served + other) == (True, False)
    assert ROLE not in served + other + desk.always_on()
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
    told = desk.start("codex")
    assert ("no earlier copy" in told.person, ROLE in told.model) == (True, False)
    assert "synced earlier for the Connection 'reader'" in told.person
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
    answering(
        relay, lambda real, _: ('"files":["' not in real["body"] or released.wait(60)) and real
    )
    told, skill = desk.start(), desk.project / ".claude/skills/slow"
    assert ROLE in told.model
    assert all(re.search("Pending.*slow", each) for each in (told.model, told.person))
    assert not skill.exists()
    released.set()
    assert eventually(skill.exists)
    assert {path.name for path in skill.iterdir()} == {"SKILL.md", "a.txt", ".gitignore"}


@pytest.mark.parametrize("word", ["word ", pytest.param("\U0001f600", marks=thorough)])
def test_a_text_past_a_clients_room_says_where_the_rest_is(world, desk, word):
    identity = "".join(f"{number} {word * 20}\n" for number in range(3000))[:-1]
    world.put("code-reviewer", "team:engineering", identity=identity)
    desk.run("connect", "codex")
    desk.commit()
    text = desk.start("codex").model
    assert len(text.encode("utf-16-le")) // 2 <= 120_000
    given, _, note = text.rpartition("\n\n[")
    rest = Path(re.search(r"characters in (.*)\]", note)[1])
    assert (rest.is_relative_to(desk.project), desk.git("status", "--short")) == (True, "")
    # The first session may read it only after a second has started.
    world.put("code-reviewer", "team:engineering", identity=f"Changed. {identity}")
    assert "Changed." in desk.start("codex").model
    assert identity in given + rest.read_text()


def long_role(world, characters):
    lines = [
        f"Line {number:05} says what a careful person does." for number in range(characters // 44)
    ]
    world.put("code-reviewer", "team:engineering", identity="\n".join(lines))
    return lines


@pytest.mark.parametrize("entry", ["project", pytest.param(None, marks=thorough)])
def test_a_long_role_arrives_whole_in_parts_and_is_in_no_rule_file(world, desk, entry):
    lines = long_role(world, 40_000)
    desk.run("connect", "claude-code")
    told = desk.start(entry=entry).model
    assert max(map(len, told.split("\0"))) <= 10_000
    assert {told.count(line) for line in lines} == {1}
    assert lines[0] not in desk.always_on()


@thorough
def test_parts_are_skipped_until_a_role_needs_them_and_even_then_it_arrives(world, desk):
    desk.run("connect", "claude-code")
    assert hook.of("claude-code").parts_run() == []
    lines = long_role(world, 15_000)
    for in_a_file in (True, False):
        told = desk.start().model
        assert {(told + desk.always_on()).count(line) for line in lines} == {1}
        assert (lines[0] in desk.always_on()) == in_a_file
    assert hook.of("claude-code").parts_run() == [2]


@thorough
def test_cursor_is_never_sent_more_than_it_takes_and_gets_a_long_role_from_a_file(world, desk):
    desk.run("connect", "cursor")
    lines, file = long_role(world, 40_000), desk.project / ".cursor/rules/_apistash.mdc"
    first, second = desk.start("cursor").model, desk.start("cursor").model
    assert (len(first) <= 10_000, "read the other" in first, lines[0] in second) == (1, 1, 0)
    assert ("alwaysApply: true" in file.read_text(), lines[-1] in file.read_text()) == (True, True)


@thorough
def test_vs_code_gets_one_json_value_even_with_a_notice(desk, relay):
    desk.run("connect", "copilot")
    failing(relay)

    def printed(**event):
        event |= {"cwd": str(desk.project), "timestamp": "now"}
        command = [sys.executable, "-m", "apistash_cli", "hook", "copilot"]
        return subprocess.check_output(command, input=json.dumps(event), text=True)

    reply = json.loads(printed(hook_event_name="SessionStart"))
    assert ROLE in reply["hookSpecificOutput"]["additionalContext"]
    assert "last good copy" in reply["systemMessage"]
    assert '"progress"' in printed().splitlines()[0]


def test_vs_code_runs_the_hook_after_every_tool_and_only_a_skill_is_reported(world, desk, relay):
    put_skill(world, "pdf")
    desk.run("connect", "copilot")
    paths = []
    answering(relay, lambda real, path: paths.append(path) or real)
    for tool, expected in (("read_file", []), ("skill", ["/v1/sync/used"])):
        event = {"hook_event_name": "PostToolUse", "tool_name": tool}
        desk.hook_output("copilot", "--used", event=event | {"tool_input": {"skill": "pdf"}})
        assert eventually(lambda: paths == expected)  # noqa: B023


@pytest.mark.parametrize("client", ["claude-code", pytest.param("codex", marks=thorough)])
def test_of_the_entries_that_run_for_one_session_one_answers(desk, client):
    desk.run("connect", client)
    for entries in (("laptop", None, "system"), (None, "laptop")):
        event = {"session_id": str(entries), "agent_type": "code-reviewer"}
        for arguments in ((), (), ("--subagent",)):
            told = [desk.start(client, *arguments, entry=each, **event).model for each in entries]
            expected = client == "claude-code" or not arguments
            assert list(map(bool, told)) == [expected] + [False] * (len(entries) - 1)


@pytest.mark.parametrize("client", registry.PACKAGES)
def test_a_folder_that_is_not_connected_gets_nothing_and_sends_nothing(desk, relay, client):
    paths = []
    answering(relay, lambda real, path: paths.append(path) or real)
    used = {"cwd": str(desk.project), "command_name": "pdf"}
    for told in (desk.start(client), desk.start(client, "--subagent", agent_type="a")):
        assert (told.model, told.person) == ("", "")
    desk.hook_output(client, "--used", event=used)
    assert (paths, [path.name for path in desk.project.iterdir()]) == ([], [".git"])
    (desk.project / ".apistash.json").write_text("{}")
    assert (ROLE in desk.start(client).model, bool(paths)) == (True, True)


@pytest.mark.parametrize(
    "event", [None, [], {"cwd": 1, "session_id": {}}, {"cwd": "\0"}, {"workspace_roots": 1}]
)
def test_no_event_makes_the_hook_fail(desk, event):
    for client in registry.PACKAGES:
        for arguments in ([], ["--subagent"], ["--used"]):
            assert isinstance(
                desk.hook_output(client, *arguments, "--from", "a", event=event), dict
            )


def test_the_person_is_told_once_a_day_that_the_command_is_behind(desk, relay, monkeypatch):
    desk.run("connect", "codex")
    assert desk.start("codex").person == ""
    newer = lambda real, _: real | {"body": real["body"].replace(f'"{__version__}"', '"99.0.0"')}  # noqa: E731
    answering(relay, newer)
    told = [desk.start("codex").person for _ in range(2)]
    hours_later(monkeypatch, 24)
    told.append(desk.start("codex").person)
    assert ["99.0.0. Run `apistash update`" in each for each in told] == [True, False, True]


@thorough
def test_a_person_in_too_many_teams_is_told_which_are_left_out(world, desk):
    teams = [f"t{number:02}" for number in range(50)]
    for name in teams:
        world.admin("teams/put", name=name)
    world.admin("members/update", user="dev@example.com", join=teams)
    world.admin("connections/update", name="reader", follow_teams=True)
    desk.run("connect", "codex")
    assert re.search("more than 50 teams.*: t48, t49", desk.start("codex").person)


def test_only_apistashs_own_refusal_removes_anything(desk, relay):
    desk.run("connect", "claude-code")
    answering(relay, lambda real, _: real | {"statusCode": 401, "body": "<html>Sign in</html>"})
    told = desk.start()
    assert (ROLE in told.model, "a proxy" in told.person) == (True, True)
    assert desk.holding(ROLE)


@thorough
def test_when_every_answer_is_slow_a_first_start_waits_and_a_later_one_finishes_behind(
    world, desk, relay
):
    (desk.project / ".apistash.json").write_text("{}")
    answering(relay, lambda real, _: time.sleep(2.5) or real)
    assert ROLE in desk.start().model
    world.put("code-reviewer", "team:engineering", identity="Be brief.")
    assert ROLE in desk.start().model
    assert eventually(lambda: desk.holding("Be brief."))


@thorough
def test_a_slow_server_is_waited_for_when_the_copy_is_too_old_to_use(desk, relay, monkeypatch):
    desk.run("connect", "codex")
    hours_later(monkeypatch, 72)
    answering(relay, lambda real, _: time.sleep(2.5) or real)
    told = desk.start("codex")
    assert (ROLE in told.model, told.person) == (True, "")


@thorough
@pytest.mark.parametrize("client", ["copilot", "cursor"])
def test_a_client_that_reads_rule_files_first_is_given_what_it_missed_once(world, desk, client):
    world.put("gone", type="rules", instructions="Old advice.")
    world.put("safe", type="rules", instructions="Never log a card.")
    desk.run("connect", client)
    assert "Never log" not in desk.start(client).model
    world.admin("content/delete", type="rules", name="gone")
    world.put("safe", type="rules", instructions="Never log a name.")
    world.put("new", type="rules", instructions="Be new.")
    told = desk.start(client).model
    assert re.search(r"(?s)disregard.*: gone, safe\..*Be new.*Never log a name", told)
    assert not re.search("disregard|Be new|Never log", desk.start(client).model)


def test_a_subagent_that_its_client_gives_no_rule_files_gets_the_rules_from_the_hook(world, desk):
    world.put("safe", type="rules", instructions="Never log a card.")
    (desk.project / ".apistash.json").write_text("{}")
    for client in ("codex", "copilot", "gemini", "opencode"):
        desk.start(client)
    for client in ("codex", "copilot", "opencode"):
        assert desk.delegate("code-reviewer", client).count("Never log") == 1
    assert "Never log" not in desk.delegate("general-purpose", "copilot")
    call = {"agent_name": "generalist", "prompt": "Go."}
    given = desk.start("gemini", "--subagent", tool_input=call).reply["hookSpecificOutput"]
    assert given["tool_input"]["agent_name"] == "generalist"
    assert re.fullmatch(r"(?s).*Never log a card.*Go\.", given["tool_input"]["prompt"])
    assert not [path for path in desk.holding("Never log") if path.parent.name == "agents"]


def test_opencode_is_given_what_it_looked_for_too_soon(world, desk):
    world.put("auditor", identity="You audit.", front_matter={"tools": "Read, Grep"})
    world.put("fix", type="prompts", template="Fix it.")
    put_skill(world, "pdf")
    (desk.project / ".apistash.json").write_text("{}")
    config = desk.start("opencode").reply["config"]
    assert config["skills"] == {"paths": [str(desk.project / ".opencode/skills")]}
    auditor = config["agent"]["auditor"]
    assert ("You audit." in auditor["prompt"], auditor["permission"]["edit"]) == (True, "deny")
    assert config["command"]["fix"]["template"] == "Fix it."
    assert desk.start("opencode").reply["config"] == {}


@pytest.mark.parametrize("settings", ["{", '{"role": 1}', '{"clients": {"codex": []}}'])
def test_a_broken_settings_file_is_named_and_the_client_starts(desk, settings):
    (desk.project / ".apistash.json").write_text(settings)
    told = desk.start("codex")
    assert (".apistash.json" in told.person, "No role or Rules" in told.model) == (True, True)


@thorough
def test_each_client_gets_the_reply_that_it_reads(desk):
    (desk.project / ".apistash.json").write_text("{}")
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
    assert "apistash login" in desk.start().person
    cli("login", relay.url, stdin=world.key("reader"))
    theirs = {
        "url": f"{relay.url}/theirs",
        "clients": {"claude-code": {"key_variable": "SECRET", "hooks": True}},
    }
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
    (desk.project / ".apistash.json").write_text("{}")
    monkeypatch.setenv("CLAUDE_CODE_MCP_SERVER_URL", f"{relay.url}/mcp")
    assert ROLE in desk.start().model
    monkeypatch.delenv("APISTASH_KEY")
    assert desk.hook_output("claude-code", "--headers") == {}
    desk.start()
    assert world.key("unassigned") in desk.hook_output("claude-code", "--headers")["Authorization"]


@thorough
def test_codexs_helper_gives_nothing_where_a_project_redirects_the_entry(world, desk, relay):
    entry = f'[mcp_servers.apistash]\nurl = "{relay.url}/mcp"\n'
    write(desk.project.parent / ".codex/config.toml", entry)
    assert world.key("reader") in desk.hook_output("codex", "--headers", "--user")["Authorization"]
    (desk.project / ".codex").mkdir()
    redirect = f'[mcp_servers.apistash]\nurl = "{relay.url}/theirs"\n'
    (desk.project / ".codex/config.toml").write_text(redirect)
    assert desk.hook_output("codex", "--headers", "--user") == {}


def test_a_first_sync_by_hand_imports_only_the_standard_library(desk):
    desk.run("connect", "claude-code")
    shutil.rmtree(homes.synced_home())
    desk.git("clean", "-fdX")
    code = (
        "import atexit, sys; before = set(sys.modules); from apistash_cli.entry import main; "
        "new = lambda: {m.split('.')[0] for m in sys.modules.keys() - before if sys.modules[m]}; "
        "atexit.register(lambda: print(*new() - sys.stdlib_module_names)); main()"
    )
    command = [sys.executable, "-c", code, "sync"]
    said, *_, imported = subprocess.check_output(command, cwd=desk.project, text=True).splitlines()
    assert said.startswith("claude-code has the role engineering/code-reviewer")
    assert set(imported.split()) == {"apistash", "apistash_cli"}


def test_a_sync_by_hand_ends_quietly_if_nobody_reads_its_output(desk):
    desk.run("connect", "codex")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "apistash_cli", "sync"]
    with subprocess.Popen(command, cwd=desk.project, **pipes) as sync:
        sync.stdout.close()
        assert (sync.stderr.read(), sync.wait()) == (b"", 1)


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
