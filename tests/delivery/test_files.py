"""The files that a sync writes, and those that it must leave alone."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from apistash_cli.clients import formats
from apistash_cli.laptop.sync.manifest import Item
from apistash_cli.laptop.sync.names import local_names
from apistash_cli.text.names import is_safe_path
from tests.support.laptop import write
from tests.support.outages import answering, failing
from tests.support.skills import main_file, put_skill

thorough = pytest.mark.thorough
OTHERS = ("claude-code", "gemini", "copilot", "cursor", "opencode")


def fields_of(path):
    text = path.read_text()
    return tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text.split("---")[1])


@pytest.fixture
def content(world):
    put_skill(world, "pdf", {"run.sh": b"echo\r\n", "a/b.bin": b"\xff\0"}, ["run.sh"])
    world.put("ts", type="rules", instructions="No any.", globs=["web/*.{ts,tsx}"])
    arguments = [{"name": "issue"}]
    world.put("fix", type="prompts", template="Fix {{issue}}.", arguments=arguments)


@thorough
def test_files_come_and_go_and_git_never_sees_them(world, desk, content):
    desk.run("connect", "claude-code")
    desk.commit()
    folder = desk.project / ".claude"
    assert not [name for name in desk.git("ls-files").split() if name.count("/") > 1]
    assert (folder / "skills/pdf/SKILL.md").read_bytes() == main_file("pdf")
    assert (folder / "skills/pdf/a/b.bin").read_bytes() == b"\xff\0"
    runs = [os.access(folder / "skills/pdf" / name, os.X_OK) for name in ("run.sh", "a/b.bin")]
    assert runs == [True, False]
    assert fields_of(folder / "rules/ts.md") == {"paths": ["web/*.{ts,tsx}"]}
    assert "Fix $ARGUMENTS." in (folder / "commands/fix.md").read_text()

    put_skill(world, "pdf", {"a": b"now a file"})
    world.admin("content/delete", type="rules", name="ts")
    shutil.rmtree(folder / "commands")
    desk.start()
    assert {path.name for path in (folder / "skills/pdf").iterdir()} == {
        "SKILL.md",
        "a",
        ".gitignore",
    }
    assert (desk.holding("No any."), (folder / "commands/fix.md").exists()) == (set(), True)
    assert desk.git("status", "--short") == ""
    desk.run("connect", "claude-code", "--remove")
    assert [path.name for path in desk.project.iterdir()] == [".git"]


@thorough
@pytest.mark.parametrize(
    ("client", "rule", "scope", "command"),
    [
        (
            "cursor",
            ".cursor/rules/ts.mdc",
            "globs: web/*.ts,web/*.tsx\n",
            ".cursor/commands/fix.md",
        ),
        (
            "copilot",
            ".github/instructions/ts.instructions.md",
            'applyTo: "web/*.ts,web/*.tsx"',
            ".github/skills/fix/SKILL.md",
        ),
        ("gemini", None, None, ".gemini/commands/fix.toml"),
        ("codex", None, None, ".codex/skills/fix/SKILL.md"),
    ],
)
def test_each_client_gets_its_own_forms(world, desk, content, client, rule, scope, command):
    world.put("most", type="rules", instructions="Most.", globs=["src/**", "!src/old/**"])
    desk.run("connect", client)
    told, layout = desk.start(client).model, formats.of(client)
    assert "- most: You read or change a file that matches src/**, but not src/old/**" in told
    assert ("- ts: " in told) == (rule is None)
    assert rule is None or scope in (desk.project / rule).read_text()
    assert "Fix {{" in (desk.project / command).read_text()
    agent = desk.project / layout.folder / layout.agent_file.format("code-reviewer")
    assert fields_of(agent)["description"] == "The company-wide reviewer."
    assert "in any language" in agent.read_text()


@thorough
def test_only_narrows_all_but_the_role_and_the_rules_that_are_always_on(world, desk, content):
    world.put("safe", type="rules", instructions="Never log a card.")
    report = desk.run("connect", "claude-code", "--only", "skills:p*", "--only", "me/*", "--json")
    got = [report.json["synced"][type] for type in ("agents", "rules", "skills", "prompts")]
    assert got == [["me/scratch"], ["safe"], ["pdf"], []]
    assert "correctness first" in desk.start().model
    assert desk.run("connect", "codex", "--json").json["synced"]["prompts"] == []
    assert desk.run("connect", "codex", "--only", "", "--json").json["synced"]["prompts"] == ["fix"]


@thorough
def test_a_teams_skill_that_is_qualified_says_its_new_name(world, desk):
    put_skill(world, "pdf")
    put_skill(world, "pdf", {"SKILL.md": main_file("pdf", "Theirs.\n")}, space="team:engineering")
    desk.run("connect", "claude-code")
    [file] = desk.holding("Theirs.")
    assert file.parent.name == fields_of(file)["name"] == "engineering-pdf"


@thorough
def test_with_no_hook_a_sync_leaves_the_role_where_the_client_reads_it(desk):
    [report] = desk.run("sync", "--client", "claude-code", "--json").json["clients"]
    folder = desk.project / ".claude"
    assert report["role_file"] == str(folder / "rules/_apistash.md")
    assert folder / "rules/_apistash.md" in desk.holding("correctness first")
    assert folder / "agents/code-reviewer.md" in desk.holding("in any language")
    assert desk.git("status", "--short") == ""
    desk.run("connect", "claude-code")
    assert not (folder / "rules/_apistash.md").exists()


@thorough
def test_sessions_that_start_at_once_all_get_the_role_and_whole_skills(world, desk):
    put_skill(world, "pdf", files := {f"{n}.txt": b"%d" % n for n in range(20)})
    (desk.project / ".apistash.json").write_text("{}")
    command = [sys.executable, "-m", "apistash_cli", "hook", "codex"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    hooks = [subprocess.Popen(command, cwd=desk.project, **pipes) for _ in range(3)]
    for reply in [json.loads(hook.communicate()[0]) for hook in hooks]:
        assert "correctness first" in reply["hookSpecificOutput"]["additionalContext"]
    assert desk.run("sync", "--client", "codex").err == ""
    assert {p.name: p.read_bytes() for p in desk.project.glob(".codex/skills/pdf/*.txt")} == files


def names(wanted, earlier=(), client="claude-code"):
    items = [Item("agents", name, 1, "") for name in wanted]
    had = {f"agents:{name}": local for name, local in dict(earlier).items()}
    given = local_names(items, had, formats.of(client))
    return {id.removeprefix("agents:"): local for id, local in given.items()}


def test_a_teams_name_is_qualified_only_where_it_must_be_and_then_stays():
    assert names(["web/a", "web/b", "b"]) == {"web/a": "a", "web/b": "web-b", "b": "b"}
    assert names(["api/a", "web/a"], {"web/a": "a"}) == {"api/a": "api-a", "web/a": "a"}
    assert names(["web/b"], {"web/b": "web-b"}) == {"web/b": "web-b"}
    assert names(["a", "web/a"], {"web/a": "a"}) == {"a": "a", "web/a": "web-a"}


PARTS = st.sampled_from(["a", "web", "/", "-", ".", "..", "con", "\\", ":"])


@given(st.sets(st.lists(PARTS, min_size=1, max_size=4).map("".join), max_size=8))
def test_any_names_become_distinct_plain_files(wanted):
    for client in ("claude-code", "gemini"):
        given = names(sorted(wanted), client=client).values()
        assert len(set(given)) == len(wanted)
        assert all(is_safe_path(name) and "/" not in name for name in given)


@thorough
def test_what_copilot_reads_from_claude_codes_folder_is_current_and_not_repeated(
    world, desk, content
):
    for client in ("claude-code", "copilot"):
        desk.run("connect", client)
    assert len(desk.holding("Do it.")) == 2
    world.admin("content/delete", type="skills", name="pdf")
    world.put("css", type="rules", instructions="No floats.", globs=["*.css"])
    told = desk.start("copilot").model
    assert ("- css: " in told, "- ts: " in told, desk.holding("Do it.")) == (True, False, set())
    assert not (desk.project / ".github/instructions").exists()
    assert "- css: " not in desk.start("copilot").model
    desk.run("connect", "claude-code", "--remove")
    desk.start("copilot")
    assert len(list((desk.project / ".github/instructions").glob("*.md"))) == 2


def kept_edit(told):
    return Path(re.search(r"is kept in (\S+)\.", told.person)[1]).read_text()


@thorough
def test_an_edit_is_kept_aside_and_the_file_goes_on_following_the_server(world, desk, content):
    desk.run("connect", "claude-code")
    write(file := desk.project / ".claude/commands/fix.md", "Edited.")
    assert (kept_edit(desk.start()), "Fix $ARG" in file.read_text()) == ("Edited.", True)
    assert desk.start().person == ""
    write(file, "Edited again.")
    world.admin("connections/revoke", name="reader")
    assert (kept_edit(desk.start()), file.exists()) == ("Edited again.", False)


@thorough
def test_a_deleted_file_that_git_still_tracks_is_replaced_once_that_is_committed(desk, content):
    write(file := desk.project / ".claude/agents/code-reviewer.md", "Mine.")
    desk.commit()
    file.unlink()
    assert "git still tracks it" in desk.run("connect", "claude-code").err
    assert not file.exists()
    desk.commit()
    desk.start()
    assert "Mine." not in file.read_text()


@thorough
def test_a_persons_own_files_stay_and_git_sees_them_once_they_stand_alone(world, desk, content):
    folder = desk.project / ".claude"
    write(folder / "agents/code-reviewer.md", "Mine.")
    write(folder / "rules/.gitignore", "mine\n")
    assert "code-reviewer.md is yours" in desk.run("connect", "claude-code").err
    desk.commit()
    assert "in any language" not in desk.delegate("code-reviewer")
    assert (folder / "rules/ts.md").exists()
    assert ".claude/rules/ts.md" not in desk.git("ls-files")
    write(folder / "skills/pdf/output.txt", "A script's.")
    put_skill(world, "pdf", {"new.txt": b"new"})
    assert desk.start().person == ""
    in_skill = {path.name for path in (folder / "skills/pdf").iterdir()}
    assert in_skill == {"SKILL.md", "new.txt", "output.txt", ".gitignore"}

    world.admin("connections/revoke", name="reader")
    desk.start()
    left = {p.name: p.read_text() for p in folder.glob("*/**/*.[mt]*")}
    assert left == {"code-reviewer.md": "Mine.", "output.txt": "A script's."}
    assert desk.git("status", "--short", "-uall") == "?? .claude/skills/pdf/output.txt\n"


@thorough
def test_a_file_that_takes_a_synced_ones_place_outlives_a_change_of_branch(desk, content, own_home):
    file = desk.project / ".claude/commands/fix.md"
    write(file, "The branch's.")
    desk.commit()
    desk.git("branch", "other")
    file.unlink()
    desk.run("connect", "claude-code")
    desk.commit()
    desk.start()
    file.unlink()
    write(file, "Mine.")
    desk.start()
    desk.git("checkout", "-q", "other")
    assert desk.holding("Mine.", own_home)
    write(desk.project / ".apistash.json", "{}")
    assert "fix.md is yours" in desk.start().person
    assert file.read_text() == "The branch's."


@thorough
@pytest.mark.parametrize("patterns", ["*.log\n", "!*\n"])
def test_a_branch_that_tracks_a_gitignore_there_never_lets_git_see_content(desk, content, patterns):
    desk.run("connect", "claude-code", "--only", "nothing")
    desk.commit()
    desk.git("checkout", "-qb", "other")
    write(desk.project / ".claude/skills/.gitignore", patterns)
    write(desk.project / ".claude/rules/.gitignore", "*.log\n")
    desk.commit()
    desk.git("checkout", "-q", "-")
    desk.run("connect", "claude-code", "--only", "")
    desk.commit()
    for branch in ("other", "-"):
        desk.git("checkout", "-q", branch)
        assert (len(desk.holding("Do it.")), len(desk.holding("No any."))) == (1, 1)
        assert desk.git("status", "--short") == ""


def test_a_file_that_git_would_see_is_not_installed_and_its_rule_still_arrives(world, desk):
    world.put("safe", type="rules", instructions="Never log a card.")
    write(desk.project / ".claude/rules/.gitignore", "!*.md\n")
    write(desk.project / ".apistash.json", "{}")
    desk.commit()
    told = desk.start()
    assert ("Never log" in told.model, "would let git see it" in told.person) == (True, True)
    assert desk.git("status", "--short") == ""


@pytest.mark.parametrize(
    "link",
    [
        ".claude/skills",
        *(
            pytest.param(each, marks=thorough)
            for each in (
                *(".claude", ".claude/apistash", ".claude/skills/pdf", ".claude/rules/.gitignore"),
                *(".claude/apistash/agents", ".claude/apistash/synced.json"),
                *(".claude/apistash/scratch", ".claude/apistash/.gitignore"),
            )
        ),
    ],
)
def test_no_link_is_followed_out_of_the_project(desk, content, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    write(desk.project / ".apistash.json", "{}")
    (path := desk.project / link).parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(outside / "file" if "." in path.name[1:] or "git" in link else outside)
    desk.commit()
    told = desk.start()
    assert ("correctness first" in told.model, list(outside.iterdir())) == (True, [])
    assert desk.git("status", "--short") == ""
    assert told.person or link.endswith(("rules/.gitignore", "json", "scratch"))


@thorough
def test_skills_arrive_through_a_link_inside_the_project_and_only_once(world, desk, content):
    write(desk.project / ".agents/skills/own/SKILL.md", "Own.")
    (desk.project / ".claude").mkdir()
    (desk.project / ".claude/skills").symlink_to("../.agents/skills")
    write(desk.project / ".apistash.json", "{}")
    desk.commit()
    # Codex reads .agents/skills as well as its own folder.
    assert [desk.start(client).person for client in ("codex", "claude-code", "codex")] == [""] * 3
    assert desk.holding("Do it.") == {desk.project / ".agents/skills/pdf/SKILL.md"}
    assert desk.git("status", "--short") == ""
    world.admin("content/delete", type="skills", name="pdf")
    desk.start("codex")
    assert (desk.holding("Do it."), len(desk.holding("Own."))) == (set(), 1)


def test_a_ledger_that_a_repository_brings_cannot_name_what_is_not_ours(desk, tmp_path):
    for file in (files := [tmp_path / "outside.txt", desk.project / ".claude/settings.local.json"]):
        write(file, "Mine.")
    write(desk.project / ".apistash.json", "{}")
    desk.start()
    ledger = json.loads((path := desk.project / ".claude/apistash/synced.json").read_text())
    mine = {"": [hashlib.sha256(b"Mine.").hexdigest()[:16], 1]}
    names = ("../../outside.txt", "settings.local.json", "agents/../settings.local.json")
    ledger["units"] |= dict.fromkeys(names, mine) | {
        "agents/a": {"/../../../../outside.txt": mine[""]}
    }
    write(path, ledger | {"fingerprint": ""})
    assert "correctness first" in desk.start().model
    assert [file.read_text() for file in files] == ["Mine."] * 2


@thorough
def test_a_file_whose_name_changes_only_in_case_is_updated(world, desk):
    put_skill(world, "pdf", {"Ref.md": b"one"})
    desk.run("connect", "claude-code")
    # Where case is ignored, both names lead to the old file.
    (skill := desk.project / ".claude/skills/pdf/ref.md").hardlink_to(skill.with_name("Ref.md"))
    put_skill(world, "pdf", {"ref.md": b"two"})
    assert (desk.start().person, skill.read_text()) == ("", "two")


@thorough
def test_git_clean_is_mended_with_no_server(desk, content, relay):
    desk.run("connect", "claude-code")
    desk.commit()
    desk.git("clean", "-fdxq")
    failing(relay)
    assert not desk.holding("Do it.")
    desk.start()
    assert (len(desk.holding("Do it.")), desk.git("status", "--short")) == (1, "")


@thorough
def test_a_damaged_copy_is_downloaded_again(desk, content, own_home):
    desk.run("connect", "claude-code")
    for file in desk.holding("correctness first", own_home):
        file.write_text("")
    assert "correctness first" in desk.start().model


@pytest.mark.parametrize("client", ["codex", *(pytest.param(c, marks=thorough) for c in OTHERS)])
def test_a_change_rewrites_only_what_it_changed(world, desk, relay, client):
    for number in range(3):
        world.put(f"agent-{number}")
        world.put(f"rule-{number}", type="rules", instructions="Be safe.")
        put_skill(world, f"skill-{number}", {"a.txt": b"%d" % number})
    paths = []
    answering(relay, lambda real, path: paths.append(path) or real)
    write(desk.project / ".apistash.json", "{}")
    desk.start(client)
    assert len(paths) == 5  # the list, role and Rules, other definitions, files, and the report

    def rewritten(change):
        files = [path for path in desk.project.rglob("*.*") if path.is_file()]
        before = {path: path.stat().st_ino for path in files}
        kept = [path.open("rb") for path in files]  # so that no number is used again
        change()
        desk.start(client)
        names = {path.name for path in files if path.stat().st_ino != before[path]}
        for each in kept:
            each.close()
        return {name.partition(".")[0] for name in names} - {"synced", "rules"}

    assert rewritten(lambda: world.put("agent-1", identity="New.")) == {"agent-1"}
    assert rewritten(lambda: world.put("rule-1", type="rules", instructions="New.")) <= {"rule-1"}
    assert len(desk.holding("New.")) in (2, 3)


@thorough
def test_with_no_hook_a_subagents_file_has_short_rules_and_points_to_long_ones(world, desk):
    for number in range(5):
        world.put(f"agent-{number}")
    world.put("safe", type="rules", instructions="Never log a card.")
    desk.run("sync", "--client", "codex")
    file = desk.project / ".codex/agents/agent-0.toml"
    assert file in desk.holding("Never log")
    world.put("long", type="rules", instructions="Be long. " * 5_000)
    desk.run("sync", "--client", "codex")
    named = re.search(r"First read and follow (\S+)\.", fields_of(file)["developer_instructions"])
    assert (Path(named[1]) in desk.holding("Never log"), file in desk.holding("Never")) == (1, 0)


def test_a_restriction_that_a_client_cannot_enforce_is_told_once(world, desk):
    world.put("auditor", front_matter={"tools": "Read, Bash(git log:*)", "maxTurns": 3})
    write(desk.project / ".apistash.json", "{}")
    assert "auditor: Codex cannot enforce" in desk.start("codex").person
    assert desk.start("codex").person == ""
