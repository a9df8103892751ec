"""What a sync wrote and what git ignores is never published by `push`, `apply` or `upload`."""

import shutil
import subprocess

import pytest

from apistash_cli.files.read.find import find
from tests.support.files import skill, write
from tests.support.skills import put_skill

thorough = pytest.mark.thorough
PRIVATE = "user:dev@example.com"
SKILL = skill("pdf", {".env": "PASSWORD=hunter2", "a.md": "A."}, under=".claude/skills")


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def paths(world, name="pdf"):
    stored = world.admin("content/get", type="skills", name=name)["definition"]
    return [each["path"] for each in stored["files"]]


def names(world, *types):
    found = (world.admin("content/list", type=type)["items"] for type in types)
    return sorted((each["type"], each["space"], each["name"]) for page in found for each in page)


@pytest.fixture
def repo(tmp_path):
    git(write(tmp_path / "repo", {"README.md": "Ours."}), "init")
    return tmp_path / "repo"


@pytest.fixture
def synced(world, cli, repo, tmp_path, monkeypatch):
    """A project with one file of each type of its own, and a person's private content synced."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(repo)
    own = {"agents/dev.md": "You help.", "rules/py.md": "---\npaths: ['*.py']\n---\nType it."}
    write(repo / ".claude", own | skill("pdf"))
    cli("push", ".claude")
    world.put("diary", PRIVATE, description="Mine.")
    put_skill(world, "letters", space=PRIVATE)
    world.connect("reader", user="dev@example.com", capabilities=["agents", "prompts"])
    cli("connect", "claude-code", APISTASH_KEY=world.keys["reader"])
    cli("sync", APISTASH_KEY=world.keys["reader"])
    assert [*repo.glob(".claude/skills/*letters*/SKILL.md")]
    return repo


@thorough
@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_pushing_after_a_sync_publishes_nothing_that_was_synced(world, cli, synced, options):
    before = names(world, "agents", "rules", "skills", "prompts")
    [letters] = synced.glob(".claude/skills/*letters*")
    copy = shutil.copytree(synced / ".claude", synced.parent / "copy/.claude")
    for path in (".claude", ".", letters, letters / "SKILL.md", copy):
        ran = cli("push", path, "--json", *options).json
        assert {each["change"] for each in ran["imported"]} <= {"unchanged"}
        assert any("apistash wrote it" in each["reason"] for each in ran["skipped"])
    assert names(world, "agents", "rules", "skills", "prompts") == before


@thorough
def test_a_workspace_file_reads_nothing_that_was_synced(world, cli, synced):
    globs = "skills: [{folder: .claude/skills/*}]\nagents: [{file: .claude/agents/**}]"
    write(synced, {"w.yaml": f"account: example\n{globs}"})
    changed = [each["name"] for each in cli("apply", "w.yaml", "--json").json["changes"]]
    assert changed == ["organization/dev", "organization/pdf"]
    [letters] = synced.glob(".claude/skills/*letters*")
    write(synced, {"w.yaml": f"account: example\nskills: [{{folder: {letters}}}]"})
    assert "apistash wrote it" in cli("apply", "w.yaml", code=1).err
    assert cli("resources", "upload", letters, "--json").json["uploaded"] == []


def test_what_a_cut_write_left_is_in_no_skill(world, cli, tmp_path):
    cli("push", write(tmp_path, skill("pdf", {".apistash-0a1b": "Half.", ".keep": ""})))
    assert paths(world) == [".keep", "SKILL.md"]


@pytest.mark.parametrize(
    ("file", "patterns", "is_repository"),
    [
        (".gitignore", ".env", True),
        *(
            pytest.param(*each, marks=thorough)
            for each in [
                (".git/info/exclude", "/.claude/skills/pdf/.env", True),
                (".gitignore", "\ufeff.env\r\n.claude/\r\n", True),
                (".gitignore", "*\n.env", True),
                (".gitignore", "/.claude/skills/pdf/.env", False),
                (".claude/skills/pdf/.gitignore", ".*", False),
            ]
        ),
    ],
)
def test_what_git_ignores_is_left_out_and_named(world, cli, repo, file, patterns, is_repository):
    write(repo, SKILL | {file: patterns})
    if not is_repository:
        shutil.rmtree(repo / ".git")
    assert ".env" in cli("push", repo / ".claude").err.partition("git ignores")[2]
    assert paths(world) == ["SKILL.md", "a.md"]


@thorough
def test_a_file_that_git_tracks_or_that_is_named_is_stored(world, cli, repo):
    write(repo, SKILL | {".gitignore": ".env\n*.local.md", "agents/a.local.md": "You help."})
    git(repo, "add", "--force", ".claude/skills/pdf/.env")
    assert "skipped" in cli("push", repo).out.partition("a.local.md: git ignores it")[0]
    assert ".env" in paths(world)
    assert cli("push", repo / "agents/a.local.md", "--json").json["imported"]


@thorough
def test_globs_imports_and_uploads_leave_out_what_git_ignores(world, cli, repo):
    files = {"agents/a.md": "A.", "agents/local/b.md": "B.", "docs/a.md": "Shared words."}
    files |= {"docs/local/b.md": "Private words.", "rules/r.md": "@docs/a.md\n\n@docs/local/b.md"}
    entries = "agents: [{file: agents/**}]\nrules: [{file: rules/r.md}]"
    entries += "\nskills: [{folder: .claude/skills/pdf}]"
    write(
        repo,
        SKILL | files | {".gitignore": "local/\n.env", "w.yaml": f"account: example\n{entries}"},
    )
    ran = cli("apply", repo / "w.yaml", "--json")
    assert [each["name"][13:] for each in ran.json["changes"]] == ["a", "r", "pdf"]
    assert all(each in ran.err for each in ("agents/local/b.md", "docs/local/b.md", ".env"))
    rule = world.admin("content/get", type="rules", name="r")["definition"]["instructions"]
    assert ("Shared words" in rule, "Private words" in rule) == (True, False)
    ran = cli("resources", "upload", repo / "docs", "--json")
    assert [each["name"] for each in ran.json["uploaded"]] == ["a.md"]
    assert "git ignores it" in ran.err


@thorough
def test_every_ignored_file_is_named_also_where_a_folder_holds_nothing_else(cli, repo):
    write(repo, {f"agents/{n}.local.md": "Mine." for n in range(12)} | {".gitignore": "*.local.md"})
    ran = cli("push", repo / "agents")
    assert (ran.out.count("git ignores it"), ran.out.splitlines()[-1]) == (12, "12 skipped.")


def test_git_is_not_started_again_for_each_skill_that_a_search_finds(repo, tmp_path, monkeypatch):
    for name in "abcdef":
        write(repo, skill(name, {"run.log": "L"}))
    write(repo, {".gitignore": "*.log\n"})
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))
    sources = find([repo]).sources
    assert [each.warnings for each in sources] == [["what git ignores is left out: run.log"]] * 6
    assert trace.read_text().count("git ls-files") == 1
