"""How the provider's groups become teams."""

import pytest
import yaml

from apistash.operations import ops
from tests.support.scim import DEV, GROUP, op, values
from tests.support.wire import error
from tests.support.world import CONTRACT

pytestmark = pytest.mark.thorough
ANN = "ann@acme.example"


@pytest.fixture(autouse=True)
def teams(world):
    for name in ("web", "ops"):
        world.admin("teams/put", name=name)


def test_a_key_follows_its_members_group_from_the_next_call(world, scim, key):
    scim.map(Web="web")
    world.put("frontend", "team:web", exposed=True)
    dev, group = scim.user(DEV), scim.group("Web")
    assert "web/frontend" not in world.catalog(key)
    scim.patch(group, op("add", "members", values(dev)))
    assert "web/frontend" in world.catalog(key)
    assert world.audit()[0]["details"]["joined"] == ["web"]
    scim.patch(group, op("remove", "members"))
    assert "web/frontend" not in world.catalog(key)
    assert scim.member()["teams"] == ["engineering", "legal"]


def test_a_team_is_kept_while_any_of_its_groups_gives_it(scim):
    scim.map(Web="web", Design="web")
    ann = scim.user(ANN)
    web, design, _ = (scim.group(name, ann) for name in ("Web", "Design", "Unmapped"))
    scim.patch(web, op("remove", "members", values(ann)))
    assert scim.member(ANN)["teams"] == ["web"]
    scim.send("DELETE", design, status=204)
    assert scim.member(ANN)["teams"] == []


def test_renaming_a_group_moves_its_members(scim):
    scim.map(Web="web", Ops="ops")
    group = scim.group("Web", ann := scim.user(ANN))
    scim.send("PUT", group, {"schemas": [GROUP], "displayName": "Ops"})
    assert (scim.member(ANN)["teams"], scim.members(group)) == (["ops"], {ann})
    assert scim.group("ops", status=409)["scimType"] == "uniqueness"


def test_a_group_that_is_mapped_later_fills_its_team(world, scim, cli, tmp_path):
    scim.group("Web", scim.user(ANN))
    world.admin("members/update", user=DEV, join=["web"])
    scim.map(Web="web")
    assert cli("sign-in", "sync-teams", "--json").json == {"members": 2}
    assert scim.member(ANN)["teams"] == ["web"]
    assert "web" not in scim.member()["teams"]
    assert "web" in cli("sign-in", "scim-groups").out
    file = yaml.safe_load((CONTRACT / "example-organization.yaml").read_text())
    file["teams"] += ["web", "ops"]
    file["sign_in"] = {"issuer": "https://a.example", "client_id": "x", "groups": {"Web": "ops"}}
    (tmp_path / "workspace.yaml").write_text(yaml.safe_dump(file))
    world.apply(tmp_path / "workspace.yaml")
    assert scim.member(ANN)["teams"] == ["ops", "web"]


def test_users_that_are_gone_do_not_hold_up_the_rest(world, scim):
    scim.map(Web="web")
    ann, bob, cat = (scim.user(f"{name}@acme.example") for name in ("ann", "bob", "cat"))
    group = scim.group("Web", bob)
    scim.send("DELETE", bob, status=204)
    world.admin("members/delete", user="cat@acme.example")
    scim.patch(group, op("add", "members", values(cat, bob, "nested-group", ann)))
    assert (scim.members(group), scim.member("bob@acme.example")["teams"]) == ({ann}, [])


def test_a_large_change_that_is_cut_off_is_finished_by_sending_it_again(world, scim):
    scim.map(Web="web", Ops="ops")
    group = scim.group("Web", *(scim.user(f"u{number}@acme.example") for number in range(45)))
    rename, writes = op("replace", "displayName", "Ops"), []

    def only_one_write(sent, _):
        if sent.operation == "TransactWriteItems":
            writes.append(sent)
            return error("AccessDeniedException") if len(writes) > 1 else None
        return None

    def count(team):
        return len(list(world.api().pages(ops.members.list(account="example", team=team))))

    with world.wire.hooked(only_one_write):
        scim.patch(group, rename, status=500)
    assert (count("web"), count("ops")) == (5, 40)
    scim.patch(group, rename)
    assert (count("web"), count("ops")) == (0, 45)
    assert sum(entry["details"].get("joined") == ["ops"] for entry in world.audit()) == 45


@pytest.mark.parametrize("writes_made", [1, 2, 3])
def test_making_a_group_is_finished_by_sending_it_again_wherever_it_was_cut(
    world, scim, writes_made
):
    scim.map(Web="web")
    users, writes = [scim.user(f"u{number}@acme.example") for number in range(41)], []

    def cut(sent, _):
        writes.extend([sent] * (sent.operation == "TransactWriteItems"))
        return error("AccessDeniedException") if len(writes) > writes_made else None

    with world.wire.hooked(cut):
        scim.group("Web", *users, externalId="w", status=500)
    scim.group("Web", externalId="another", status=409)
    assert scim.members(scim.group("Web", *users, externalId="w")) == set(users)
    assert scim.member("u40@acme.example")["teams"] == ["web"]
    assert [e["action"] for e in world.audit() if "group." in e["action"]] == ["group.create"]
    scim.group("Web", externalId="w", status=409)


def test_one_member_joins_or_leaves_without_a_list_of_all(world, scim):
    scim.map(Web="web")
    ann, group = scim.user(ANN), scim.group("Web")
    for verb, lists in (("add", False), ("remove", False), ("replace", True)):
        with world.wire.recording() as sent:
            scim.patch(group, op(verb, "members", values(ann)))
        assert any(each.operation == "Query" for each in sent) is lists


def test_a_bad_patch_changes_nothing(world, scim):
    add, group = op("add", "members", values(scim.user(ANN))), scim.group("Web")
    before = world.items()
    for bad in (
        op("remove", 'members[value sw "a"]'),
        op("add", "members", ["text"]),
        op("replace", "displayName", " "),
        op("replace", value={"id": "another"}),
    ):
        scim.patch(group, add, bad, status=400)
    assert world.items() == before


def test_a_lead_who_is_taken_out_of_a_group_no_longer_maintains_its_team(world, scim):
    scim.map(Web="web")
    group = scim.group("Web", ann := scim.user(ANN))
    world.admin("members/update", user=ANN, maintains=["web"])
    assert scim.member(ANN)["maintains"] == ["web"]
    for change in ("remove", "add"):
        scim.patch(group, op(change, "members", values(ann)))
    assert (scim.member(ANN)["teams"], scim.member(ANN)["maintains"]) == (["web"], [])
