"""Under review, a deletion is proposed like any other change."""

import pytest

from tests.support.reviewing import PLACE, ROLE, identity, propose, reviewed
from tests.support.world import refused


@pytest.fixture
def team():
    return reviewed()


def delete(team, by="ann", **more):
    return team.admin("content/delete", by, **PLACE, **more)


def state(team, id):
    return team.admin("proposals/get", proposal=id)["proposal"]["state"]


def publish(team, id):
    team.admin("proposals/approve", "bob", proposal=id)
    return team.admin("proposals/publish", "bob", proposal=id)["proposal"]


DOORS = {
    "a maintainer": delete,
    "a maintainer's apply": lambda team: delete(team, managed=True),
    "an admin": lambda team: delete(team, "administrator"),
    "an agent": lambda team: team.tool("cy", "delete_agent", name=ROLE),
}


@pytest.mark.thorough
@pytest.mark.parametrize("door", DOORS)
def test_nothing_is_deleted_until_a_second_person_has_approved(team, door):
    id = DOORS[door](team)["proposal"]
    assert (DOORS[door](team)["proposal"], identity(team)) == (id, "Old.")
    [listed] = team.admin("proposals/list")["items"]
    assert (listed["id"], listed["deletes"]) == (id, True)
    with refused("permission_denied"):
        team.admin("proposals/publish", "ann", proposal=id)
    assert publish(team, id)["state"] == "published"
    assert not team.admin("proposals/publish", "bob", proposal=id)["changed"]
    assert ROLE not in team.catalog("colleague")
    entry = team.audit()[0]
    assert (entry["action"], entry["details"]["approved_by"]) == (
        "agent.delete",
        ["bob@example.com"],
    )
    team.admin("content/undelete", "ann", **PLACE)
    assert identity(team) == "Old."


@pytest.mark.parametrize(
    ("how", "why"), [({"bypass": "Leak."}, "Leak."), ({"managed": True}, "apply")]
)
def test_an_admins_reason_or_apply_needs_no_review_and_is_marked(team, how, why):
    assert delete(team, "administrator", **how)["proposal"] is None
    assert team.audit()[0]["details"]["bypassed_review"] == why


@pytest.mark.thorough
def test_a_maintainer_has_no_way_round(team):
    with refused("permission_denied"):
        delete(team, bypass="Quick.")
    id = delete(team)["proposal"]
    team.admin("proposals/approve", "bob", proposal=id)
    purging = delete(team, purge=True)["proposal"]  # what was approved could be undone
    with refused("permission_denied"):
        team.admin("proposals/publish", "ann", proposal=purging)
    publish(team, delete(team)["proposal"])
    with refused("permission_denied"):
        team.admin("content/purge", "ann", **PLACE)
    team.admin("content/undelete", "ann", **PLACE)
    publish(team, delete(team, purge=True)["proposal"])
    assert team.admin("content/deleted")["items"] == []


def test_what_an_admin_has_hidden_since_is_not_a_members_to_delete(team):
    id = delete(team)["proposal"]
    team.admin("content/expose", exposed=False, **PLACE)
    with refused("permission_denied"):
        publish(team, id)
    assert team.admin("proposals/publish", proposal=id)["proposal"]["state"] == "published"


def test_a_version_that_goes_live_meanwhile_voids_the_approval(team):
    id = delete(team)["proposal"]
    team.admin("proposals/approve", "bob", proposal=id)
    publish(team, propose(team, "cy"))
    again = team.admin("proposals/publish", "ann", proposal=id)["proposal"]
    assert (again["state"], again["deletes"], identity(team)) == ("open", True, "New.")
    assert publish(team, again["id"])["state"] == "published"


def test_it_revises_ones_own_proposal_and_closes_the_others(team):
    own, other = propose(team), propose(team, "cy")
    team.admin("proposals/try", "ann", proposal=own)
    id = delete(team)["proposal"]
    assert (id, identity(team, "ann")) == (own.replace("-1", "-2"), "Old.")
    saved = team.admin("proposals/get", proposal=propose(team))["proposal"]
    assert (saved["id"], saved["deletes"]) == (own.replace("-1", "-3"), False)
    id = delete(team)["proposal"]
    impact = team.admin("impact", "bob", operation="proposals/publish", request={"proposal": id})
    assert [c["names"] for c in impact["consequences"] if c["names"]] == [
        [f"{other} by cy@example.com"]
    ]
    publish(team, id)
    assert (state(team, id), state(team, other)) == ("published", "closed")


def test_it_cannot_be_tried_and_a_rejection_keeps_the_item(team):
    id = delete(team)["proposal"]
    steps = team.admin("proposals/get", "bob", proposal=id)["steps"]
    assert steps == ["comment", "approve", "reject", "evaluate"]
    with refused("invalid_params"):
        team.admin("proposals/try", "ann", proposal=id)
    team.admin("proposals/reject", "bob", proposal=id)
    assert identity(team) == "Old."


def test_one_can_be_asked_for_where_there_is_no_review(team):
    team.admin("review/set", spaces=[])
    assert (bool(delete(team, propose=True)["proposal"]), identity(team)) == (True, "Old.")
    assert delete(team)["proposal"] is None
