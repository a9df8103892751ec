"""`apistash export`: what it writes, the target accepts."""

import tomllib

import pytest

from tests.support.files import skill, tree, write

RULES = {
    "always": {"instructions": "---\nBe kind.\n"},
    "scoped": {"instructions": "Type it.", "globs": ["**/*.{ts,tsx}", "!gen/**"]},
    "asked": {"instructions": "Lock it.", "load_when": "Writing SQL", "agents": ["*reviewer"]},
}


def digests(cli):
    listed = (cli(type, "list", "--json").json for type in ("rules", "skills", "prompts"))
    facts = ("type", "space", "name", "digest", "exposed")
    return [tuple(item[fact] for fact in facts) for items in listed for item in items]


@pytest.mark.thorough
def test_the_native_form_of_every_type_changes_nothing_here_and_rebuilds_all(world, cli, tmp_path):
    for name, rule in RULES.items():
        world.put(name, "team:legal", "rules", exposed=name != "asked", **rule)
    world.put(
        "p", type="prompts", template="{{a}} ", arguments=[{"name": "a"}], front_matter={"b": 1}
    )
    cli("push", write(tmp_path / "in", skill("pdf")), "--space", "team:legal")
    cli("export", tmp_path / "out")
    before, items = world.items(), digests(cli)
    cli("push", tmp_path / "out")
    assert world.items() == before
    for type, space, name, *_ in items:
        world.admin("content/delete", type=type, space=space, name=name)
    cli("push", tmp_path / "out")
    assert digests(cli) == items
    assert len(items) == 5


@pytest.mark.parametrize("format", ["claude-code", "copilot", "cursor"])
@pytest.mark.thorough
def test_a_rule_keeps_its_scope_in_each_clients_form(world, cli, tmp_path, format):
    for name, rule in RULES.items():
        world.put(name, type="rules", **rule)
    told = cli("export", tmp_path, "--format", format, "--type", "rules").err
    assert "not only *reviewer" in told
    pushed = cli("push", tmp_path, "--space", "team:legal", "--json").json["imported"]
    back = {
        each["name"]: world.admin(
            "content/get", type="rules", space="team:legal", name=each["name"]
        )
        for each in pushed
    }
    always, scoped, asked = (back[name]["definition"] for name in RULES)
    assert (always["instructions"], always.get("load_when")) == ("---\nBe kind.", None)
    assert always["globs"] in ([], ["**"])
    assert scoped["globs"] in (RULES["scoped"]["globs"], ["**/*.ts", "**/*.tsx", "!gen/**"])
    assert "Writing SQL" in str(asked)


def test_a_command_goes_back_as_it_was_typed(cli, tmp_path):
    files = {
        "commands/a.md": "---\ndescription: Fixes\nallowed-tools: Bash\n---\n\nFix $ARGUMENTS.\n",
        "commands/b.md": "Explain it.\n",
    }
    cli("push", write(tmp_path / "in", files))
    cli("export", tmp_path / "out", "--format", "claude-code", "--type", "prompts")
    assert tree(tmp_path / "out") == tree(tmp_path / "in")


def test_a_tool_gets_only_the_settings_that_it_knows_and_the_rest_are_named(world, cli, tmp_path):
    kept = {"color": "blue", "tools": "Read, Grep", "model": "sonnet", "sandbox_mode": "read-only"}
    world.put("a", "team:legal", front_matter=kept)
    told = cli("export", tmp_path, "--format", "codex", "--space", "team:legal").err
    role = tomllib.loads((tmp_path / "team/legal/a.toml").read_text())
    limits = {"sandbox_mode": "read-only", "web_search": "disabled"}
    assert role.items() >= limits.items()
    assert role.keys() == {"name", "description", "developer_instructions", *limits}
    assert "color, model" in told
    told = cli("export", tmp_path, "--format", "claude-code", "--space", "team:legal").err
    assert "color: blue" in (tmp_path / "team/legal/a.md").read_text()
    assert "sandbox_mode" not in (tmp_path / "team/legal/a.md").read_text() + told


def test_an_agent_that_makes_no_valid_skill_is_warned_of(world, cli, tmp_path):
    world.put("api_v2")
    world.put("wordy", description="x" * 1100)
    world.put("tinted", front_matter={"color": "blue"})
    warnings = cli("export", tmp_path, "--format", "skill").err.split("warning: Agent ")[1:]
    assert [each.split(":")[0] for each in warnings] == [
        f"organization/{name}" for name in ("api_v2", "tinted", "wordy")
    ]


@pytest.mark.thorough
def test_a_skill_is_never_written_through_a_link_and_no_file_is_removed(cli, tmp_path):
    cli("push", write(tmp_path / "in", skill("pdf", {"docs/a.md": "A"})))
    folder = write(tmp_path / "out/skills/pdf", {"mine.md": "Mine"})
    (outside := tmp_path / "outside").mkdir()
    (folder / "docs").symlink_to(outside)
    assert "is a link" in cli("export", tmp_path / "out", "--type", "skills", code=1).err
    assert tree(outside) == {}
    (folder / "docs").unlink()
    assert "mine.md" in cli("export", tmp_path / "out", "--type", "skills").err
    assert tree(folder).keys() == {"SKILL.md", "docs/a.md", "mine.md"}


@pytest.mark.parametrize("format", ["native", "claude-code"])
@pytest.mark.thorough
def test_a_file_whose_bytes_would_be_lost_takes_overwrite(world, cli, tmp_path, format):
    for name in ("dev", "other"):
        world.put(name, "team:legal")
    file = write(tmp_path, {"team/legal/dev.md": "Mine."}) / "team/legal/dev.md"
    export = ("export", tmp_path, "--format", format, "--space", "team:legal", "--type", "agents")
    ran = cli(*export, code=1)
    assert (str(file) in ran.err, "--overwrite" in ran.err) == (True, True)
    assert (file.read_text(), file.with_name("other.md").exists()) == ("Mine.", True)
    cli(*export, "--overwrite")
    for identity in ("You are second.", "You are third."):
        world.put("dev", "team:legal", identity=identity)
    cli(*export)
    assert "You are third." in file.read_text()
    file.write_text(edited := file.read_text().replace("---\n", "---\n# A note of mine.\n", 1))
    cli(*export, code=1)
    assert file.read_text() == edited


@pytest.mark.thorough
def test_an_earlier_export_is_known_in_another_format_or_spelling(world, cli, tmp_path):
    world.put("dev", "team:legal", description="a: b")
    export = ("export", tmp_path, "--space", "team:legal", "--type", "agents")
    cli(*export, "--format", "claude-code")
    cli(*export)
    file = tmp_path / "team/legal/dev.md"
    file.write_text(file.read_text().replace('"a: b"', "'a: b'").replace("\n", "\r\n"))
    world.put("dev", "team:legal", identity="You are second.")
    cli(*export)
    assert "You are second." in file.read_text()


@pytest.mark.thorough
def test_an_edit_in_an_exported_skill_keeps_that_whole_skill_as_it_is(cli, tmp_path):
    export = ("export", tmp_path / "out", "--type", "skills")
    for edition in "12":
        cli("push", write(tmp_path / "in", skill("pdf", {"a.md": edition, "b.md": edition})))
        cli(*export)
    before = tree(write(tmp_path / "out", {"skills/pdf/b.md": "Mine."}))
    cli("push", write(tmp_path / "in", skill("pdf", {"a.md": "3"})))
    assert "b.md" in cli(*export, code=1).err
    assert tree(tmp_path / "out") == before
    cli(*export, "--overwrite")
    assert tree(tmp_path / "out") == tree(tmp_path / "in")
