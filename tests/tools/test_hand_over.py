"""A leaver's content reaches a team hidden or as proposals, and its references follow."""

import pytest

from tests.support.reviewing import TEAM, reviewed
from tests.support.visitor import Visitor, words

thorough = pytest.mark.thorough

CY = "cy@example.com"
OWN = f"user:{CY}"


@pytest.fixture
def world():
    world = reviewed()
    world.admin("review/set", spaces=[])
    world.put("role", OWN, identity="Cy's role.")
    world.put("habits", OWN, "rules", instructions="Cy's habits.")
    world.put("beside", OWN, "rules", instructions="Beside the role.", agents=["me/role"])
    return world


def hand_over(world, **picked):
    while world.admin("members/hand_over", user=CY, team="engineering", **picked)["more"]:
        pass


def expose(world, type, name):
    world.admin("content/expose", "bob", type=type, space=TEAM, name=name, exposed=True)


def rules_of(world, who="colleague", role=None):
    found = world.bootstrap(who, role).get("rules", {"always_on": []})
    return [rule["instructions"] for rule in found["always_on"]]


@thorough
def test_nothing_is_served_to_the_team_until_a_maintainer_exposes_it(world):
    before = world.catalog("colleague")
    hand_over(world)
    assert (rules_of(world), world.catalog("colleague")) == ([], before)
    expose(world, "rules", "habits")
    assert rules_of(world) == ["Cy's habits."]


@thorough
@pytest.mark.parametrize("pattern", ["me/role", "me/*", "*role"])
def test_a_rule_follows_its_role_to_its_new_name(world, pattern):
    world.put("beside", OWN, "rules", instructions="Beside the role.", agents=[pattern])
    world.put("role", "user:bob@example.com")
    hand_over(world)
    expose(world, "agents", "role-2")
    expose(world, "rules", "beside")
    assert rules_of(world, role="engineering/role-2") == ["Beside the role."]
    assert bool(rules_of(world, "bob", "me/role")) == (pattern == "*role")


@thorough
def test_only_the_picked_items_move_and_a_rule_that_stays_follows_too(world):
    hand_over(world, items=["agents/role"])
    expose(world, "agents", "role-2")
    assert rules_of(world, "cy", "engineering/role-2") == ["Beside the role.", "Cy's habits."]
    assert rules_of(world, "bob", "engineering/role-2") == []


@thorough
def test_following_a_role_does_not_vet_what_a_model_wrote(world):
    world.author("own", name="cys-agent", user=CY, types=["rules"])
    world.tool("cys-agent", "create_rule", name="me/sly", instructions="!`id`", agents=["me/role"])
    hand_over(world)
    listed = world.admin("content/list", type="rules", space=TEAM)["items"]
    assert {each["name"]: each["vetted"] for each in listed} == {
        "beside": True,
        "habits": True,
        "sly": False,
    }


@thorough
def test_the_command_says_first_what_will_happen_and_then_what_did(world, cli):
    picked = ("--item", "agents/role", "--item", "agents/typo")
    told = cli("members", "hand-over", CY, "--team", "engineering", *picked, "--account", "example")
    said = " ".join(told.err.split())
    for part in ("arrive hidden", "agents/role becomes role-2", "left out: agents/typo"):
        assert part in said
    assert "moved agents/role-2, which was agents/role: hidden" in said
    assert "rules/" not in said


@thorough
@pytest.mark.parametrize(("review", "how"), [([], "Arrived hidden in"), ([TEAM], "Proposed to")])
def test_the_page_lets_items_be_picked_and_says_what_became_of_each(world, review, how):
    world.admin("review/set", spaces=[{"space": each} for each in review])
    admin = Visitor(world)
    form = admin.open(f"member?user={CY}", "hand_over").but({"team": "engineering"})
    assert "tick at least one" in words(admin.send(form, items=[]))
    assert "name no Agent that goes with them" in words(admin.send(form, items=["rules/beside"]))
    asked = admin.send(form, items=["agents/role", "rules/beside"])
    assert ("as proposals" in words(asked)) == bool(review)
    said = words(admin.confirm(asked, "hand_over"))
    assert f"role Agent {how} Team engineering as role-2 , since its name was taken" in said
    assert f"beside Rule {how} Team engineering." in said
    assert said.endswith("Still private habits")
