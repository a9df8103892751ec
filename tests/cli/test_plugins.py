"""Plugins through `push`, `export`, `pull` and the workspace file."""

import json

import pytest

from tests.support.files import tree, write
from tests.support.plugins import MANIFEST, ROOT, kit, manifest, servers, under

PORTABLE = json.dumps({"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"})
LISTING = ".claude-plugin/marketplace.json"


def stored(ran):
    return {each["name"]: (each["type"], each["version"]) for each in ran.json["imported"]}


def test_a_plugin_is_one_optional_item_and_comes_back_byte_for_byte(world, cli, tmp_path):
    source = write(tmp_path / "kit", kit() | {"a b/é.png": b"\x89\0\xff", "crlf.md": "a\r\n"})
    assert stored(cli("push", source, "--json")) == {"kit": ("plugins", 1)}
    assert cli("plugins", "list", "--json").json[0]["optional"]
    cli("export", tmp_path / "out", "--type", "plugins")
    assert tree(tmp_path / "out/plugins/kit") == tree(source)
    before = world.items()
    assert "= kit (Plugin, 12 files)" in cli("push", source / MANIFEST).out
    assert world.items() == before
    assert cli("plugins", "show", "kit", "--json").json["runs"] == [
        f'the hook on PreToolUse for Bash: "{ROOT}"/hooks/guard.py',
        f"the MCP server oracle: python3 '{ROOT}/server.py' '{ROOT}/answer.txt' "
        '(with {"env": {"KIT_TOKEN": "${MY_TOKEN:-}"}})',
        "the deny rule Bash(touch denied*)",
        "the file hooks/guard.py",
        "the file server.py",
    ]
    cli("push", source, "--no-optional")
    assert not cli("plugins", "list", "--json").json[0]["optional"]
    cli("plugins", "rename", "kit", "tools")
    assert cli("plugins", "cat", "tools").out == manifest("tools")[MANIFEST]
    assert '+ "name": "tools",' in cli("plugins", "diff", "tools").out


@pytest.mark.thorough
def test_a_marketplaces_bad_plugins_are_refused_by_name_and_the_others_go_in(cli, tmp_path):
    folders = {
        "good": manifest("good"),
        "portable": {"plugin.json": PORTABLE.replace("{", '{"name": "portable", ')},
        "bare": {"agents/a.md": "A."},
        "broken": {MANIFEST: "{"},
        "leaves": manifest("leaves", skills="../good"),
        "secret": manifest("secret") | servers(s={"command": "x", "env": {"TOKEN": "hunter2"}}),
        "linked": manifest("linked"),
        "large": manifest("large") | {f"{n}.txt": "" for n in range(512)},
    }
    listed = [{"name": name, "source": f"./plugins/{name}"} for name in folders]
    listed += [
        {"name": "outside", "source": "../elsewhere"},
        {"name": "some", "source": "./", "strict": False, "skills": ["./skills/one"]},
        {"name": "far", "source": {"source": "git-subdir", "url": "a/b", "path": "c d"}},
    ]
    files = {LISTING: json.dumps({"plugins": listed}), "docs/agents/x.md": "No agent."}
    files |= {"skills/one/SKILL.md": "1", "skills/two/SKILL.md": "2"}
    for name, own in folders.items():
        files |= under(f"plugins/{name}", own)
    (write(tmp_path, files) / "plugins/linked/notes").symlink_to(tmp_path / "docs")
    ran = cli("push", tmp_path, "--json", code=1)
    assert stored(ran) == dict.fromkeys(["good", "portable", "bare", "some"], ("plugins", 1))
    failed = {each["path"].rpartition("/")[2]: each["reason"] for each in ran.json["failed"]}
    for name, cause in {
        "broken": "not valid JSON",
        "leaves": "leaves its folder",
        "secret": "has a secret in TOKEN",
        "linked": "notes is a link",
        "large": "over the limit of 512",
        "marketplace.json#outside": "leaves the marketplace's folder",
    }.items():
        assert cause in failed.pop(name)
    assert not failed
    assert "apistash push https://github.com/a/b --path 'c d'" in ran.err
    paths = [each["path"] for each in cli("plugins", "show", "some", "--json").json["files"]]
    assert paths == [MANIFEST, "skills/one/SKILL.md"]


@pytest.mark.thorough
def test_files_that_are_loose_items_stay_so(cli, tmp_path):
    source = write(tmp_path / "kit", kit())
    loose = {"auditor": ("agents", 1), "ship": ("prompts", 1), "tidy": ("skills", 1)}
    assert stored(cli("push", source, "--unpack", "--json")) == loose
    write(source, {"commands/ship.md": "Ship it now."})
    ran = cli("push", source, "--json")
    assert stored(ran) == loose | {"ship": ("prompts", 2)}
    assert "--no-unpack" in ran.err
    both = stored(ran) | {"kit": ("plugins", 1)}
    assert stored(cli("push", source, "--no-unpack", "--json")) == both
    assert stored(cli("push", source, "--json")) == both


def test_a_projects_set_up_becomes_one_plugin_whose_guards_still_match(cli, tmp_path):
    commands = [
        '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh >> .claude/log.txt',
        "python3 tools/check.py && ./gradlew lint",
        "apistash hook claude-code --from shared",
    ]
    group = {"matcher": "mcp__db__.*", "hooks": [{"command": each} for each in commands]}
    permissions = {"deny": ["mcp__db__drop"], "ask": ["Bash(git push:*)"], "allow": ["Bash"]}
    project = write(
        tmp_path / "web",
        {
            ".claude/settings.json": json.dumps(
                {"hooks": {"PreToolUse": [group]}, "permissions": permissions}
            ),
            ".claude/settings.local.json": "{}",
            ".claude/hooks/guard.sh": "#!/bin/sh\n",
            ".claude/log.txt": "private",
            ".claude/commands/go.md": "Run .claude/hooks/guard.sh.",
            **dict.fromkeys(["tools/check.py", "tools/db.js", "gradlew"], ""),
            **servers(db={"command": "node", "args": ["./tools/db.js"]}, apistash={"url": "u"}),
        },
    )
    told = cli("push", project / ".claude", "--dry-run").err
    assert "hooks and MCP servers and deny and ask rules were left" in told
    assert "--as-plugin NAME" in told
    ran = cli("push", project / ".claude", project / ".mcp.json", "--as-plugin", "web", "--json")
    assert stored(ran) == {"web": ("plugins", 1)}
    assert "which stay: permissions.allow" in ran.err
    assert cli("plugins", "show", "web", "--json").json["runs"] == [
        f'the hook on PreToolUse for mcp__(?:plugin_web_)?db__.*: "{ROOT}"/hooks/guard.sh '
        ">> .claude/log.txt",
        f'the hook on PreToolUse for mcp__(?:plugin_web_)?db__.*: python3 "{ROOT}"'
        "/project/tools/check.py && ./gradlew lint",
        f"the MCP server db: node '{ROOT}/project/tools/db.js'",
        "the deny rule mcp__db__drop",
        "the deny rule mcp__plugin_web_db__drop",
        "the ask rule Bash(git push:*)",
        *(f"the file {it}" for it in ("hooks/guard.sh", "project/tools/check.py")),
        "the file project/tools/db.js",
    ]
    assert cli("plugins", "cat", "web", "commands/go.md").out == f"Run {ROOT}/hooks/guard.sh."
    assert stored(cli("push", project, "--as-plugin", "web", "--json")) == stored(ran)


@pytest.mark.thorough
def test_a_workspace_lists_plugins_and_pull_brings_a_change_back(cli, tmp_path):
    files = under("plugins/kit", kit()) | under("plugins/two", manifest("two"))
    listed = "account: example\nplugins:\n  - folder: plugins/*\n    optional: false\n"
    workspace = write(tmp_path / "a", files | {"w.yaml": listed}) / "w.yaml"
    cli("apply", workspace)
    found = cli("plugins", "list", "--json").json
    assert {each["name"]: each["optional"] for each in found} == {"kit": False, "two": False}
    other = write(tmp_path / "b", kit(answer="TWO"))
    cli("push", other, "--overwrite")
    assert "file answer.txt: content changed" in cli("apply", workspace, "--diff", code=1).out
    assert "--account is 'other'" in cli("pull", workspace, "--account", "other", code=1).err
    cli("pull", workspace, APISTASH_ACCOUNT="other")
    assert tree(tmp_path / "a/plugins/kit") == tree(other)


def test_only_a_link_that_naming_would_follow_is_advised_so(cli, tmp_path):
    skill = {"skills/s/SKILL.md": "---\nname: s\ndescription: D.\n---\nDo.\n"}
    source = write(tmp_path / "all", under("kit", kit()) | skill)
    shared = write(tmp_path / "shared", {"a.md": "A."})
    (source / "kit/notes").symlink_to(shared)
    for link in ("kit/other.md", "skills/s/a.md", "loose.md"):
        (source / link).symlink_to(shared / "a.md")
    (source / "nowhere.md").symlink_to(shared / "gone.md")
    ran = cli("push", source, "--json", code=1).json
    assert [each["reason"] for each in ran["failed"]] == [
        "notes is a link; put the folder itself in the plugin",
        "a.md is a link; put the file itself in the skill",
    ]
    assert {each["path"]: each["reason"] for each in ran["skipped"]} == {
        str(source / "loose.md"): "a link; name it to follow it",
        str(source / "nowhere.md"): "a link that leads nowhere",
    }


@pytest.mark.thorough
def test_lint_and_pull_take_a_manifest_for_its_plugin_as_push_does(cli, tmp_path):
    source = write(tmp_path / "a", kit())
    assert cli("lint", source / MANIFEST, "--json").json == cli("lint", source, "--json").json
    cli("push", source / MANIFEST)
    cli("plugins", "rename", "kit", "tools")
    assert cli("pull", source / MANIFEST, "--json").json["files"] == [str(source / MANIFEST)]


def test_two_entries_of_a_marketplace_with_one_name_are_both_told_of(cli, tmp_path):
    listed = [{"name": "twin", "source": f"./{folder}"} for folder in "ab"]
    files = {LISTING: json.dumps({"plugins": listed}), "a/agents/a.md": "A.", "b/agents/b.md": "B."}
    [failed] = cli("push", write(tmp_path, files), "--json", code=1).json["failed"]
    assert failed["reason"].endswith("has the name 'twin' too")
