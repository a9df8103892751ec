"""A file's meaning never changes silently, whether it is read as what it is or as an Agent."""

from pathlib import Path

import pytest

from apistash_cli.files.read.find import find
from apistash_cli.files.read.location import Location
from apistash_cli.files.read.reader import read_as
from tests.support.files import REPOSITORY, skill, write

both = pytest.mark.parametrize("as_agents", [False, True], ids=["as it is", "as an Agent"])


@pytest.fixture
def read(tmp_path):
    def read(files, as_agents=False, named=None):
        write(tmp_path, files)
        found = find([root := tmp_path / (named or "")])
        assert found.failed == []
        sources = [
            read_as("agents", Location(each.path, root)) if as_agents else each
            for each in found.sources
        ]
        return {source.name: source for source in sources}

    return read


def text_of(source):
    return str(source.definition.as_json())


@pytest.mark.parametrize(
    ("typed", "globs"),
    [
        ("globs: **/*.{ts,tsx}, Makefile", ["**/*.{ts,tsx}", "Makefile"]),
        ("globs: src/{a,{b,c}}/*,x[,.]y", ["src/{a,{b,c}}/*", "x[,.]y"]),
        ('globs: ["*.ts", "*.js"]', ["*.ts", "*.js"]),
        ("globs: [*.ts, *.js]", ["*.ts", "*.js"]),
        ('globs: "*.ts", "*.js"', ["*.ts", "*.js"]),
        ("globs: {src,lib}", ["{src,lib}"]),
        ("globs: *.py  # Python alone", ["*.py"]),
        ("globs: !vendor/**", ["**", "!vendor/**"]),
        ("globs: **/*\nalwaysApply: false", ["**/*"]),
        ("globs: *.py\nalwaysApply: true", []),
        ('globs: *.py\nalwaysApply: "True"', []),
        ("paths:\n  - **/*.ts\n  # not tests\n  - '!**/*.test.ts'", ["**/*.ts", "!**/*.test.ts"]),
        ("applyTo: '**.cs, My Docs/*.md'", ["**.cs", "My Docs/*.md"]),
    ],
)
def test_globs_are_kept_in_every_form_that_they_take(read, typed, globs):
    rule = read({"a.mdc": f"---\n{typed}\n---\nDo it."})["a"].definition
    assert (rule.globs, rule.load_when) == (globs, None)


@both
@pytest.mark.parametrize(
    ("path", "typed", "globs"),
    [
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", ["web/**"]),
        ("api/.cursor/rules/a.mdc", "globs: src/**", ["api/src/**"]),
        (
            "api/.cursor/rules/x/a.mdc",
            "globs: *.py,./b.md,!gen/*",
            ["api/**/*.py", "api/b.md", "!api/gen/*"],
        ),
        ("api/.cursor/rules/a.mdc", "globs: api/src/**", ["api/src/**"]),
        ("app/[id]/.claude/rules/a.md", "description: d", ["app/[[]id]/**"]),
        ("web/.github/instructions/a.instructions.md", "applyTo: '**'", ["web/**"]),
        (".cursor/rules/web/a.mdc", "globs: **/*,!*.md", ["**/*", "!*.md"]),
    ],
)
def test_a_rule_kept_for_a_folder_applies_only_there(read, as_agents, path, typed, globs):
    content = read({path: f"---\n{typed}\n---\nDo it."}, as_agents)["a"].definition
    if not as_agents:
        assert content.globs == globs
        return
    [component] = content.components
    wanted, _, unwanted = component.load_when.partition("matches ")[2].partition(", but not ")
    assert wanted.split(" or ") + [f"!{unwanted}"] * bool(unwanted) == globs


@pytest.mark.parametrize(
    "typed",
    ["description: d\nglobs:*.py\n---", "Paths: '*.py'\n---", "glob: a\n---", "paths: [a]\n"],
)
def test_a_scope_that_is_mistyped_is_never_taken_for_none(tmp_path, typed):
    write(tmp_path, {"rules/a.md": f"---\n{typed}\nDo it."})
    assert "cannot be read" in find([tmp_path]).failed[0]["reason"]
    assert "cannot be read" in read_as("agents", Location(tmp_path / "rules/a.md")).warnings[0]


def test_a_home_that_is_kept_in_git_is_no_project(read, tmp_path, monkeypatch):
    files = REPOSITORY | {"code/shop/.claude/rules/a.md": "Use tabs."}
    assert read(files, named="code/shop")["a"].definition.globs == ["code/shop/**"]
    monkeypatch.setenv("HOME", str(tmp_path))
    assert read(files, named="code/shop")["a"].definition.always_on


def test_a_named_files_folder_counts_from_its_repository(read):
    files = {"web/AGENTS.md": "Use tabs.", "CLAUDE.md": "Be brief."} | REPOSITORY
    assert read(files) == {}
    assert read(files, named="web/AGENTS.md")["web-agents"].definition.globs == ["web/**"]
    assert read(files, named="CLAUDE.md")["claude"].definition.always_on


@pytest.mark.parametrize(
    ("path", "text", "condition"),
    [
        ("a.mdc", "---\ndescription: For SQL\nglobs:\nalwaysApply: false\n---\nX", "For SQL"),
        ("a.mdc", "X", "asks for the rule 'a'"),
        ("a.instructions.md", "# SQL\n\nX", "asks for the rule 'a' (SQL)"),
        ("web/.cursor/rules/a/RULE.md", "---\ndescription: For SQL\n---\nX", "in web/"),
        (".claude/rules/a.md", "---\ndescription: For SQL\n---\nX", None),
    ],
)
def test_a_rule_with_no_globs_is_always_on_only_where_its_client_says_so(
    read, path, text, condition
):
    rule = read({path: text})["a"].definition
    assert rule.always_on if condition is None else condition in rule.load_when
    assert rule.globs == []


@both
def test_an_at_import_brings_a_documents_text_or_a_warning(read, as_agents):
    body = (
        "@../../docs/a.md\n\nSee @docs/b.md.\n\n`@docs/c.md`\n\n```\n@docs/c.md\n```\n\n@Override"
    )
    documents = {"docs/a.md": "First. @a.md\n\n@deep.txt", "docs/deep.txt": "Second."}
    documents |= {"docs/b.md": "Third.", "docs/c.md": "Fourth."}
    rule = read({".claude/rules/r.md": body} | documents, as_agents)["r"]
    assert [word in text_of(rule) for word in ("First", "Second", "Third", "Fourth")] == [
        1,
        1,
        1,
        0,
    ]
    assert rule.warnings == []


@pytest.mark.parametrize("path", ["../../../private.md", "../../link.md", "../../.env", "gone.md"])
def test_an_at_import_reads_nothing_private(read, tmp_path, path):
    write(tmp_path, {"private.md": "hidden", "project/.env": "hidden"})
    (tmp_path / "project/link.md").symlink_to(tmp_path / "private.md")
    rule = read({"project/.claude/rules/r.md": f"@{path}"}, named="project")["r"]
    assert rule.definition.instructions == f"@{path}"
    assert f"@{path} stays as typed" in rule.warnings[0]


def test_a_commands_name_holds_its_folders(read):
    paths = ["db/reset", "ui/reset", "a/b/c/deep", "agents/list", "rules/show"]
    files = {f".claude/commands/{path}.md": "Do it." for path in paths[-1:]}
    files |= {f"commands/{path}.md": "Do it." for path in paths[:-1]}
    files["commands/kit/agents/helper.md"] = "---\nname: helper\n---\nYou help."
    types = {name: source.type for name, source in read(files).items()}
    assert types == {path.replace("/", "-"): "prompts" for path in paths} | {"helper": "agents"}


@pytest.mark.parametrize("hint", ["[optional: branch]", "[file] [line]", "{a, b}", "<n>", "3"])
def test_a_command_keeps_its_front_matter_and_its_hint_as_typed(read, hint):
    text = f"---\nargument-hint: {hint}\nallowed-tools: Bash\n---\nCheck $ARGUMENTS."
    prompt = read({"commands/a.md": text})["a"].definition
    assert prompt.front_matter == {"argument-hint": hint, "allowed-tools": "Bash"}
    assert prompt.arguments[0].description == f"{hint} Put several words in quotes."


@pytest.mark.parametrize("body", ["Explain the topic.", "Compare $1 with $2."])
def test_every_command_takes_optional_free_text(read, body):
    prompt = read({"commands/a.md": body})["a"].definition
    assert prompt.render({}).startswith(body)
    assert prompt.render({"arguments": "one two"}).endswith("one two")


def test_a_clients_notes_are_passed_over_and_cursorrules_is_not(read):
    note = "---\nname: note\ndescription: What happened\n---\nThe build broke."
    notes = [".cursor/plans/a.plan.md", ".claude/agent-memory/helper/a.md", ".claude/todo.md"]
    notes += [".claude/worktrees/one/.claude/agents/a.md", "b.plan.md"]
    files = dict.fromkeys(notes, note) | {".cursorrules": "Use tabs."}
    assert list(read(files)) == ["cursorrules"]
    assert list(read(files, named=notes[1])) == ["note"]


def test_a_skill_as_an_agent_gets_only_what_instructs_and_no_companion_fails_it(tmp_path):
    useless = {
        "evals/evals.json": '{"expected": "2"}',
        "tests/answers.md": "2",
        "agents/openai.yaml": "interface: {}",
        "references/huge.md": "x" * 400_000,
        "references/old.md": b"caf\xe9",
    }
    write(tmp_path, skill("sum", useless | {"references/units.csv": "m,ft", "more.md": "More."}))
    agent = read_as("agents", Location(tmp_path / "skills/sum/SKILL.md"))
    names = [each.name for each in agent.definition.components]
    assert names == ["more.md", "references/units.csv"]
    skipped = {each.relative_to(tmp_path / "skills/sum") for each in agent.left_out}
    assert skipped == set(map(Path, useless))
