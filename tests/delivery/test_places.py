"""The synced copy in subfolders, worktrees, moved projects and new homes, and with two keys."""

import shutil

import pytest

from tests.support.laptop import write
from tests.support.outages import answering, failing
from tests.support.skills import put_skill

ROLE, PRIVATE = "correctness first", "Of engineering alone."
thorough = pytest.mark.thorough


@pytest.fixture
def connected(world, desk):
    put_skill(world, "pdf")
    world.put("private", "team:engineering", type="rules", instructions=PRIVATE)
    desk.run("connect", "claude-code")
    desk.commit()
    return desk


@thorough
def test_a_subfolder_gets_the_projects_role_and_files(connected):
    (inside := connected.project / "src/deep").mkdir(parents=True)
    assert ROLE in connected.start(cwd=str(inside)).model
    assert list(inside.iterdir()) == []
    # Gemini CLI reads no folder but the one that it starts in.
    assert ROLE in connected.start("gemini", cwd=str(inside)).model
    assert (inside / ".gemini/skills/pdf/SKILL.md").exists()
    assert connected.git("status", "--short") == ""


@thorough
def test_a_new_worktree_is_laid_out_with_no_download_and_with_no_server(connected, relay, tmp_path):
    paths, main = [], connected.project
    answering(relay, lambda real, path: paths.append(path) or real)
    for name in ("online", "offline"):
        connected.git("worktree", "add", "-q", tmp_path / name)
        connected.project = tmp_path / name
        told = connected.start().model
        # Claude Code has the main checkout's subagents there, so none is listed a second time.
        assert "not yet subagents" not in told
        assert (ROLE in told, PRIVATE in connected.always_on()) == (True, True)
        assert (len(connected.holding("Do it.")), connected.git("status", "--short")) == (1, "")
        connected.project = main
        failing(relay)
    assert set(paths) == {"/v1/sync"}


@thorough
def test_in_a_new_home_the_files_are_known_updated_and_still_ignored(world, connected, own_home):
    shutil.rmtree(own_home)
    world.put("private", "team:engineering", type="rules", instructions="Newer.")
    world.admin("content/delete", type="skills", name="pdf")
    assert connected.start().person == ""
    assert ("Newer." in connected.always_on(), connected.holding("Do it.")) == (True, set())
    assert connected.git("status", "--short") == ""


@thorough
@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_project_that_was_moved_or_copied_is_kept_current_and_emptied(world, connected, how):
    first = connected.project
    connected.project = how(first, first.with_name("second"))
    world.admin("content/delete", type="skills", name="pdf")
    assert (connected.start().person, connected.holding("Do it.")) == ("", set())
    assert not connected.holding(str(first / ".claude"))
    connected.project = how(connected.project, first.with_name("third"))
    assert connected.holding(PRIVATE)
    world.admin("members/suspend", user="dev@example.com", suspended=True)
    assert "has been removed" in connected.start().person
    assert connected.holding(PRIVATE, first.parent) == set()


@thorough
def test_logout_removes_the_files_even_of_a_project_that_has_moved(
    world, connected, cli, relay, monkeypatch, own_home
):
    monkeypatch.delenv("APISTASH_KEY")
    cli("login", relay.url, stdin=world.key("reader"))
    first = connected.project
    connected.project = shutil.copytree(first, first.with_name("copy"))
    assert connected.holding(PRIVATE, first)
    cli("logout")
    assert connected.holding(PRIVATE, first, own_home) == set()
    assert "apistash login" in connected.start().person
    assert connected.holding(PRIVATE) == set()


def test_two_keys_sessions_in_one_project_each_keep_their_own_and_are_told(world, connected):
    world.put("theirs", "team:marketing", type="rules", instructions="Of marketing alone.")
    world.connect("other", teams=["marketing"], capabilities=["agents"])
    connected.start(session_id="first")
    connected.use("other")
    assert (
        "were another key's (the Connection 'reader' of"
        in connected.start(session_id="second").person
    )
    assert (connected.holding(PRIVATE), "Of marketing" in connected.always_on()) == (set(), True)
    connected.use("reader")
    event = {"session_id": "first", "agent_type": "engineering-code-reviewer"}
    told = connected.start("claude-code", "--subagent", **event)
    assert (ROLE in told.model, PRIVATE in told.model) == (True, True)
    assert ("Of marketing" in told.model, "another key" in told.person) == (False, True)


def test_a_session_with_no_key_takes_nothing_from_a_running_one(connected, monkeypatch):
    monkeypatch.delenv("APISTASH_KEY")
    told = connected.start()
    assert (ROLE in told.model, "synced earlier for the Connection 'reader'" in told.person) == (
        False,
        True,
    )
    connected.use("reader")
    assert PRIVATE in connected.always_on()
    assert ROLE in connected.delegate("engineering-code-reviewer")


def test_a_key_of_another_account_gives_the_project_nothing(world, desk, relay):
    write(desk.project / ".apistash.json", {"address": f"{relay.url}/o/another"})
    told = desk.start()
    assert "for the account example, and this project belongs to another" in told.person
    assert (ROLE in told.model, desk.holding(ROLE)) == (False, set())


@thorough
def test_with_every_folder_connected_a_project_gets_nothing_twice(world, desk, tmp_path):
    put_skill(world, "pdf")
    world.put("safe", type="rules", instructions="Never log a card.")
    desk.run("connect", "claude-code")
    home = tmp_path / ".claude"
    assert not (home / "rules").exists()
    desk.run("connect", "claude-code", "--user")
    world.put("safe", type="rules", instructions="Never log a name.")
    told = desk.start()
    assert (told.model.count(ROLE), told.person) == (1, "")
    assert (told.model + desk.always_on(desk.project, tmp_path)).count("Never log a name") == 1
    assert desk.holding("Do it.", desk.project, home) == {home / "skills/pdf/SKILL.md"}
    assert "in any language" in desk.delegate("code-reviewer")
    desk.run("connect", "claude-code", "--user", "--remove")
    desk.start()
    assert desk.holding("Never log", desk.project, home) == {desk.project / ".claude/rules/safe.md"}


def test_a_connected_home_folder_does_not_fill_what_every_project_loads(world, desk, tmp_path):
    world.put("safe", type="rules", instructions="Never log a card.")
    write(tmp_path / ".apistash.json", "{}")
    told = desk.start(cwd=str(tmp_path))
    assert ("Never log" in told.model, "takes --user" in told.person) == (True, True)
    assert not (tmp_path / ".claude").exists()


@thorough
def test_a_project_inside_another_has_its_own_role_and_no_rule_twice(world, connected):
    write((inner := connected.project / "web") / ".apistash.json", {"role": "code-reviewer"})
    connected.commit()
    world.admin("connections/update", name="reader", assignment=None)
    world.put("private", "team:engineering", type="rules", instructions="Newer.")
    told = connected.start(cwd=str(inner))
    assert ("in any language" in told.model, told.person) == (True, "")
    assert connected.holding("Newer.") == {connected.project / ".claude/rules/private.md"}
    assert ("Newer." in told.model, connected.git("status", "--short")) == (False, "")


def test_a_client_that_would_not_find_the_roots_rule_files_gets_them_where_it_starts(connected):
    (inside := connected.project / "src").mkdir()
    rules = [
        folder / ".github/instructions/private.instructions.md"
        for folder in (inside.parent, inside)
    ]
    connected.run("connect", "claude-code", "--remove")
    write(connected.project / ".apistash.json", "{}")
    connected.start("copilot", cwd=str(inside), hook_event_name="SessionStart")  # VS Code
    assert [file.exists() for file in rules] == [False, True]
    connected.start("copilot", cwd=str(inside))  # the CLI, which reads both
    assert [file.exists() for file in rules] == [True, False]
    connected.start("cursor", workspace_roots=[str(inside)])
    assert PRIVATE in (inside / ".cursor/rules/private.mdc").read_text()
