"""What `explain` tells an admin: each reason when it holds, and no other."""

import pytest

DEV = "dev@example.com"
GOVERNED = {"capabilities": ["agents", "tools"]}


def grant(space, action="create"):
    return {"grants": [{"space": space, "types": ["agents"], "actions": [action]}]}


def explain(world, settings, **request):
    return world.admin("connections/explain", connection=world.connect("c", **settings), **request)


def assert_says(said, expected):
    assert len(said) == len(expected), said
    assert all(part in sentence for part, sentence in zip(expected, said, strict=True)), said


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("settings", "warnings"),
    [
        ({"user": DEV, "follow_teams": True, "member_rights": True}, []),
        ({"user": DEV, "teams": ["legal", "marketing"]}, ["marketing is not bound"]),
        ({"follow_teams": True}, ["need a member"]),
        ({"member_rights": True}, ["need a member"]),
        ({"tools": ["no_such"]}, ["need both"]),
        (GOVERNED | grant("organization"), ["need both"]),
        (GOVERNED | {"tools": ["*"]} | grant("own"), ["has no member"]),
        (GOVERNED | {"tools": ["*"], "user": DEV} | grant("own"), []),
        (GOVERNED | {"tools": ["*"]} | grant("team:legal"), ["that team is not bound"]),
        (GOVERNED | {"tools": ["*"], "teams": ["legal"]} | grant("team:legal"), []),
        (GOVERNED | {"tools": ["list_*", "no_such"]}, ["no_such admits no tool"]),
        (GOVERNED | {"tools": ["rename_*"]} | grant("organization"), ["not admit create_agent"]),
        (GOVERNED | {"tools": ["rename_*"]} | grant("organization", "update"), []),
    ],
)
def test_a_setting_that_does_nothing_is_named(world, settings, warnings):
    assert_says(explain(world, settings, with_items=False)["warnings"], warnings)


@pytest.mark.parametrize(
    ("settings", "name", "reasons"),
    [
        ({}, "scratch", ["private space of dev@example.com"]),
        ({"user": DEV, "teams": ["marketing"]}, "launch-reviewer", ["lists the team marketing"]),
        ({"user": DEV}, "launch-reviewer", ["not bound to the team", "is not in that team"]),
        ({"user": DEV}, "engineering/code-reviewer", ["not bound to the team"]),
        (GOVERNED | {"tools": ["*"]}, "lookup", []),
        (GOVERNED, "lookup", ["does not admit custom_"]),
        ({"tools": ["*"]}, "lookup", ["lacks the 'tools' capability"]),
    ],
)
def test_each_cause_of_a_hidden_item_is_named(world, settings, name, reasons):
    world.put("lookup", type="tools", url="https://localhost/")
    type = "tools" if name == "lookup" else "agents"
    [verdict] = explain(world, settings, type=type, name=name)["items"]
    assert_says(verdict["reasons"], reasons)


def test_a_blocked_connection_says_why(world):
    assert explain(world, {"user": DEV})["blocked"] is None
    world.admin("connections/update", name="c", expires="2001-01-01T00:00:00Z")
    assert "expired at 2001" in world.admin("connections/explain", connection="c")["blocked"]
    world.admin("members/delete", user=DEV, with_content=True)
    assert "has left" in world.admin("connections/explain", connection="c")["blocked"]
