"""`impact` names what an operation would break, and the commands say it before they act."""

import pytest

from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.space import Space
from tests.support.every_form import REVIEWER, furnished
from tests.support.world import refused

DEV = "dev@example.com"
TICKET = {"type": "tools", "name": "ticket"}
PAST = "2001-01-01T00:00:00Z"


@pytest.fixture
def world():
    return furnished()


def impact(world, operation, /, **request):
    """The names of each kind of consequence, or its message if it has none."""
    found = {}
    answer = world.admin("impact", "administrator", operation=operation, request=request)
    for each in answer["consequences"]:
        found.setdefault(each["kind"], []).extend(each["names"] or [each["message"]])
    return found


def test_it_names_what_goes_with_a_team_or_member_and_changes_nothing(world):
    before = world.items()
    team = impact(world, "teams/delete", name="engineering", with_content=True)
    assert team["deletes"] == ["code-reviewer", "style", "a.md"]
    # `no-agents` is assigned the same Agent, and could not start as it before either.
    assert team["loses role"] == ["assigned"]
    assert team["ends access"] == [DEV, "assigned", "no-agents", "pipeline", "writer"]
    member = impact(world, "members/delete", user=DEV, with_content=True)
    assert member["erases"] == ["scratch"]
    assert member["ends access"][0] == "administrator"
    assert "locked out" in member["ends access"][-1]
    with refused("not_empty"):
        impact(world, "members/delete", user=DEV)
    assert world.items() == before


def test_only_a_change_that_takes_a_role_away_is_reported(world):
    lost = {"loses role": ["assigned"]}
    left = lost | {"ends access": ["no-agents", "writer"]}
    assert impact(world, "members/update", user=DEV, leave=["engineering"]) == left
    assert impact(world, "members/put", user=DEV, teams=["legal"]) == left
    assert impact(world, "content/expose", exposed=False, **REVIEWER) == lost
    assert impact(world, "members/update", user=DEV, leave=["legal"]) == {}
    assert impact(world, "connections/update", name="assigned", teams=["engineering"]) == {}
    assert "not bound" in str(impact(world, "connections/update", name="assigned", teams=[]))


@pytest.mark.thorough
def test_it_names_the_tools_and_policies_that_break(world):
    broken = {"breaks tool": ["organization/ticket"]}
    assert impact(world, "hosts/update", remove=["a.example"]) == broken
    assert impact(world, "secrets/set", name="token", host="b.example") == broken
    assert impact(world, "secrets/set", name="token", host="a.example") == {}
    assert impact(world, "secrets/delete", name="token").items() >= broken.items()
    named = mcp_name(Space.labelled("organization"), "ticket")
    world.connect("exact", capabilities=["tools"], tools=[named])
    assert impact(world, "content/rename", new_name="b", **TICKET)["breaks tool"][:-1] == ["exact"]
    assert impact(world, "content/delete", **TICKET)["breaks tool"] == ["exact", "writer"]


@pytest.mark.thorough
def test_a_rename_names_the_rules_that_stop_joining(world):
    world.put("strict", type="rules", instructions="Be strict.", agents=["*reviewer"])
    found = impact(world, "content/rename", new_name="critic", **REVIEWER)
    assert found["changes rules"] == ["organization/strict"]
    assert "changes rules" not in impact(world, "content/rename", new_name="reviewer", **REVIEWER)


@pytest.mark.thorough
def test_it_warns_of_a_dead_key_and_of_ending_ones_own_access(world):
    own = {"name": "administrator"}
    for change in ({"admin": False}, {"expires": PAST}):
        assert "locked out" in str(impact(world, "connections/update", **own | change))
    assert impact(world, "connections/update", name="pipeline", admin=False) == {}
    assert impact(world, "connections/rotate", name="pipeline", overlap_seconds=60) == {}
    world.admin("connections/update", name="pipeline", expires=PAST)
    dead = impact(world, "connections/rotate", name="pipeline", overlap_seconds=60)
    assert "key will not work" in str(dead)


def test_only_an_admin_may_ask(world):
    with refused("permission_denied"):
        world.admin("impact", "assigned", operation="teams/delete", request={"name": "legal"})


@pytest.mark.parametrize(
    ("command", "code", "named"),
    [
        ("teams delete marketing --with-content", 1, "launch-reviewer"),
        ("secrets delete token", 1, "organization/ticket"),
        ("agents delete engineering/code-reviewer", 1, "assigned"),
        ("agents unexpose engineering/code-reviewer", 0, "assigned"),
        ("hosts remove a.example", 0, "organization/ticket"),
        (f"members remove {DEV} --team engineering", 0, "assigned"),
    ],
)
@pytest.mark.thorough
def test_a_command_says_it_and_stops_a_script_only_if_it_destroys(world, cli, command, code, named):
    before = len(world.audit())
    assert named in cli(*command.split(), code=code).err
    assert len(world.audit()) == before + (not code)


@pytest.mark.thorough
def test_an_explanation_gives_every_cause_and_what_does_nothing(world):
    grants = [{"space": "organization", "types": ["prompts"], "actions": ["create"]}]
    policy = {"capabilities": ["tools"], "tools": ["custom_*", "lits_*"], "grants": grants}
    world.connect("a", user=DEV, **policy)
    found = world.admin("connections/explain", connection="a", type="tools")
    assert found["items"][0]["visible_as"] == world.mcp("a", "tools/list")["tools"][-1]["name"]
    assert ["lits_*" in found["warnings"][0], "create_prompt" in found["warnings"][1]] == [True] * 2
    assert len(found["warnings"]) == 2
    world.admin("connections/update", name="a", expires=PAST)
    found = world.admin("connections/explain", connection="a", name="launch-reviewer")
    assert (bool(found["blocked"]), len(found["items"][0]["reasons"])) == (True, 3)
