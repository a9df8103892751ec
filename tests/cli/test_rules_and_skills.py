"""`apistash rules`, `apistash skills`, `approve`, and `lint` of both types."""

import pytest

from tests.support.files import skill, write

TOKEN = "token:" + "q7Zr" * 9  # which only may be one, so it can be stored


def test_a_skill_is_shown_compared_by_file_and_rolled_back(cli, tmp_path):
    cli("push", write(tmp_path, skill("pdf", {"a.md": "one\n", "gone.md": "x", "run": "#!a"})))
    write(tmp_path, skill("pdf", {"a.md": "two\n", "b.png": b"\xff"}))
    (tmp_path / "skills/pdf/gone.md").unlink()
    (tmp_path / "skills/pdf/run").chmod(0o644)
    cli("push", tmp_path)
    found = cli("skills", "diff", "pdf", "--json").json["differences"]
    assert sorted((each["component"], each["field"], each["change"]) for each in found) == [
        ("a.md", "content", "changed"),
        ("b.png", "content", "added"),
        ("gone.md", "content", "removed"),
        ("run", "executable", "changed"),
    ]
    assert "file a.md: content changed\n-one\n+two" in cli("skills", "diff", "pdf").out
    cli("skills", "rollback", "pdf")
    assert "run  (3 bytes, executable)" in cli("skills", "show", "pdf").out
    assert cli("skills", "cat", "pdf", "a.md").out == "one\n"
    assert "+one" in cli("skills", "diff", "pdf").out


@pytest.mark.thorough
def test_a_version_that_waits_is_listed_rejected_or_approved_and_never_rolled_back_to(world, cli):
    def served():
        return world.bootstrap("assigned")["rules"]["always_on"][0]["instructions"]

    def propose(text):
        world.tool(
            writer, "update_rule", name="engineering/r", instructions=text, expected_version=1
        )

    world.put("r", "team:engineering", "rules", instructions="One.")
    writer = world.author("team:engineering", types=["rules"])
    assert cli("rules", "list", "--unapproved", "--json").json == []
    propose("Two.")
    assert "1 (2 waits)" in cli("rules", "list", "--unapproved").out
    cli("rules", "reject", "engineering/r")
    propose("Three.")
    cli("rules", "approve", "engineering/r", "--digest", "other", code=1)
    assert served() == "One."
    cli("rules", "approve", "engineering/r")
    assert served() == "Three."
    assert "2\tnot approved" in cli("rules", "history", "engineering/r").out
    cli("rules", "rollback", "engineering/r")
    assert served() == "One."


def test_approve_first_names_what_a_version_can_run(world, cli):
    world.tool(world.author("own"), "create_prompt", name="me/p", template="Use !`date`.")
    name = "user:dev@example.com/p"
    assert "the command !`date`" in cli("prompts", "approve", name, code=1).err
    assert len(cli("prompts", "list", "--unapproved", "--json").json) == 1
    cli("prompts", "approve", name, "--yes")
    assert cli("prompts", "list", "--unapproved", "--json").json == []


@pytest.mark.thorough
def test_lint_reads_rules_and_a_skills_files_on_disk_and_on_the_server(cli, tmp_path):
    main = "---\nname: pdf_\ndescription: d\n---\n[a](run.sh) [b](gone.md) `[c](code.md)`"
    files = skill("pdf", {"SKILL.md": main, "run.sh": f"#!\nx={TOKEN}", "a.png": b"\xff\x01"})
    files |= {
        "rules/vague.md": "---\nload_when: When needed\n---\nHi\u200b",
        "rules/long.md": "a " * 3000,
    }
    cli("push", write(tmp_path, files))
    for paths in ([tmp_path], []):
        found = cli("lint", *paths, "--json", code=1).json["findings"]
        assert sorted((each["rule"], each["place"]) for each in found) == [
            ("heavy-always-on", "instructions"),
            ("hidden-unicode", "instructions, line 1"),
            ("missing-file", "SKILL.md"),
            ("secret", "run.sh, line 2"),
            ("skill-format", "SKILL.md"),
            ("vague-load-when", "load_when"),
        ]
