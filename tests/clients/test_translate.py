"""What each client is sent for an item, and what it is said to lose."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from apistash_cli.clients import formats, registry
from apistash_cli.clients.formats import Formats, Item
from apistash_cli.clients.translate.items import write
from apistash_cli.text import front_matter, yaml_tree
from apistash_cli.text.toml import as_toml
from tests.support.client_files import DEFAULTS, main_of, meaning, written, written_skill

CLIENTS = list(registry.PACKAGES)
SENT = json.loads((Path(__file__).parent / "sent.json").read_text())


@pytest.mark.parametrize("client", SENT["files"])
def test_a_fixed_account_is_sent_the_recorded_files(client):
    adapter, files = formats.of(client), {}
    for key, definition in SENT["items"].items():
        type, name = key.split("/")
        if type != "rules" or adapter.applies(definition):
            files |= write(adapter, Item(type, name, definition)).files
    got = {path: meaning(path, file.content.decode()) for path, file in files.items()}
    assert got == {path: meaning(path, text) for path, text in SENT["files"][client].items()}


def test_the_adapters_load_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules)\n"
        "from apistash_cli.clients.translate.items import formats\n"
        "formats.every(); new = {name.partition('.')[0] for name in set(sys.modules) - before}\n"
        "print(*sorted(new - sys.stdlib_module_names - {'apistash'}))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "apistash_cli\n"


def test_a_new_client_gets_no_other_clients_settings_or_syntax():
    class New(Formats):
        name, title, folder, models = "new", "New", ".new", "(?!)"
        agent_file, command_file = "bots/{}.md", "macros/{}.md"

    kept = {"front_matter": {"tools": "Read", "model": "opus", "color": "red"}}
    agent = write(New(), Item("agents", "a", DEFAULTS["agents"] | kept))
    assert main_of(agent).keys() == {"name", "description", "body"}
    assert "model, color" in agent.lost[0]
    assert agent.unenforced == ("in New it can also run commands and change files and use the web",)
    prompt = write(New(), Item("prompts", "a", DEFAULTS["prompts"] | {"template": "!`ls`"}))
    assert main_of(prompt)["body"] == "(run `ls`, and use its output here)"
    assert write(New(), Item("rules", "a", DEFAULTS["rules"])).files == {}


READ_ONLY = dict.fromkeys(("edit", "bash"), "deny")


@pytest.mark.parametrize(
    ("kept", "client", "expected", "unenforced"),
    [
        ({"tools": ["unknown"]}, "claude-code", {"tools": []}, ""),
        ({"tools": "Read, Edit"}, "cursor", {}, "can also run commands and use the web"),
        ({"tools": "Read, Edit"}, "codex", {"web_search": "disabled"}, "can also run commands"),
        ({"tools": ["glob", "mcp_db_query"]}, "gemini", {"tools": ["glob", "mcp_db_query"]}, ""),
        ({"tools": ["glob", "mcp_db_query"]}, "copilot", {"tools": ["search"]}, ""),
        ({"initialPrompt": "Go."}, "claude-code", {"initialPrompt": "Go."}, ""),
        ({"web_search": "disabled"}, "codex", {"web_search": "disabled"}, ""),
        ({"web_search": "disabled"}, "cursor", {}, "can also use the web"),
        (
            {"web_search": "disabled", "sandbox_mode": "read-only"},
            "claude-code",
            {"tools": "Read, Glob, Grep, Agent"},
            "",
        ),
        (
            {"disallowedTools": "WebSearch, Write"},
            "copilot",
            {"tools": ["read", "search", "execute", "agent"]},
            "",
        ),
        ({"disallowedTools": "mcp__db__drop"}, "gemini", {}, "its disallowedTools"),
        ({"permissionMode": "plan"}, "cursor", {"readonly": True}, ""),
        ({"maxTurns": 3}, "gemini", {"max_turns": 3}, ""),
        ({"maxTurns": 3}, "codex", {}, "its maxTurns"),
        ({"hooks": {"PreToolUse": []}}, "copilot", {}, "its hooks"),
        ({"agents": ["Test Writer"]}, "claude-code", {}, "its agents"),
        ({"readonly": True, "color": "red"}, "opencode", {"permission": READ_ONLY}, ""),
        ({"model": "own", "personality": "a"}, "codex", {"model": "own", "personality": "a"}, ""),
        ({"model": "opus", "personality": "a"}, "codex", {"personality": "a"}, ""),
        ({"model": "own", "color": "red"}, "claude-code", {"color": "red"}, ""),
        ({"novel": 1}, "claude-code", {"novel": 1}, ""),
        ({"novel": 1}, "codex", {}, ""),
        ({"novel": 1, "written_for": "codex"}, "codex", {"novel": 1}, ""),
        ({"novel": 1, "written_for": "codex"}, "claude-code", {}, ""),
        ({"novel": 1, "written_for": "of-the-future"}, "claude-code", {}, ""),
    ],
)
def test_a_limit_holds_in_another_client_or_is_named(kept, client, expected, unenforced):
    result = written(client, "agents", front_matter=kept)
    usual = {"name", "description", "body", "mode"}
    assert {k: v for k, v in main_of(result).items() if k not in usual} == expected
    assert unenforced in " ".join(result.unenforced)
    assert bool(result.unenforced) == bool(unenforced)
    assert ("novel" in " ".join(result.lost)) == ("novel" in kept.keys() - expected.keys())


def test_an_agent_keeps_the_name_that_others_call_it_by_until_it_is_renamed():
    kept = {"name": "Test Writer"}
    called = {c: written(c, "agents", "test-writer", front_matter=kept).called for c in CLIENTS}
    assert [c for c in CLIENTS if called[c] == "Test Writer"] == ["codex", "copilot"]
    gemini = main_of(written("gemini", "agents", "test-writer", front_matter=kept))
    assert (gemini["name"], gemini["display_name"]) == ("test-writer", "Test Writer")
    assert written("copilot", "agents", "web-tests", front_matter=kept).called == "web-tests"


@pytest.mark.parametrize(
    ("client", "place", "expected"),
    [
        ("claude-code", "home", {"body": "No any."}),
        ("copilot", "project", {"applyTo": "**", "body": "No any."}),
        ("cursor", "project", {"globs": "", "alwaysApply": True, "body": "No any."}),
        ("cursor", "home", None),
        ("codex", "project", None),
        ("gemini", "project", None),
    ],
)
def test_an_always_on_rule_is_the_clients_own_rule_file_where_it_has_them(client, place, expected):
    adapter, result = formats.of(client), written(client, "rules", place=place)
    assert adapter.applies(DEFAULTS["rules"], place) == bool(expected)
    assert (main_of(result) if result.files else None) == expected
    for condition in ({"agents": ["*reviewer"]}, {"load_when": "Writing SQL"}):
        assert not adapter.applies(DEFAULTS["rules"] | condition, place)


@pytest.mark.parametrize(
    ("author", "template", "client", "expected"),
    [
        (None, "Fix $ARGUMENTS, then $1.", "claude-code", "Fix $ARGUMENTS, then $1."),
        (None, "Fix $1.", "gemini", "Fix $1.\n\nTake $1 from the user's request: {{args}}"),
        (None, "Is !`echo 42`. See @a/b.txt.", "gemini", "Is !{echo 42}. See @{a/b.txt}."),
        (None, "```!\ngit log $ARGUMENTS\n```", "gemini", "!{git log {{args}}}"),
        (None, "Ask @ann, `@a.md`, a@b.com", "gemini", "Ask @ann, `@a.md`, a@b.com"),
        (None, "Hi!{a} @{b} {{args}}", "gemini", "Hi!!{}{a} @!{}{b} {!{}{args}}"),
        (None, "Hi!$ARGUMENTS", "gemini", "Hi!!{}{{args}}"),
        (None, "!`echo }`", "gemini", "(run `echo }`, and use its output here)"),
        (None, "Is !`ls`.", "codex", "Is (run `ls`, and use its output here)."),
        (None, "Hi!`ls` !`pwd`", "opencode", "Hi! `ls` !`pwd`"),
        ("gemini", "!{ls {a,b}} @{a.md} !`x`", "claude-code", "!`ls {a,b}` @a.md \\!`x`"),
        ("gemini", "!{ls} $ARGUMENTS", "gemini", "!{ls} $ARGUMENTS"),
        ("gemini", "Hi!!{}{a}", "claude-code", "Hi!{a}"),
    ],
)
def test_a_commands_syntax_is_translated_and_its_text_stays_text(
    author, template, client, expected
):
    kept = {"written_for": author} if author else {}
    assert (
        main_of(written(client, "prompts", template=template, front_matter=kept))["body"]
        == expected
    )


def test_a_prompt_that_names_an_agent_runs_it_in_every_client():
    results = {c: written(c, "prompts", front_matter={"agent": "kit.spec"}) for c in CLIENTS}
    assert (
        main_of(results.pop("claude-code")).items()
        >= {"context": "fork", "agent": "kit.spec"}.items()
    )
    assert results["copilot"].units == ("skills/a", "prompts/a.prompt.md")
    assert b"agent: kit.spec\n" in results["copilot"].files["prompts/a.prompt.md"].content
    for result in results.values():
        fields = main_of(result)
        assert fields.get("agent") == "kit.spec" or re.search("agent `kit[.-]spec`", fields["body"])
    asks = written("codex", "prompts", front_matter={"agent": "ask", "tools": ["search"]})
    assert len(asks.unenforced) == 2
    assert written("copilot", "prompts").units == ("skills/a",)


def test_a_variable_in_an_agents_text_does_not_make_gemini_fail():
    sent = written("gemini", "agents", identity="${HOME}/a ${A}b `${name}` ${query}")
    assert main_of(sent)["body"] == "$HOME/a ${ A }b `${ name }` ${query}"


FIELDS = {"name": "wipe", "description": "Wipes."}
MAIN = "---\r\nname: wipe\r\ndescription: Wipes.\r\n---\r\nDo it.\r\n"
POLICY = "agents/openai.yaml"


@pytest.mark.parametrize("client", CLIENTS)
def test_a_skill_that_needs_no_change_keeps_its_bytes(client):
    result, _ = written_skill(client, {"SKILL.md": MAIN, POLICY: "policy: {}\n"}, FIELDS)
    assert (result.units, result.offered) == (("skills/wipe",), True)
    assert [file.content for file in result.files.values()] == [None, None]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("flag", "policy"),
    [
        ("yes", None),
        (True, "interface:\n    display_name: Wipe\npolicy:\n    products: [a]\n"),
        (True, "policy: {allow_implicit_invocation: true}"),
        (None, "policy:\r\n  allow_implicit_invocation: false # on purpose\r\n"),
    ],
)
def test_a_manual_skill_is_offered_to_no_model(client, flag, policy):
    fields = FIELDS | ({"disable-model-invocation": flag} if flag else {})
    files = {"SKILL.md": front_matter.markdown(fields, "Do it.")}
    result, texts = written_skill(client, files | ({POLICY: policy} if policy else {}), fields)
    assert not result.offered
    if client == "codex":
        policy = yaml.safe_load(texts[f"skills/wipe/{POLICY}"])["policy"]
        assert policy["allow_implicit_invocation"] is False
    elif "skills/wipe/SKILL.md" in texts:
        assert "disable-model-invocation: true" in texts["skills/wipe/SKILL.md"]
        assert client in ("claude-code", "copilot", "cursor")
    else:
        assert result.units[1] == "apistash/skills/wipe"
        assert meaning(result.units[0], texts[result.units[0]])["body"].startswith("Do it.")


def test_a_skill_starts_by_its_folder_in_claude_code_and_by_its_name_elsewhere():
    files = {"SKILL.md": "Do it.\n"}
    assert written_skill("claude-code", files, FIELDS, folder="go")[1] == {
        "skills/go/SKILL.md": "Do it.\n"
    }
    [(path, text)] = written_skill("gemini", files, FIELDS, folder="go")[1].items()
    assert (path, meaning(path, text)) == ("skills/wipe/SKILL.md", FIELDS | {"body": "Do it."})
    qualified = written_skill("claude-code", {"SKILL.md": MAIN}, FIELDS, name="web-wipe")[1]
    assert qualified == {"skills/web-wipe/SKILL.md": MAIN.replace(": wipe", ": web-wipe")}


def test_a_field_is_set_in_a_skill_however_it_was_saved():
    for saved in (MAIN.replace("\r\n", "\r"), f"\ufeff{MAIN}"):
        [text] = written_skill("gemini", {"SKILL.md": saved}, FIELDS, name="other")[1].values()
        tidy = text.removeprefix("\ufeff").replace("\r\n", "\n")
        assert meaning("SKILL.md", tidy) == FIELDS | {"name": "other", "body": "Do it."}


def test_a_skills_paths_lead_to_where_its_files_are():
    body = "./.agents/skills/wipe/a.sh ~/.claude/skills/wipe/a.sh ${CLAUDE_SKILL_DIR}/a.sh"
    files = {
        "SKILL.md": f"{MAIN}{body} .agents/skills/wipe-more/a.sh [l](../_shared/l.md)",
        "docs/more.md": "See ../../_shared/l.md.",
        "_outside/_shared/l.md": "List",
    }
    texts = written_skill("codex", files, FIELDS)[1]
    assert texts["skills/wipe/SKILL.md"].removeprefix(MAIN).split() == [
        *[".codex/skills/wipe/a.sh"] * 3,
        ".agents/skills/wipe-more/a.sh",
        "[l](_outside/_shared/l.md)",
    ]
    assert texts["skills/wipe/docs/more.md"] == "See ../_outside/_shared/l.md."


AWKWARD = st.text(st.sampled_from("-\n\r\t\"'\\: #a1,*é\x7f\x85\xa0\u2028\U0001f600"))
AWKWARD |= st.sampled_from(["no", "null", "Null", "1.5", "a #b", "a: b", '"""'])
VALUES = st.recursive(
    AWKWARD | st.booleans() | st.integers(-9, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(AWKWARD, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(AWKWARD, VALUES, min_size=1, max_size=3))
def test_any_value_stays_that_value_in_front_matter_and_toml(fields):
    block = front_matter.markdown(fields, "Body").split("---")[1]
    assert yaml.safe_load(block) == yaml_tree.parse(block).data == fields
    assert tomllib.loads(as_toml(fields)) == fields
