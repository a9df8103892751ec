"""`apistash push` and `export`."""

import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apistash.models.definitions.agent import Agent
from apistash_cli.files.read import native
from apistash_cli.text.names import name_for

SAMPLES = Path(__file__).parents[1] / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
NOUNS = "\n".join(f"- Index type {n}: storage layout, lookup cost, typical size" for n in range(30))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "files")


@pytest.fixture
def one(world, cli, tmp_path):
    """Imports one file, and returns its Agent."""

    def one(text, *options, name="a.md"):
        (tmp_path / name).write_text(text)
        [entry] = cli("push", tmp_path / name, "--json", *options).json["imported"]
        return world.admin("content/get", type=entry["type"], name=entry["name"])["definition"]

    return one


def over_mcp(world, entry):
    """The description, the components, and all the text that a caller can load."""
    if entry["type"] == "prompts":
        prompt = world.mcp("assigned", "prompts/get", name=entry["name"])
        return prompt["description"], None, prompt["messages"][0]["content"]["text"]
    role = world.bootstrap("assigned", entry["name"])["agent"]
    components = role["behavior"]["always_on"]
    if keys := [each["key"] for each in role["available_context"]]:
        loaded = world.tool("assigned", "agent_context", agent=role["name"], component_keys=keys)
        components += loaded["components"]
    texts = [role["behavior"]["identity"], *(each["instructions"] for each in components)]
    return role["description"], components, "\n".join(texts)


def spaced(text):
    return (text or "").replace("\\n", " ").split()


@pytest.mark.parametrize("options", [(), ("--split",)])
def test_the_samples_give_their_expected_results(world, cli, folder, options):
    report = cli("push", folder, "--json", "--dry-run", *options, code=1).json
    # The expected results are those of Agents, which a workspace file can make of any of them.
    entries = {"account": "example", "agents": [], "prompts": []}
    for each in report["imported"]:
        entry = {"file": each["path"], "name": each["name"]}
        if each["type"] == "prompts":
            entries["prompts"].append(entry)
        else:
            entries["agents"].append(entry | {"split": bool(options)})
    (file := folder / "w.json").write_text(json.dumps(entries))
    cli("apply", file)
    by_path = {
        outcome: {Path(each["path"]).relative_to(folder).as_posix(): each for each in report[field]}
        for outcome, field in (("import", "imported"), ("skip", "skipped"), ("error", "failed"))
    }
    imported = by_path["import"]
    assert len({entry["name"] for entry in imported.values()}) == len(imported) == 14
    for path, expected in EXPECTED.items():
        if expected["outcome"] == "skip" and path.startswith("skills/"):
            continue  # it is a file of the Skill
        if expected["outcome"] in ("skip", "error"):
            assert by_path[expected["outcome"]][path]["reason"]
            continue
        description, components, text = over_mcp(world, imported[expected.get("of", path)])
        assert all(line in text for line in expected["must_survive"]), path
        if expected["outcome"] == "import":
            assert spaced(description) == spaced(expected["description"]), path
            assert imported[path]["name"].startswith(name_for(expected["name"])), path
        if components and expected["outcome"] == "import":
            headed = [each["name"] for each in components if each["instructions"].startswith("## ")]
            assert headed == expected["h2_headings"], path
            conditions = [each.get("load_when", "") for each in components]
            globs = [] if expected.get("always_apply") else expected.get("applies_to", [])
            assert all(glob in condition for glob in globs for condition in conditions), path
            assert any(conditions) == bool(globs or expected["format"] == "skill"), path


def test_a_skills_link_gives_its_reference_a_condition(world, cli, tmp_path):
    entry = f"{{file: '{SAMPLES}/skills/tide-tables/SKILL.md'}}"
    (file := tmp_path / "w.yaml").write_text(f"account: example\nagents: [{entry}]")
    cli("apply", file)
    moon, units = world.bootstrap("assigned", "tide-tables")["agent"]["available_context"]
    assert "Moon" in moon["load_when"]
    assert "If depths come in feet or fathoms" in units["load_when"]


@pytest.mark.thorough
def test_importing_again_makes_a_version_only_of_what_changed(world, cli, folder, tmp_path):
    first = cli("push", folder, "--json", code=1).json["imported"]
    copy = shutil.copytree(folder, tmp_path / "windows")
    texts = (each for each in copy.rglob("*") if each.suffix in (".md", ".mdc", ".toml"))
    for file in (each for each in texts if "tide-tables" not in each.parts):  # a Skill is its bytes
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    before = world.items()
    again = cli("push", copy, "--json", code=1).json["imported"]
    assert [each["name"] for each in again] == [each["name"] for each in first]
    assert world.items() == before
    cli("agents", "rename", "garden-planner", "gardener")
    with (folder / "plugins/garden/agents/planner.md").open("a") as file:
        file.write("Water at dusk.\n")
    last = cli("push", folder, "--json", code=1).json["imported"]
    assert [(each["name"], each["version"]) for each in last if each["version"] > 1] == [
        ("gardener", 2)
    ]


def test_a_taken_name_is_never_overwritten_unless_asked(world, cli, tmp_path):
    (file := tmp_path / "code-reviewer.md").write_text("You are another reviewer.")
    assert (
        cli("push", file, "--overwrite", "--dry-run", "--json").json["imported"][0]["version"] == 2
    )
    ran = cli("push", file, "--json")
    assert ran.json["imported"][0]["name"].startswith("code-reviewer-")
    assert "is taken" in ran.err
    assert world.bootstrap("pipeline", "code-reviewer")["agent"]["version"] == 1


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("ledger-2.1_x", "ledger-2.1_x"),
        ("C# Expert", "csharp-expert"),
        ("C++ Expert", "cplusplus-expert"),
        ("Café Größe", "cafe-grosse"),
        ("レシピ", "agent-5de53e"),
        ("API 設計", "api-d9844d"),
        ("???", "agent-a03b22"),
    ],
)
def test_a_name_is_derived_from_what_is_written_alone(written, name):
    assert name_for(written) == name


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("front_matter", "description", "kept"),
    [
        ("description: Fix issue #12 first", "Fix issue #12 first", {}),
        ("description: 2024\nmodel: x", "2024", {"model": "x"}),
        ("description: [beta] helper", "[beta] helper", {}),
        ("description: 'It's fine'\ntools: [a]", "It's fine", {"tools": ["a"]}),
        ('description: Try\nuser: "a"\nassistant: "b"', 'Try\nuser: "a"\nassistant: "b"', {}),
        ("description:\ncolor: #fff", "", {"color": None}),
        ("model: a\nmodel: b\ndescription: d", "d", {"model": "b"}),
    ],
)
def test_untidy_front_matter_is_read_as_it_was_meant(one, front_matter, description, kept):
    agent = one(f"\n--- \n{front_matter}\n---\nBody.")
    assert (agent["description"], agent["front_matter"], agent["identity"]) == (
        description,
        kept,
        "Body.",
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    "text",
    [
        "---\nNever closed.",
        "---\nJust a rule above.\n---\nBody.",
        "---\n# Title\n---\nBody.",
    ],
)
def test_what_is_no_front_matter_stays_in_the_body(one, text):
    agent = one(text)
    kept = [agent["identity"], *(each["instructions"] for each in agent["components"])]
    assert "\n".join(kept) == text


def test_hundreds_of_sections_are_joined_and_none_is_lost(one):
    agent = one("Lead.\n\n" + "\n\n".join(f"## Part\n\nLine {n}" for n in range(600)))
    assert len(agent["components"]) <= 256
    assert sum(each["instructions"].count("Line") for each in agent["components"]) == 600


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("Text".encode("utf-16"), "not UTF-8"),
        ("Text".encode("utf-16-le"), "not UTF-8"),
        (b"One\ncaf\xe9", "line 2: not UTF-8"),
        (b"---\nname: a\nText", "no closing ---"),
        (b"x" * 400_000, "384 KiB"),
        (b"x" * 5_000_000, "4 MiB"),
        (b"---\napistash: 2\n---\nText", "Upgrade"),
        (
            b"---\napistash: 1\n---\n\n```yaml component\nkey: a\nkey: b\n```",
            "line 7: duplicate key",
        ),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_while_the_rest_import(cli, tmp_path, content, reason):
    (tmp_path / "bad.md").write_bytes(content)
    (tmp_path / "good.md").write_text("You help.")
    report = cli("push", tmp_path, tmp_path / "missing", "--json", code=1).json
    assert [each["name"] for each in report["imported"]] == ["good"]
    assert reason in report["failed"][1]["reason"]
    assert [Path(each["path"]).name for each in report["failed"]] == ["missing", "bad.md"]


def test_a_command_becomes_a_prompt_that_takes_its_arguments(world, one):
    one("Fix ${input:file:A path} for $ARGUMENTS, {{as is}}.", name="fix.prompt.md")
    result = world.mcp(
        "assigned", "prompts/get", name="fix", arguments={"file": "a", "arguments": "b"}
    )
    assert result["messages"][0]["content"]["text"] == (
        "Fix ${input:file:A path} for $ARGUMENTS, {{as is}}.\n\n${input:file} = a\n$ARGUMENTS = b"
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("section", "deferred"),
    [
        (f"## Examples\n\n{NOUNS}", True),
        (f"## Report template\n\n```markdown\n{NOUNS}\n```", True),
        (f"## PostgreSQL indexes\n\n{NOUNS}", True),
        ("## Examples\n\nOne short one.", False),
        (f"## Rules\n\n{NOUNS}", False),
        (f"## Examples\n\n{NOUNS}\n\nNever log a key.", False),
        (f"## Examples\n\n```python\n{NOUNS}\n# MUST stay last\n```", False),
        (f"## Indexes\n\n{NOUNS}\n\nWith that in hand, scan the tables.", False),
        (f"## Indexes\n\n{NOUNS}\n\n- Keep names short", False),
        (f"## Indexes\n\n{NOUNS}\n\nHandle partial indexes with care.", False),
        (f"## Indexes\n\nHelp with partial indexes:\n\n{NOUNS}", False),
        (f"## Releases\n\n{NOUNS}\n\n1. **Intake**: brief\n2. **Draft**: copy", False),
        (f'## Examples\n\n{NOUNS}\n\n1. "A login page"\n2. "A search box"', True),
        (f"## Knowledge\n\n{NOUNS}\n\n</knowledge>\n\n<workflow>", False),
        (f"## Examples\n\n<example>\n\n{NOUNS}\n\n</example>", True),
        (f"## Examples\n\n{NOUNS}\n\n```html\n<main>\n```", True),
        (f"## Reference\n\nYou follow all of these.\n\n### Indexes\n\n{NOUNS}", False),
        ("## 規則\n\n" + "パスワードを記録しないでください。\n" * 60, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_split_defers_examples_templates_and_reference_and_no_rule(one, section, deferred):
    agent = one(f"You help.\n\n{section}\n\n# Last\n\nBe kind.", "--split")
    assert ["load_when" in each for each in agent["components"]] == [deferred, False]
    assert agent["components"][0]["instructions"] == section.rstrip()


def test_a_dry_run_shows_each_choice_and_its_estimates_and_writes_nothing(world, cli, tmp_path):
    parts = f"### Indexes\n\n{NOUNS}\n\n### Backups\n\nNever skip one."
    (file := tmp_path / "a.md").write_text(f"You help.\n\n## Knowledge\n\n{parts}")
    before, shown = world.items(), cli("push", file, "--split", "--dry-run").out
    for words in ("on demand  indexes", "The task involves: Indexes.", "holds a rule"):
        assert words in shown
    estimates = re.search(r"about (\d+) tokens at a task's start\. .* would take (\d+)", shown)
    assert int(estimates[1]) < int(estimates[2])
    assert world.items() == before


@pytest.mark.thorough
def test_native_export_then_import_changes_nothing_here_and_rebuilds_all_elsewhere(
    world, cli, folder, tmp_path
):
    cli("push", folder, code=1)
    cli("export", tmp_path / "out")
    before, items = world.items(), cli("agents", "list", "--json").json
    cli("push", tmp_path / "out")
    assert world.items() == before
    for item in items:
        world.admin("content/delete", type="agents", space=item["space"], name=item["name"])
    cli("push", tmp_path / "out")
    again = cli("agents", "list", "--json").json
    facts = ("space", "name", "digest", "exposed")
    assert [[i[f] for f in facts] for i in again] == [[i[f] for f in facts] for i in items]


PIECES = [
    "\n",
    "\r",
    " ",
    "\\",
    "```",
    "```yaml component",
    "---",
    "a: b",
    "#",
    "é\x85\u2028",
    "\0",
    "1",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=200)
@given(identity=TEXT, description=TEXT, instructions=st.lists(TEXT, max_size=2))
@pytest.mark.thorough
def test_the_native_form_holds_any_text_exactly(identity, description, instructions):
    components = [
        {"key": f"{n}", "name": description, "load_when": f"{text}.", "instructions": text}
        for n, text in enumerate(instructions)
    ]
    fields = {
        "identity": identity,
        "description": description,
        "front_matter": {"a": [description]},
    }
    agent = Agent.parse(fields | {"components": components})
    text = native.write({"name": "1", "space": "team:a", "exposed": False}, agent)
    assert "\r" not in text
    assert native.read(Path("a.md"), text).definition.digest() == agent.digest()


@pytest.mark.parametrize(
    ("format", "model"), [("claude-code", "opus"), ("copilot", "GPT-5"), ("codex", "o3")]
)
def test_other_tools_forms_keep_every_instruction_condition_and_setting(
    world, cli, tmp_path, format, model
):
    item = {"type": "agents", "space": "team:engineering", "name": "code-reviewer"}
    source = world.admin("content/get", **item)["definition"]
    world.admin("content/put", definition=source | {"front_matter": {"model": model}}, **item)
    cli("export", tmp_path, "--format", format, "--space", "team:engineering")
    [entry] = cli("push", tmp_path, "--space", "team:legal", "--json").json["imported"]
    back = world.admin("content/get", **item | {"space": "team:legal"})["definition"]
    assert (entry["name"], back["front_matter"]) == ("code-reviewer", {"model": model})
    for component in source["components"]:
        assert component["instructions"] in str(back)
        assert component.get("load_when", "").rstrip(".") in str(back)


def test_a_skill_goes_back_to_its_own_paths_and_a_teams_file_to_its_team(cli, tmp_path):
    cli("push", SAMPLES / "skills" / "tide-tables" / "SKILL.md", "--space", "team:legal")
    cli("export", tmp_path, "--format", "skill", "--space", "team:legal")
    found = sorted(path.name for path in tmp_path.glob("team/legal/tide-tables/references/*"))
    assert found == ["moon.md", "units.md"]
    assert cli("push", tmp_path, "--json").json["imported"][0]["space"] == "team:legal"


def test_undoing_a_split_is_warned_of(cli, tmp_path):
    (file := tmp_path / "a.md").write_text(f"You help.\n\n## Examples\n\n{NOUNS}")
    cli("push", file, "--split")
    assert "--split" in cli("push", file).err


def test_a_workspace_file_can_point_at_agent_files(world, cli, tmp_path):
    cli("export", tmp_path / "agents")
    workspace = tmp_path / "workspace.yaml"
    entries = (
        "[{file: agents/team/engineering/code-reviewer.md}, {file: agents/draft.md, name: copy}]"
    )
    workspace.write_text(f"account: example\nagents: {entries}")
    assert [each["name"] for each in cli("apply", workspace, "--json").json["changes"]] == [
        "organization/copy"
    ]
    (tmp_path / "agents" / "draft.md").unlink()
    assert "agents[1].file" in cli("apply", workspace, code=1).err
