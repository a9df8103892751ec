"""A plan-only Connection reads the active versions of its spaces, and can do nothing else."""

import pytest

from apistash.services.api.table import OPERATIONS
from tests.support.world import refused

TEAM = "team:engineering"
ITEM = {"type": "agents", "space": TEAM, "name": "role"}


@pytest.fixture
def planner(world):
    for text in ("Old.", "New."):
        world.put("role", TEAM, identity=text)
    world.put("role", identity="Everybody's.")
    world.put("role", "team:marketing", identity="Theirs.")
    world.connect("ci", plans=[TEAM])
    return world


def test_it_reads_its_spaces_active_versions_and_nothing_else(planner):
    listed = planner.admin("content/list", "ci", type="agents")["items"]
    assert {each["space"] for each in listed} == {TEAM}
    assert planner.admin("content/get", "ci", **ITEM)["definition"]["identity"] == "New."
    assert planner.admin("content/drift", "ci", **ITEM)["edits"][0]["version"] == 2
    for other in ({"space": "organization"}, {"space": "team:marketing"}, {"version": 1}):
        planner.admin("content/get", **ITEM | other)
        with refused("not_found"):
            planner.admin("content/get", "ci", **ITEM | other)
    with refused("permission_denied"):
        planner.admin("content/drift", "ci", **ITEM | {"space": "organization"})
    with refused("permission_denied"):
        planner.admin("content/put", "ci", definition={"identity": "x"}, **ITEM)
    with refused("permission_denied"):
        planner.admin("content/list", "ci", type="agents", account="solo")
    with refused("capability_denied"):
        planner.bootstrap("ci", "role")
    assert planner.post("/v1/sync", "assigned", {}).json()["items"]
    assert not planner.post("/v1/sync", "ci", {}).json().get("items")


def test_the_operations_that_it_holds_are_these():
    held = {name for name, op in OPERATIONS.items() if op.permission in ("read content", "plan")}
    assert held == {f"content/{verb}" for verb in ("list", "get", "drift", "runnable")} | {
        "skills/read"
    }


@pytest.mark.thorough
def test_it_can_be_given_nothing_more(planner):
    for more in ({"admin": True}, {"capabilities": ["agents"]}, {"member_rights": True}):
        with refused("invalid_params"):
            planner.admin("connections/update", name="ci", **more)
        with refused("invalid_params"):
            planner.connect("other", plans=[TEAM], **more)
    planner.admin("connections/update", name="ci", plans=["organization"])
    assert planner.admin("whoami", "ci", account=None)["plans"] == ["organization"]


@pytest.mark.thorough
def test_a_later_team_of_the_same_name_is_not_its_own(planner):
    planner.admin("teams/delete", name="engineering", with_content=True)
    planner.admin("teams/put", name="engineering")
    planner.put("role", TEAM, identity="Later.")
    assert planner.admin("content/list", "ci", type="agents")["items"] == []
    assert "plans" not in planner.admin("connections/get", name="ci")
