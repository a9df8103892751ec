"""The audit log follows a thing and a person, in new entries and in those of format 1."""

import json

import pytest

from apistash.operations import ops
from apistash.services.people import spaces
from tests.support.world import refused

DEV = "dev@example.com"
AGENT = {"type": "agents", "space": "team:legal"}


def as_first_released(world):
    """Takes out of every record so far what format 1 does not store."""
    for table, item in world.items():
        if "data" in item:
            data = json.loads(item["data"]["S"])
            for name in ("subject", "space_id", "person", "erased", "based_on", "by"):
                data.pop(name, None)
            world.stack.database.load(table, item | {"data": {"S": json.dumps(data)}})


def found(world, limit=500, **filters):
    entries = world.api().pages(ops.audit.list(account="example", limit=limit, **filters))
    return [f"{entry['action']} {entry['target'].rpartition('/')[2]}" for entry in entries]


@pytest.fixture(params=["new", "old"])
def age(request):
    return as_first_released if request.param == "old" else lambda _: None


@pytest.mark.thorough
def test_an_item_is_followed_through_renames_and_past_its_namesakes(world, age):
    world.put("a", **AGENT)
    world.admin("content/delete", name="a", **AGENT)
    world.put("a", **AGENT)
    world.admin("content/rename", name="a", new_name="reviewer", **AGENT)
    for name in ("a", "reviewer-lite"):
        world.put(name, **AGENT)
    world.put("reviewer", "team:legal", "prompts", template="t")
    world.put("reviewer", identity="Second.", **AGENT)
    age(world)
    world.admin("content/rename", name="reviewer", new_name="critic", **AGENT)
    trail = ["rename critic", "update reviewer", "rename reviewer", "create a"]
    for limit in (500, 1):
        assert found(world, limit, about=AGENT | {"name": "critic"}) == [
            f"agent.{e}" for e in trail
        ]
    assert found(world, about=AGENT | {"name": "a"}) == ["agent.create a"]


@pytest.mark.thorough
def test_an_item_deleted_with_its_team_is_named_and_found(world, age):
    world.put("a", **AGENT)
    id = world.admin("content/get", name="a", **AGENT)["item"]["id"]
    age(world)
    world.admin("teams/delete", name="legal", with_content=True)
    assert world.audit()[0]["erased"] == ["agents/a"]
    for by_id in ({}, {"id": id}):
        about = AGENT | {"name": "a"} | by_id
        assert found(world, about=about) == ["team.delete legal", "agent.create a"]
    assert found(world, about=AGENT | {"name": "never"}) == []
    assert found(world, target="agents/a") == ["team.delete legal"]


@pytest.mark.thorough
def test_names_that_overflow_one_entry_go_in_more(world):
    names = [f"{n:03}{'x' * 500}" for n in range(spaces.ERASED_BYTES // 500)]
    for name in names:
        world.put(name, "team:legal", "resources", content="")
    world.admin("teams/delete", name="legal", with_content=True)
    entries = world.admin("audit/list", action="team.delete")["items"]
    assert len(entries) == 2
    assert sorted(n for e in entries for n in e["erased"]) == [f"resources/{n}" for n in names]


@pytest.mark.thorough
def test_a_member_is_found_by_address_whatever_key_they_used(world, age):
    world.admin("teams/put", "administrator", name="a")
    age(world)
    world.tool(world.author("own"), "create_agent", name="me/b", identity="B.")
    world.admin("connections/revoke", name="writer")
    assert found(world, user=DEV) == found(world, actor=DEV) == ["agent.create b", "team.create a"]
    world.admin("members/delete", user=DEV, with_content=True)
    world.admin("members/put", user=DEV)
    assert (found(world, user=DEV), found(world, actor=DEV)[0]) == ([], "agent.create b")


@pytest.mark.thorough
def test_a_diff_starts_from_the_version_that_was_replaced(world, age):
    for identity in ("One.", "Two."):
        world.put("a", identity=identity)
    world.admin("content/activate", type="agents", name="a", version=1)
    world.put("a", identity="Three.")
    age(world)
    assert world.admin("content/diff", type="agents", name="a")["old"] == 1


@pytest.mark.thorough
def test_a_members_entry_says_what_changed_and_the_command_follows_it(world, cli):
    world.admin("members/update", user=DEV, join=["marketing"], leave=["legal"])
    newest, first = cli("audit", "--item", DEV, "--type", "members", "--json").json
    assert (newest["details"]["joined"], newest["details"]["left"]) == (["marketing"], ["legal"])
    assert first["action"] == "member.create"
    assert len(cli("audit", "--item", "engineering/code-reviewer", "--json").json) == 1
    with refused("invalid_params"):
        world.admin("members/put", user="eve@acme.example,")
