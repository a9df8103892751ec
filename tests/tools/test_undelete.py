"""A deleted item is kept for 30 days, and comes back whole."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.support import reviewing
from tests.support.reviewing import PLACE, TEAM
from tests.support.skills import put_skill
from tests.support.wire import error
from tests.support.world import refused

REVIEWER = {"type": "agents", "space": TEAM, "name": "code-reviewer"}
DEV = "user:dev@example.com"
FIELDS = {
    "agents": "identity",
    "rules": "instructions",
    "prompts": "template",
    "resources": "content",
    "tools": "description",
}


def save(world, type, text, space=TEAM):
    if type == "skills":
        return put_skill(world, "a", {"notes.txt": text.encode()}, space=space)
    more = {"url": "https://localhost/"} if type == "tools" else {}
    return world.put("a", space, type, **{FIELDS[type]: text}, **more)


def whole(world, **where):
    history = world.admin("content/history", **where)["items"]
    found = [world.admin("content/get", version=v["version"], **where) for v in history]
    if where["type"] == "skills":
        place = {"space": where["space"], "name": where["name"], "paths": ["notes.txt"]}
        found += [world.admin("skills/read", version=v["version"], **place) for v in history]
    return history, found


def deleted(world, by=None, **filters):
    return [each["name"] for each in world.admin("content/deleted", by, **filters)["items"]]


def texts(world):
    return sum(table == "apistash-versions" for table, _ in world.items())


def in_days(days):
    return time_machine.travel(datetime.now(UTC) + timedelta(days=days))


def scheduled_sweep(world):
    assert world.stack.invoke("ManageFunction", {"sweep": True}) == {"swept": True}


@pytest.mark.parametrize(
    "type", ["skills", *(pytest.param(each, marks=pytest.mark.thorough) for each in FIELDS)]
)
def test_it_frees_its_place_at_once_and_comes_back_with_its_history(world, type):
    where, free = {"type": type, "space": TEAM, "name": "a"}, world.admin("accounts/get")["usage"]
    save(world, type, "One.")
    save(world, type, "Two.")
    before, used = whole(world, **where), world.admin("accounts/get")["usage"]
    world.admin("content/delete", **where)
    scheduled_sweep(world)
    assert (world.admin("accounts/get")["usage"], deleted(world, type=type)) == (free, ["a"])
    with refused("not_found"):
        world.admin("content/get", **where)
    world.admin("content/undelete", **where)
    assert (whole(world, **where), world.admin("accounts/get")["usage"]) == (before, used)
    assert deleted(world) == []


def test_an_agent_that_a_model_deleted_is_its_assignees_role_again(world):
    role = world.bootstrap("assigned")["agent"]
    world.tool(world.author(TEAM), "delete_agent", name="engineering/code-reviewer")
    assert world.bootstrap("assigned")["agent"]["status"] == "assignment_unavailable"
    assert "engineering/code-reviewer" not in world.catalog("assigned")
    world.admin("content/undelete", **REVIEWER)
    assert world.bootstrap("assigned")["agent"] == role
    assert "engineering/code-reviewer" in world.catalog("assigned")
    actions = [e["action"] for e in world.admin("audit/list", about=REVIEWER)["items"]]
    assert actions == ["agent.undelete", "agent.delete", "agent.create"]


def test_a_taken_name_and_a_full_plan_refuse_it_and_lose_nothing(world):
    first = world.admin("content/get", **REVIEWER)
    world.admin("content/delete", **REVIEWER)
    world.put("code-reviewer", TEAM, identity="Second.")
    with refused("already_exists") as refusal:
        world.admin("content/undelete", **REVIEWER)
    assert "Rename or delete" in refusal["message"]
    world.admin("content/delete", **REVIEWER)
    world.admin("accounts/put", plan={"agents": 0})
    with refused("capacity_exceeded"):
        world.admin("content/undelete", **REVIEWER)
    world.admin("accounts/put", plan={"agents": 100})
    world.admin("content/undelete", **REVIEWER)  # the one that was deleted last
    assert world.admin("content/get", **REVIEWER)["definition"]["identity"] == "Second."
    world.admin("content/rename", new_name="second", **REVIEWER)
    by_id = REVIEWER | {"id": first["item"]["id"]}
    assert [world.admin("content/undelete", **by_id)["changed"] for _ in "12"] == [True, False]
    assert world.admin("content/get", **REVIEWER) == first


def test_after_30_days_it_is_gone_and_the_sweep_erases_it(world):
    before = world.items()
    save(world, "skills", "One.")
    where = {"type": "skills", "space": TEAM, "name": "a"}
    world.admin("content/delete", **where)
    kept = texts(world)
    with in_days(29.9):
        scheduled_sweep(world)
        assert (deleted(world), texts(world)) == (["a"], kept)
    with in_days(30.1):
        assert deleted(world) == []
        with refused("not_found"):
            world.admin("content/undelete", **where)
        scheduled_sweep(world)
    assert texts(world) == sum(table == "apistash-versions" for table, _ in before) < kept
    assert not [item for _, item in world.items() if "#deleted" in str(item["pk"])]


def test_an_idle_sweep_does_not_read_what_is_not_due(world):
    def bytes_read():
        with world.wire.recording() as sent:
            scheduled_sweep(world)
        return sum(each.reply.count(b"deleted_by") for each in sent)

    for name in "abc":
        world.put(name)
        world.admin("content/delete", type="agents", name=name)
    assert bytes_read() == 0
    with in_days(31):
        assert bytes_read() == 3


ERASING = {
    "delete --purge": lambda w: w.admin("content/purge", type="agents", space=DEV, name="a"),
    "removing its member": lambda w: w.admin("members/delete", user="dev@example.com"),
    "deleting its account": lambda w: w.admin("accounts/delete"),
}


@pytest.mark.thorough
@pytest.mark.parametrize("how", ERASING)
def test_a_deleted_item_is_erased_at_once_by(world, how):
    def remains():
        stored = (item for table, item in world.items() if table != "apistash-audit")
        return [item for item in stored if id in str(item) or "expiring" in str(item["pk"])]

    world.admin("content/delete", type="agents", space=DEV, name="scratch", purge=True)
    id = save(world, "agents", "Private.", DEV)["item"]["id"]
    world.admin("content/delete", type="agents", space=DEV, name="a")
    assert remains()
    assert ERASING[how](world)["swept"]
    assert remains() == []


def test_purging_a_live_item_keeps_nothing(world):
    before = texts(world)
    save(world, "skills", "One.")
    assert texts(world) > before
    world.admin("content/delete", type="skills", space=TEAM, name="a", purge=True)
    assert (texts(world), deleted(world)) == (before, [])


@pytest.mark.thorough
def test_a_deleted_teams_items_come_back_into_a_new_team_and_only_by_an_admin(world):
    before = whole(world, **REVIEWER)
    failing = error("ValidationException")
    with world.wire.hooked(lambda s, _: failing if "#deleted" in str(s.request) else None):
        assert not world.admin("teams/delete", name="engineering", with_content=True)["swept"]
    scheduled_sweep(world)
    assert deleted(world) == ["code-reviewer"]
    with refused("not_found") as refusal:
        world.admin("content/undelete", **REVIEWER)
    assert "Create the team engineering" in refusal["message"]
    world.admin("teams/put", name="engineering")
    world.admin("members/put", user="new@a.example", teams=[TEAM[5:]], maintains=[TEAM[5:]])
    world.connect("new", user="new@a.example", follow_teams=True, member_rights=True)
    assert deleted(world, "new") == []
    with refused("not_found"):
        world.admin("content/undelete", "new", **REVIEWER)
    world.admin("content/undelete", **REVIEWER)
    assert whole(world, **REVIEWER) == before
    assert "engineering/code-reviewer" in world.catalog("new")


def test_a_member_sees_and_brings_back_only_what_they_manage():
    team = reviewing.reviewed()
    team.admin("review/set", spaces=[])
    id = save(team, "tools", "Uses secrets.")["item"]["id"]
    tool = {"type": "tools", "space": TEAM, "name": "a"}
    for where in (tool, {"type": "agents", "space": DEV, "name": "scratch"}):
        team.admin("content/delete", **where)
    assert [deleted(team, who) for who in (None, "ann", "cy")] == [["scratch", "a"], ["a"], []]
    listed = team.admin("content/deleted", "ann", limit=1)
    assert id not in json.dumps(listed)
    for operation in ("content/undelete", "content/purge"):
        with refused("permission_denied"):
            team.admin(operation, "cy", **tool)
    back = team.admin("content/undelete", "ann", id=listed["items"][0]["id"], **tool)["item"]
    assert not back["exposed"]  # only an admin exposes a Custom Tool


@pytest.mark.thorough
def test_of_an_undelete_and_the_sweep_that_erases_it_exactly_one_wins(world):
    before = whole(world, **REVIEWER)
    world.admin("content/delete", **REVIEWER)

    def sweep_later():
        with in_days(31):
            scheduled_sweep(world)

    start = world.items()
    with world.wire.before("TransactWriteItems", sweep_later), refused("not_found"):
        world.admin("content/undelete", **REVIEWER)
    world.rewind(start)
    now = datetime.now(UTC)

    def undelete():
        with time_machine.travel(now):
            world.admin("content/undelete", **REVIEWER)

    with world.wire.before("TransactWriteItems", undelete):
        sweep_later()
    assert whole(world, **REVIEWER) == before


def test_a_deletion_names_its_proposals_and_trials_and_they_show_as_closed():
    team = reviewing.reviewed()
    id = reviewing.propose(team, "cy")
    team.admin("proposals/try", "cy", proposal=id)
    request = PLACE | {"bypass": "Obsolete."}
    impact = team.admin("impact", operation="content/delete", request=request)
    [names] = [c["names"] for c in impact["consequences"] if c["kind"] == "closes proposals"]
    assert names == [f"{id} by cy@example.com (on trial)"]
    team.admin("content/delete", **request)
    assert team.admin("proposals/get", "cy", proposal=id)["proposal"]["state"] == "closed"
    assert [each["id"] for each in team.admin("proposals/list", "cy", closed=True)["items"]] == [id]
    team.admin("content/undelete", "ann", **PLACE)
    assert (reviewing.identity(team, "cy"), team.admin("proposals/list")["items"]) == ("Old.", [])


@pytest.mark.thorough
def test_deleting_a_team_names_its_proposals_and_promises_no_draft_back():
    team = reviewing.reviewed()
    change = reviewing.propose(team, "cy")
    draft = team.put("draft", TEAM, identity="New.")["proposal"]
    request = {"name": "engineering", "with_content": True}
    told = team.admin("impact", operation="teams/delete", request=request)["consequences"]
    named = {
        kind: " ".join(name for each in told if each["kind"] == kind for name in each["names"])
        for kind in ("deletes", "erases")
    }
    assert (change in named["erases"], draft in named["erases"]) == (True, True)
    team.admin("teams/delete", **request)
    kept = [each["name"] for each in team.admin("content/deleted")["items"]]
    assert sorted(named["deletes"].split()) == sorted(kept)
