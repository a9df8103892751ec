"""A workspace's Rules, Skills and account settings, and its entries that point at files."""

import pytest

from tests.support.files import skill, write
from tests.support.skills import read

AGENT = "You help.\n\n## Tone\n\nBe kind.\n\n## Length\n\nBe brief."


@pytest.fixture
def apply(cli, tmp_path):
    def apply(text, *options, **more):
        write(tmp_path, {"w.yaml": f"account: example\n{text}"})
        return cli("apply", tmp_path / "w.yaml", *options, **more)

    return apply


@pytest.mark.thorough
def test_rules_skills_and_prompts_are_applied_changed_by_file_and_pruned(world, apply, tmp_path):
    files = skill("pdf", {"a.md": "A", "b.md": "B"}) | {"any/fix.md": "Fix it."}
    write(tmp_path, files | {"web/.cursor/rules/react.mdc": "---\nglobs: *.tsx\n---\nUse hooks."})
    text = """
rules: [{name: security, instructions: Log no card.}, {file: web/.cursor/rules/react.mdc}]
skills: [{folder: skills/pdf, space: "team:engineering"}]
prompts: [{file: any/fix.md}]"""
    assert len(apply(text, "--json").json["changes"]) == 4
    rules = world.bootstrap("assigned")["rules"]
    assert rules["always_on"][0]["instructions"] == "Log no card."
    assert rules["available"][0]["globs"] == ["web/**/*.tsx"]
    apply(text, "--dry-run", "--exit-code")
    write(tmp_path, skill("pdf", {"a.md": "New"}))
    (tmp_path / "skills/pdf/b.md").unlink()
    assert "team:engineering/pdf (a.md, -b.md removed)" in apply(text).out
    assert read(world, "assigned", "skill://~engineering/pdf/a.md") == b"New"
    gone = {each["kind"] for each in apply("", "--prune", "--dry-run", "--json").json["changes"]}
    assert {"rule", "skill", "prompt"} <= gone


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("skills: [{name: pdf}]", "skills[0].folder: is required"),
        ("skills: [{folder: skills}]", "holds a SKILL.md"),
        ("skills: [{folder: skills/pdf, name: other}]", "not name"),
        ("skills: [{folder: skills/pdf}]\nplan: {skills: 0}", "capacity is 0"),
        ("rules: [{file: none.mdc}]", "w.yaml:2:10: rules[0].file"),
        ("rules: [{name: a, instructions: b}]\nplan: {always_on_bytes: 9}", "in organization"),
        ("offline_hours: -1", "offline_hours"),
    ],
)
@pytest.mark.thorough
def test_a_bad_entry_is_named_before_anything_is_written(world, apply, tmp_path, text, told):
    write(tmp_path, skill("pdf"))
    before = world.items()
    assert told in apply(f"{text}\nteams: [new]", code=1).err
    assert world.items() == before


@pytest.mark.thorough
def test_offline_hours_and_later_limits_are_set_and_stay_when_left_out(world, apply):
    apply("plan: {rules: 7}\noffline_hours: 0")
    apply("plan: {}", "--dry-run", "--exit-code")
    admin = {"APISTASH_KEY": world.key("administrator")}
    [change] = apply("plan: {rules: 7}\noffline_hours: 8", "--json", **admin).json["changes"]
    assert change["fields"] == ["offline_hours"]
    assert "only the operator" in apply("plan: {rules: 8}", code=1, **admin).err
    account = world.admin("accounts/get")
    assert (account["limits"]["rules"], account["offline_hours"]) == (7, 8)


@pytest.mark.thorough
def test_a_file_that_was_applied_makes_a_version_of_that_agent(cli, apply, tmp_path):
    write(tmp_path, {"a.md": AGENT})
    apply('agents: [{file: a.md, space: "team:legal"}]')
    [entry] = cli("push", write(tmp_path, {"a.md": "New."}) / "a.md", "--json").json["imported"]
    assert (entry["space"], entry["name"], entry["version"]) == ("team:legal", "a", 2)


@pytest.mark.thorough
def test_components_beside_a_file_are_shown_to_remove_the_files_own(apply, tmp_path):
    write(tmp_path, {"a.md": AGENT})
    text = "agents: [{file: a.md, components: [{key: one, instructions: x}]}]"
    assert "Removed: -tone, -length" in apply(text, "--dry-run").err
    apply("agents: [{file: a.md}]")
    assert "(one, -tone removed, -length removed)" in apply(text, "--dry-run").out
    assert apply(text, "--json").json["changes"][0]["removed"] == ["tone", "length"]
