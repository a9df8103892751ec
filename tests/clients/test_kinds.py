"""Each kind of file in kinds/ once changed its meaning between `push` and a client's folder."""

import shutil
from pathlib import Path

import pytest

from apistash_cli.files.read.find import find
from tests.support.client_files import meaning
from tests.support.files import skill, write
from tests.support.skills import put_skill

KINDS = Path(__file__).parent / "kinds"


@pytest.fixture
def push(world, cli, tmp_path):
    """Pushes a kind's files, and any more. Returns the type of each item by its name."""

    def push(kind, more=None):
        folder = write(shutil.copytree(KINDS / kind, tmp_path / "in"), more or {})
        push.ran = cli("push", folder, "--json", "--space", "team:legal")
        return {each["name"]: each["type"] for each in push.ran.json["imported"]}

    return push


@pytest.fixture
def sent(cli, tmp_path):
    """The folder of a client's files, which has the Agents at its top."""

    def sent(client):
        types = "agents,rules,skills,prompts"
        cli(
            "export",
            tmp_path / client,
            "--format",
            client,
            "--type",
            types,
            "--space",
            "team:legal",
        )
        return tmp_path / client / "team/legal"

    return sent


def fields(path):
    return meaning(path.name, path.read_text())


def test_where_a_client_loads_a_file_its_name_is_no_reason_to_skip_it(push):
    loaded = [".claude/rules/README.md", ".claude/rules/_base.md", ".claude/rules/docs/AGENTS.md"]
    loaded += [".cursor/commands/a.plan.md", "kit/commands/b.plan.md", "kit/rules/STYLE.md"]
    notes = [
        ".claude/agents/README.md",
        ".cursor/plans/c.plan.md",
        "kit/rules/README.md",
        "TODO.md",
    ]
    assert push("real-file-taken-for-note", dict.fromkeys(loaded + notes, "Text.")) == {
        **dict.fromkeys(["security", "readme", "base", "agents", "style"], "rules"),
        **dict.fromkeys(["flow.plan", "a.plan", "b.plan"], "prompts"),
    }


@pytest.mark.thorough
def test_the_commands_of_gemini_codex_and_opencode_are_prompts(world, push, sent):
    more = {".gemini/commands/git/log.toml": 'prompt = "!{git log} costs $ARGUMENTS"'}
    more |= {".opencode/command/tidy.md": "Tidy.", "pyproject.toml": 'prompt = "no command"'}
    names = ["summary", "draft", "git-log", "tidy"]
    assert push("command-of-gemini-or-codex", more) == dict.fromkeys(names, "prompts")
    gemini, claude = sent("gemini") / "commands", sent("claude-code") / "commands"
    assert fields(gemini / "summary.toml")["body"] == "MARK1 Sum up {{args}} in three lines."
    assert fields(gemini / "git-log.toml")["body"] == "!{git log} costs $ARGUMENTS"
    assert fields(gemini / "draft.toml")["body"] == "MARK2 Draft a message about {{args}}."
    assert fields(claude / "summary.md")["body"] == "MARK1 Sum up $ARGUMENTS in three lines."
    assert fields(claude / "git-log.md")["body"].startswith("!`git log`")
    stored = world.admin("content/get", type="prompts", space="team:legal", name="summary")
    assert [each["name"] for each in stored["definition"]["arguments"]] == ["args"]


@pytest.mark.thorough
def test_a_prompt_that_only_names_its_agent_runs_it(push, sent):
    assert push("prompt-names-agent") == {"kit.spec": "agents", "start": "prompts"}
    assert fields(sent("copilot") / "prompts/start.prompt.md") == {"agent": "kit.spec", "body": ""}
    claude = fields(sent("claude-code") / "commands/start.md")
    assert (claude["context"], claude["agent"]) == ("fork", "kit.spec")
    assert "`kit-spec`" in fields(sent("gemini") / "commands/start.toml")["body"]


@pytest.mark.thorough
def test_a_skill_that_only_a_person_may_start_is_offered_to_no_model(push, sent):
    push("manual-only-skill")
    folders = {each: sent(each) for each in ("claude-code", "codex", "gemini")}
    for name in ("wipe-staging", "purge-cache"):
        assert fields(folders["claude-code"] / f"skills/{name}/SKILL.md")[
            "disable-model-invocation"
        ]
        policy = fields(folders["codex"] / f"skills/{name}/agents/openai.yaml")["policy"]
        assert policy == {"allow_implicit_invocation": False}
        assert "Follow the steps." in fields(folders["gemini"] / f"commands/{name}.toml")["body"]
    assert not (folders["gemini"] / "skills").exists()


@pytest.mark.thorough
def test_an_agent_is_still_called_what_other_files_call_it(push, sent):
    more = {".github/agents/API_Expert.agent.md": "You know APIs."}
    more[".claude/agents/sharp.md"] = "---\nname: C# Expert\ndescription: d\n---\nYou know C#."
    push("agent-display-name", more)
    agents = [fields(each) for each in sent("copilot").glob("*.agent.md")]
    names = {each["name"] for each in agents}
    assert names == {"Team Lead", "Test Writer", "API_Expert", "C# Expert"}
    assert [each["agents"] for each in agents if "agents" in each] == [["Test Writer"]]
    assert fields(sent("claude-code") / "csharp-expert.md")["name"] == "C# Expert"


@pytest.mark.thorough
def test_a_skill_starts_by_its_folders_name_and_needs_no_other(world, cli, push, sent, tmp_path):
    more = {".claude/skills/bare/SKILL.md": "# Counts sheep\n\nCount."}
    more[".claude/skills/label/SKILL.md"] = "---\nname: A Label\ndescription: d\n---\nDo it."
    names = ["bare", "label", "release-flow", "tidy"]
    assert push("skill-named-by-folder", more) == dict.fromkeys(names, "skills")
    for name in ("ship-it", "tidy", "bare", "label"):
        typed = tmp_path / f"in/.claude/skills/{name}/SKILL.md"
        assert (sent("claude-code") / f"skills/{name}/SKILL.md").read_bytes() == typed.read_bytes()
    gemini = {each.parent.name: fields(each) for each in sent("gemini").glob("skills/*/SKILL.md")}
    assert [gemini[name]["name"] for name in names] == names
    assert gemini["bare"]["description"] == "Counts sheep"
    cli("export", tmp_path / "all")
    before = world.items()
    cli("push", tmp_path / "all")
    assert world.items() == before
    for name in names:
        cli("skills", "rename", f"legal/{name}", f"{name}-2")
    renamed = [fields(each) for each in sent("claude-code").glob("skills/*-2/SKILL.md")]
    assert sorted(each["name"] for each in renamed) == [f"{name}-2" for name in names]


def test_text_that_gemini_would_run_stays_text(push, sent):
    push("gemini-literal-braces")
    assert "Welcome!!{}{visitor}" in fields(sent("gemini") / "commands/go.toml")["body"]


def test_a_commands_shell_and_file_are_translated_for_gemini(push, sent):
    push("gemini-command-syntax")
    body = fields(sent("gemini") / "commands/state.toml")["body"]
    assert body == "The answer is !{echo 42}. Compare it with @{notes.txt}"


@pytest.mark.thorough
def test_a_file_keeps_its_settings_in_its_own_client_known_to_us_or_not(push, sent, tmp_path):
    more = {
        ".codex/agents/new.toml": 'name = "new"\ndescription = "d"\ndeveloper_instructions = "Go"\n'
        "[novel]\nlevel = 2\n",
        ".github/instructions/a.instructions.md": "---\napplyTo: a/*\nexcludeAgent: x\n---\nGo.",
    }
    push("own-settings-dropped", more)
    for client, path, typed in [
        ("gemini", "dba.md", ".gemini/agents/dba.md"),
        ("codex", "offline.toml", ".codex/agents/offline.toml"),
        ("codex", "new.toml", ".codex/agents/new.toml"),
        ("claude-code", "opener.md", ".claude/agents/opener.md"),
        ("copilot", "instructions/a.instructions.md", ".github/instructions/a.instructions.md"),
    ]:
        assert fields(sent(client) / path) == fields(tmp_path / "in" / typed)
    assert "novel" not in fields(sent("claude-code") / "new.md")


@pytest.mark.thorough
def test_a_document_that_skills_share_is_no_agent_and_its_link_works(push, sent):
    more = {
        ".claude/skills/_shared/checklist.md": "See [more](deep/more.md), and not ../../own.md.",
        ".claude/skills/_shared/deep/more.md": "More.",
        ".claude/skills/_shared/unused.md": "---\ndescription: Nobody links here.\n---\nText.",
        ".claude/own.md": "Private.",
    }
    assert push("shared-skill-file", more) == {"review": "skills"}
    folder = sent("codex") / "skills/review"
    link = folder / (folder / "SKILL.md").read_text().rpartition("(")[2].partition(")")[0]
    assert (link.parent / "deep/more.md").read_text() == "More."
    assert len([each for each in folder.rglob("*") if each.is_file()]) == 3


@pytest.mark.parametrize("target", [".env", "link.md", "other/SKILL.md", "../outside.md"])
def test_a_skills_link_brings_in_nothing_hidden_linked_or_another_skills(tmp_path, target):
    main = f"---\nname: a\ndescription: d\n---\nRead ../{target} and ../fine.md."
    files = {"skills/.env": "x", "outside.md": "x", "skills/fine.md": "Fine."}
    write(tmp_path, files | skill("other") | skill("a", {"SKILL.md": main}))
    (tmp_path / "skills/link.md").symlink_to(tmp_path / "outside.md")
    [source] = find([tmp_path / "skills/a"]).sources
    assert [each.path for each in source.definition.files] == ["SKILL.md", "_outside/fine.md"]


@pytest.mark.thorough
def test_a_skill_finds_its_own_script_or_push_says_which_line_to_change(push, sent):
    script = "#!/bin/sh\nsh .agents/skills/count/scripts/rows.sh\n"
    push("skill-own-path", {".agents/skills/count/all.sh": script})
    assert "all.sh, line 2" in push.ran.err
    text = (sent("claude-code") / "skills/count/SKILL.md").read_text()
    assert "`sh .claude/skills/count/scripts/rows.sh`" in text


def test_a_comment_that_claude_code_hid_stays_hidden(world, push):
    shown = "A <!-- inline --> one.\n\n- A\n  <!-- listed -->\n\n```\n<!-- code -->\n```"
    more = {".claude/rules/more.md": f"<!-- one\n\n@x.md -->\n{shown}\n<!-- two --> Tail."}
    push("rule-comment", more | {".cursor/rules/cursor.mdc": "Go.\n\n<!-- seen -->"})
    texts = [
        world.admin("content/get", type="rules", space="team:legal", name=name)["definition"]
        for name in ("tests", "more", "cursor")
    ]
    assert [each["instructions"] for each in texts] == [
        "RULEMARK Run the tests before a commit.",
        f"{shown}\n Tail.",
        "Go.\n\n<!-- seen -->",
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".mcp.json", '{"mcpServers": {}}'),
        ("settings.json", "{}"),
        ("guard.sh", "#!/bin/sh\nexit 1"),
        ("guard", "#!/bin/sh\nexit 1"),
        (".env", "A=1"),
        ("ci.yaml", "---\nname: ci\n---\nname: more"),
    ],
)
def test_naming_a_file_of_settings_or_code_makes_no_agent(tmp_path, name, text):
    write(tmp_path, {name: text, "role.txt": "You help."})
    found = find([tmp_path / name, tmp_path / "role.txt"])
    assert [each.name for each in found.sources] == ["role.txt"]
    assert "Markdown" in found.failed[0]["reason"]


def test_a_skills_main_file_is_known_in_any_case(tmp_path):
    main = "---\nname: {}\ndescription: d\n---\nDo it."
    files = {"a/SKILL.MD": main.format("a"), "b/Skill.md": main.format("b"), "a/more.md": "More."}
    write(tmp_path, files | {"agents/skill.md": main.format("skill")})
    types = {each.name: each.type for each in find([tmp_path]).sources}
    assert types == {"a": "skills", "b": "skills", "skill": "agents"}


@pytest.mark.parametrize("word", ["yes", "Yes", "on", "'true'", "TRUE"])
def test_a_switch_is_on_however_yaml_says_so(tmp_path, word):
    write(tmp_path, {"a.mdc": f"---\nglobs: '*.py'\nalwaysApply: {word}\n---\nGo."})
    write(tmp_path, {"b.mdc": "---\nglobs: '*.py'\nalwaysApply: no\n---\nGo."})
    assert [each.definition.always_on for each in find([tmp_path]).sources] == [True, False]


@pytest.mark.parametrize(
    ("description", "key"),
    [("Fixes #12 first", "Tools"), ("Fixes #12 first", "Owner"), ("Use when: always", "Tools")],
)
def test_a_key_after_an_untidy_description_is_a_key(tmp_path, description, key):
    write(tmp_path, {"a.md": f"---\ndescription: {description}\n{key}: Read\n---\nGo."})
    [source] = find([tmp_path]).sources
    assert source.definition.description == description
    assert source.definition.front_matter == {key: "Read"}
    assert source.reread


@pytest.mark.thorough
def test_export_gives_a_client_only_what_sync_would(world, cli, sent):
    kept = {"tools": "Read, Grep", "model": "claude-opus-4"}
    world.put("a", "team:legal", front_matter=kept)
    world.put("ts", "team:legal", "rules", instructions="No any.", globs=["*.{ts,tsx}"])
    codex, copilot = fields(sent("codex") / "a.toml"), sent("copilot")
    assert (codex.get("model"), codex["sandbox_mode"]) == (None, "read-only")
    assert fields(copilot / "a.agent.md")["tools"] == ["read", "search"]
    assert fields(copilot / "instructions/ts.instructions.md")["applyTo"] == "*.ts,*.tsx"


@pytest.mark.thorough
def test_pull_writes_a_change_where_each_kind_keeps_it(world, cli, push, tmp_path):
    typed = {
        ".gemini/commands/log.toml": 'prompt = "Old !{git log}" # Ours.\n',
        ".claude/rules/tests.md": "Old rule.\n\n<!-- Ours. -->\n",
        ".claude/skills/_shared/checklist.md": "Old list.\n",
    }
    push("shared-skill-file", typed)
    for type, name, text in (("prompts", "log", "template"), ("rules", "tests", "instructions")):
        item = {"type": type, "space": "team:legal", "name": name}
        old = world.admin("content/get", **item)["definition"]
        world.admin("content/put", definition=old | {text: old[text].replace("Old", "New")}, **item)
    main = (KINDS / "shared-skill-file/.claude/skills/review/SKILL.md").read_bytes()
    shared = {"SKILL.md": main, "_outside/_shared/checklist.md": b"New list.\n"}
    put_skill(world, "review", shared, space="team:legal")
    cli("pull", tmp_path / "in", "--space", "team:legal")
    for path, text in typed.items():
        assert (tmp_path / "in" / path).read_text() == text.replace("Old", "New")


def test_only_a_file_that_is_read_anew_gives_a_reason():
    found = find([KINDS])
    assert found.failed == []
    assert {each.name for each in found.sources if each.reread} >= {
        *("tests", "release-flow", "purge-cache", "review"),
    }
    assert {each.name for each in found.sources if not each.reread} >= {
        *("dba", "offline", "opener", "go", "state", "wipe-staging", "test-writer", "count"),
    }
