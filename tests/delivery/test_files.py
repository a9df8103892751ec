"""The files that a sync writes, and those that it must leave alone."""

import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from apistash_cli.laptop.sync import credentials, formats
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.layouts import LAYOUTS
from apistash_cli.laptop.sync.naming import is_safe_path, with_local_names
from apistash_cli.laptop.sync.subagent_settings import translated
from apistash_cli.laptop.sync.target import Target
from tests.support.laptop import write
from tests.support.skills import main_file, put_skill

thorough = pytest.mark.thorough


def fields_of(path):
    text = path.read_text()
    return tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text.split("---")[1])


@pytest.fixture
def content(world):
    put_skill(world, "pdf", {"run.sh": b"echo\r\n", "a/b.bin": b"\xff\0"}, ["run.sh"])
    world.put("ts", type="rules", instructions="No any.", globs=["web/*.{ts,tsx}"])
    arguments = [{"name": "issue"}]
    world.put("fix", type="prompts", template="Fix {{issue}}.", arguments=arguments)


def test_files_come_and_go_and_git_never_sees_them(world, desk, content):
    desk.run("connect", "claude-code")
    desk.commit()
    folder = desk.project / ".claude"
    assert len(desk.git("ls-files").split()) == 4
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
    assert {path.name for path in (folder / "skills/pdf").iterdir()} == {"SKILL.md", "a"}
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
    told, layout = desk.start(client).model, LAYOUTS[client]
    assert "- most: You read or change a file that matches src/**, but not src/old/**" in told
    assert ("- ts: " in told) == (rule is None)
    assert rule is None or scope in (desk.project / rule).read_text()
    assert "Fix {{" in (desk.project / command).read_text()
    agent = desk.project / layout.folder / layout.agent_file.format("code-reviewer")
    assert fields_of(agent)["description"] == "The company-wide reviewer."
    assert "in any language" in agent.read_text()


@thorough
def test_a_persons_own_and_edited_files_are_left_and_named(world, desk, content):
    folder = desk.project / ".claude"
    write(folder / "agents/code-reviewer.md", "Mine.")
    write(folder / "rules/.gitignore", "mine\n")
    assert "code-reviewer.md is yours" in desk.run("connect", "claude-code").err
    desk.commit()
    assert "in any language" not in desk.delegate("code-reviewer")
    write(folder / "commands/fix.md", "Edited.")
    write(folder / "skills/pdf/output.txt", "A script's.")
    world.put("fix", type="prompts", template="Newer.")
    put_skill(world, "pdf", {"new.txt": b"new"})
    for _ in range(2):
        assert "fix.md was edited" in desk.start().person
    assert {p.name for p in (folder / "skills/pdf").iterdir()} == {
        "SKILL.md",
        "new.txt",
        "output.txt",
    }
    assert ".claude/rules/ts.md" not in desk.git("ls-files")

    world.admin("connections/revoke", name="reader")
    assert "fix.md is no longer served" in desk.start().person
    left = {p.name: p.read_text() for p in folder.glob("*/**/*.[mt]*")}
    assert left == {"code-reviewer.md": "Mine.", "fix.md": "Edited.", "output.txt": "A script's."}
    assert desk.git("status", "--short") == ""


@pytest.mark.parametrize(
    "link",
    [
        ".claude/skills",
        *(
            pytest.param(each, marks=thorough)
            for each in (
                ".claude",
                ".claude/apistash",
                ".claude/skills/pdf",
                ".claude/rules/.gitignore",
            )
        ),
    ],
)
def test_no_link_is_followed(desk, content, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (path := desk.project / link).parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(outside / "file" if "gitignore" in link else outside)
    told = desk.start()
    assert ("correctness first" in told.model, list(outside.iterdir())) == (True, [])
    assert bool(told.person) == ("gitignore" not in link)


@thorough
def test_a_moved_project_keeps_its_files_current(world, desk, content):
    desk.run("connect", "claude-code")
    desk.project = desk.project.rename(desk.project.with_name("moved"))
    world.admin("content/delete", type="skills", name="pdf")
    assert desk.start().person == ""
    assert not (desk.project / ".claude/skills").exists()
    assert desk.holding("No any.")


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
    assert not (folder / "rules").exists()


# Ends the hook, with no clean-up, just before its Nth change to the project.
CUT = """
import os, sys
left = int(sys.argv.pop())
def cut(event, given):
    global left
    writes = event in ("os.rename", "os.remove") or event == "open" and "w" in str(given[1])
    if writes and str(given[0]).startswith(os.getcwd()) and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(cut)
from apistash_cli.entry import main
main()
"""


def skill_of(desk):
    return {p.name: p.read_bytes() for p in (desk.project / ".codex/skills/pdf").glob("*.txt")}


@thorough
def test_a_kill_at_any_step_leaves_no_half_skill_and_the_next_start_mends_it(world, desk):
    def version(number):
        put_skill(world, "pdf", files := dict.fromkeys(("a.txt", "b.txt"), b"%d" % number))
        return files

    old = version(0)
    desk.run("connect", "codex")
    desk.commit()
    for step in range(50):
        new = version(step + 1)
        command = [sys.executable, "-c", CUT, "hook", "codex", str(step)]
        ran = subprocess.run(command, cwd=desk.project, input=b"{}", capture_output=True)
        assert skill_of(desk) in (old, new, {})
        assert desk.git("status", "--short") == ""
        assert (desk.start("codex").person, skill_of(desk)) == ("", old := new)
        if ran.returncode == 0:
            break
    assert 4 < step < 49


@thorough
def test_sessions_that_start_at_once_all_get_the_role_and_whole_skills(world, desk):
    put_skill(world, "pdf", files := {f"{n}.txt": b"%d" % n for n in range(20)})
    command = [sys.executable, "-m", "apistash_cli", "hook", "codex"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    hooks = [subprocess.Popen(command, cwd=desk.project, **pipes) for _ in range(3)]
    for reply in [json.loads(hook.communicate()[0]) for hook in hooks]:
        assert "correctness first" in reply["hookSpecificOutput"]["additionalContext"]
    assert (desk.run("sync", "--client", "codex").err, skill_of(desk)) == ("", files)


def names(wanted, earlier=(), client="claude-code"):
    items = [{"type": "agents", "name": name} for name in wanted]
    had = [
        {"type": "agents", "name": name, "local": local} for name, local in dict(earlier).items()
    ]
    return {item["name"]: item["local"] for item in with_local_names(items, had, LAYOUTS[client])}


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


@given(
    st.text(st.sampled_from("-\n\"'\\: #a\x7f\x85\u2028\U0001f600"))
    | st.sampled_from(["no", "null"])
)
def test_any_text_stays_one_value_in_front_matter_and_toml(text):
    fields = {"description": text, text or "empty": [text, {"k": text}]}
    assert yaml.safe_load(formats.markdown(fields, "Body").split("---")[1]) == fields
    assert tomllib.loads(formats.toml(fields)) == fields


@pytest.mark.parametrize(
    ("kept", "client", "expected"),
    [
        (
            {"tools": "Read, Bash(git log:*)", "model": "opus"},
            "claude-code",
            {"tools": "Read, Bash(git log:*)", "model": "opus"},
        ),
        ({"tools": "Read, Bash(git log:*)", "model": "opus"}, "copilot", {"tools": ["read"]}),
        ({"tools": ["Grep", "mcp__x__y"], "color": "red"}, "gemini", {"tools": ["grep_search"]}),
        (
            {"tools": "Read", "model": "gpt-5.5"},
            "codex",
            {"sandbox_mode": "read-only", "model": "gpt-5.5"},
        ),
        ({"tools": "Read, Edit"}, "cursor", {}),
        ({"tools": ["codebase"], "model": "GPT-5"}, "claude-code", {"tools": "Read, Glob, Grep"}),
        ({"tools": ["unknown"]}, "claude-code", {"tools": []}),
        ({"sandbox_mode": "read-only"}, "copilot", {"tools": ["read", "search", "web", "agent"]}),
        (
            {"disallowedTools": "Edit, Write"},
            "copilot",
            {"tools": ["read", "search", "execute", "web", "agent"]},
        ),
    ],
)
def test_a_limit_on_tools_holds_in_another_client(kept, client, expected):
    assert translated(kept, client) == expected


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


@thorough
def test_a_skill_that_cannot_be_written_is_named_and_the_role_still_arrives(world, desk, content):
    desk.run("connect", "claude-code")
    write(desk.project / ".claude/skills/pdf/a/mine.txt", "In the way.")
    put_skill(world, "pdf", {"a": b"now a file"})
    told = desk.start()
    assert "correctness first" in told.model
    assert "pdf could not be brought up to date" in told.person
    assert desk.holding("In the way.")


@thorough
def test_a_stored_copy_of_the_first_format_works_offline_and_is_removed(world, desk, relay):
    stored = json.loads((Path(__file__).parents[1] / "formats/synced-1.json").read_text())
    for name, text in stored["project"].items():
        write(desk.project / name, text)
    copy = Copy.of(target := Target.of("codex", desk.project))
    here = {"folder": str(target.folder), "identity": credentials.find(target).identity}
    stored["copy"]["record.json"] |= here
    stored["copy"]["checked.json"]["at"] = time.time()
    for name, content in stored["copy"].items():
        write(copy.home / name, content)
    relay.stack = SimpleNamespace(
        invoke=lambda *_: {"statusCode": 503, "headers": {}, "body": "", "isBase64Encoded": False}
    )
    assert "Your role: stored, version 1\n\nYou were stored." in desk.start("codex").model
    assert desk.holding("You were stored.")
    relay.stack = world.stack
    desk.start("codex")
    assert desk.holding("You were stored.") == set()
