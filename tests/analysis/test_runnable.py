"""What can run on a laptop."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apistash.analysis.runnable import disarmed, disarmed_text, runnable


@pytest.mark.parametrize(
    "text",
    [
        "Status: !`touch x`",
        "```!\ntouch x\n```",
        "Run !{touch x}",
        "!$ARGUMENTS`touch x`",
        "``{{a}}`!\ntouch x\n```",
        "See @~/notes.md",
        "See **@Makefile**",
        "See x@{notes.md}",
    ],
)
def test_a_command_or_an_import_is_named_and_taken_out(text):
    assert len(runnable({"template": text})) == 1
    safe = disarmed({"template": text})["template"]
    assert "touch" not in safe
    assert "@" not in safe


def test_ordinary_prose_is_left_as_it_is():
    text = "Hello! Mail ann@example.com, use `@scope/name`, and negate with `!` or `x != y`."
    assert (runnable({"identity": text}), disarmed_text(text)) == ([], text)


def test_only_harmless_settings_and_documents_are_kept():
    settings = {"tools": "Read", "sandbox_mode": "read-only", "hooks": {}, "allowed-tools": "Bash"}
    paths = ["SKILL.md", "a/notes.md", "run.py", "b/SKILL.md", ".mcp.json", ".claude/rules/a.md"]
    files = [{"path": path} for path in paths] + [{"path": "x.txt", "executable": True}]
    skill = {"front_matter": settings, "files": files}
    assert disarmed(skill) == {
        "front_matter": {"tools": "Read", "sandbox_mode": "read-only"},
        "files": [{"path": "a/notes.md"}],
    }
    found = runnable(skill, "---\nname: a\n---\n!`date`")
    assert {"the setting hooks", "the file run.py", "the command !`date`"} < set(found)
    assert len(found) == 8


def test_a_setting_that_only_restricts_is_not_withheld():
    narrow = {"web_search": "disabled", "permission": {"bash": {"*": "deny"}}, "agents": []}
    assert disarmed({"front_matter": narrow})["front_matter"] == narrow
    wide = {"web_search": "live", "permission": {"bash": "ask"}, "initialPrompt": "/x", "novel": 1}
    assert disarmed({"front_matter": wide})["front_matter"] == {}


@given(st.lists(st.sampled_from([*"!`@{} \nx/", "```", "$1", "{{a}}"]), max_size=12).map("".join))
def test_nothing_runs_after_disarming_even_with_empty_arguments(text):
    filled = disarmed_text(text).replace("$1", "").replace("{{a}}", "")
    assert not re.search(r"(^|\s)!`[^`]+`|```!(?s:.*)```|!\{.*\}|@\{.+\}|(^|\s)@[x/]", filled)
