"""The budget for a session's lists."""

import re
from pathlib import Path

import pytest

from tests.support.library import lend_skill
from tests.support.plugins import manifest, put_plugin
from tests.support.team import TEAM

LONG = "Words. " * 60
USUAL = {"space": "organization", "optional": False, "library": False}


@pytest.fixture
def crowded(world):
    for name, space in (("org-a", None), ("org-b", None), ("team-a", TEAM)):
        settings = USUAL | {"space": space or "organization"}
        lend_skill(world, name, f"About {name}. {LONG}", f"Steps of {name}.", **settings)
    world.put("org-hint", type="rules", instructions="Hinted text.", load_when=LONG[:400])
    world.put("org-agent", description=LONG)
    world.put("always", type="rules", instructions="Always text.")
    world.put("globbed", type="rules", instructions="Globbed text.", globs=["*.py"])


def listed(desk):
    return {path.name for path in desk.project.glob(".claude/skills/*")} - {".gitignore"}


@pytest.mark.thorough
@pytest.mark.usefixtures("crowded")
def test_past_it_what_was_asked_for_is_listed_first_and_the_rest_can_be_read(world, desk):
    whole = desk.start()
    assert listed(desk) == {"org-a", "org-b", "team-a"}
    assert "org-hint" in whole.model
    assert "There is more" not in whole.model

    world.admin("accounts/put", list_budget=1_300)
    desk.ask(use=["org-b"])
    first, second = desk.start(), desk.start()
    assert listed(desk) == {"org-b", "team-a"}
    assert "`apistash doctor` names them" in first.person
    assert not second.person
    assert second.model == desk.start().model
    assert "org-hint" not in second.model
    assert desk.holding("Always text.", desk.project / ".claude/rules")
    assert desk.holding("Globbed text.", desk.project / ".claude/rules")

    index = Path(re.search(r"grep (\S+),", second.model)[1]).read_text()
    files = dict(re.findall(r"(?m)^- (\S+): .* \((.*)\)$", index))
    assert "Steps of org-a." in Path(files["skills:org-a"]).read_text()
    assert Path(files["rules:org-hint"]).read_text() == "Hinted text."
    [report] = desk.run("doctor", "--json", code=None).json["clients"]
    assert set(report["left_out"]) == files.keys()
    agents = [id for id in files if id.startswith("agents:")]
    assert agents
    assert all("Your role" in Path(files[id]).read_text() for id in agents)

    world.admin("accounts/put", list_budget=0)
    desk.start()
    assert listed(desk) == {"org-a", "org-b", "team-a"}
    assert not list(desk.project.glob(".claude/apistash/unlisted*/*.md"))
    assert not desk.holding("Steps of org-a.", desk.project / ".claude/apistash")


@pytest.mark.usefixtures("crowded")
@pytest.mark.thorough
def test_what_the_home_folder_leaves_out_is_not_copied_into_a_project(world, desk, cli):
    world.admin("accounts/put", list_budget=900)
    cli("connect", "claude-code", "--user")
    desk.ask(use=["org-b"])
    desk.start()
    assert listed(desk) == {"org-b"}
    assert not desk.holding("Steps of org-a.")
    index = (desk.project / ".claude/apistash/unlisted.md").read_text()
    assert "Steps of org-a." in Path(re.search(r"skills:org-a: .* \((.*)\)", index)[1]).read_text()


@pytest.mark.thorough
def test_a_skill_that_only_a_person_may_start_is_never_left_out(world, desk):
    manual = {"agents/openai.yaml": b"policy:\n  allow_implicit_invocation: false\n"}
    lend_skill(world, "wipe", LONG.strip(), files=manual, **USUAL)
    lend_skill(world, "other", LONG.strip(), **USUAL)
    world.admin("accounts/put", list_budget=1)
    desk.start()
    assert listed(desk) == {"wipe"}
    assert [each.name for each in desk.project.glob(".claude/apistash/skills/*")] == ["other"]


@pytest.mark.thorough
def test_the_home_folder_leaves_room_for_what_a_project_asks_for(world, desk, cli, tmp_path):
    for number in range(8):
        lend_skill(world, f"org-{number}", LONG.strip(), **USUAL)
    lend_skill(world, "asked", LONG.strip())
    cli("connect", "claude-code", "--user")
    world.admin("accounts/put", list_budget=3_000)
    assert desk.start().person.count("are not listed") == 1

    def in_a_session():
        desk.start()
        at_home = {each.name for each in tmp_path.glob(".claude/skills/org-*")}
        assert at_home
        assert at_home.isdisjoint(listed(desk))
        return at_home | listed(desk)

    before = in_a_session()
    desk.ask(use=["marketing/asked"])
    assert in_a_session() == {*sorted(before)[:-1], "asked"}


@pytest.mark.thorough
def test_a_plugins_parts_count_and_it_is_never_left_out(world, desk):
    lend_skill(world, "org-a", LONG.strip(), **USUAL)
    part = f"---\ndescription: {LONG}\n---\nDo it.\n"
    parts = dict.fromkeys(("agents/a.md", "commands/b.md", "skills/c/SKILL.md"), part)
    put_plugin(world, files=manifest("kit") | parts)
    world.admin("accounts/put", list_budget=1_800)
    desk.start()
    assert listed(desk) == {"org-a"}
    desk.ask(use=["kit"])
    desk.start()
    assert listed(desk) == set()
    assert len(desk.holding(LONG.strip(), desk.project / ".claude/apistash/plugins")) == 3


@pytest.mark.thorough
def test_a_prompt_that_does_not_fit_is_hidden_from_the_model_and_stays_a_command(world, desk):
    lend_skill(world, "org-a", LONG.strip(), **USUAL)
    for name in ("one", "two"):
        world.put(name, type="prompts", description=LONG.strip(), template="Do it.")

    def hidden(budget):
        world.admin("accounts/put", list_budget=budget)
        desk.start()
        commands = desk.project / ".claude/commands"
        assert (len(desk.holding("Do it.", commands)), listed(desk)) == (2, {"org-a"})
        return {path.stem for path in desk.holding("disable-model-invocation: true", commands)}

    assert [hidden(budget) for budget in (1_200, 2_000)] == [{"two"}, set()]


@pytest.mark.thorough
def test_what_the_home_folder_lists_counts_in_a_project_that_wants_others(
    world, desk, cli, tmp_path
):
    for name in ("a-1", "a-2", "a-3", "z-1", "z-2", "z-3"):
        lend_skill(world, name, LONG.strip(), **USUAL)
    world.admin("accounts/put", list_budget=2_000)
    cli("connect", "claude-code", "--user")
    desk.ask(only=["z-*"])
    desk.start()
    at_home = {each.name for each in tmp_path.glob(".claude/skills/?-?")}
    assert (at_home, listed(desk)) == ({"a-1", "a-2"}, {"z-1", "z-2"})
