"""What a member and a maintainer can change, and an admin's page for a member."""

import pytest

from tests.support.every_form import ITEM, TEAM, agents_proposal, furnished
from tests.support.visitor import Visitor, words
from tests.support.world import EVERYTHING, refused

DEV = "dev@example.com"
MEMBER = f"member?user={DEV}"

pytestmark = pytest.mark.thorough


@pytest.fixture
def world():
    world = furnished()
    world.connect("desk", user=DEV, follow_teams=True, member_rights=True, capabilities=EVERYTHING)
    return world


def test_a_maintainer_edits_and_approves_and_a_member_writes_in_their_own_space(world):
    member = Visitor(world, "desk")
    assert member.get(f"item/edit?{ITEM}").status_code == 403
    member.send(member.open("new?type=agents"), name="mine", identity="Mine.")
    assert "me/mine" in world.catalog("desk")
    admin = Visitor(world)
    admin.send(admin.open(MEMBER), maintains=["engineering"])
    assert words(member.send(member.open(f"item/edit?{ITEM}"), identity="New.")).startswith("Saved")
    for step in ("approve", "publish"):  # their own agent's, since the team has no review
        member.send(member.open(agents_proposal(), step))
    assert world.bootstrap("assigned")["rules"]["always_on"][0]["instructions"] == "New."
    asked = member.send(member.open(f"item?{ITEM}", "delete"))
    assert "lose their assigned role: 1 in all" in words(asked)


def test_a_members_rights_merge_and_an_admin_is_warned_before_giving_up_theirs(world):
    admin = Visitor(world)
    form = admin.open(MEMBER)
    world.admin("members/update", user=DEV, maintains=["legal"], admin=True)
    assert "tick marketing under Teams too" in words(admin.send(form, maintains=["marketing"]))
    admin.send(form, maintains=["engineering"])
    now = world.admin("members/get", user=DEV)
    assert (now["maintains"], now["admin"]) == (["engineering", "legal"], True)
    own = Visitor(world, "desk")
    assert "give up your own admin rights" in words(own.send(own.open(MEMBER), admin=[]))


def test_a_leaver_is_suspended_their_content_handed_over_and_they_are_resumed(world):
    operator = Visitor(world, world.operator_key)
    for name in "abc":
        world.put(name, f"user:{DEV}")
    operator.confirm(operator.send(operator.open(MEMBER, "suspend")), "suspend")
    with refused("unauthenticated"):
        world.bootstrap("desk")
    assert "Its member is suspended" in operator.read("connection?name=assigned")
    assert "suspended" in operator.read("view-as?connection=assigned")
    asked = operator.send(operator.open(MEMBER, "hand_over"), team="engineering")
    operator.confirm(asked, "hand_over")
    assert len(world.admin("content/list", type="agents", space=TEAM)["items"]) == 5
    operator.send(operator.open(MEMBER, "resume"))
    operator.send(operator.open(f"item?type=agents&space={TEAM}&name=scratch", "approve"))
    assert "engineering/scratch" in world.catalog("desk")


def test_a_connection_can_follow_its_members_teams_and_have_their_rights(world):
    admin, both = Visitor(world), {"follow_teams": "on", "member_rights": "on"}
    admin.send(admin.open("connection?name=unassigned"), both | {"teams": []})
    assert world.admin("whoami", "unassigned", account=None)["role"] == "member"
    assert "marketing/launch-reviewer" in world.catalog("unassigned")
