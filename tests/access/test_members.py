"""What members and maintainers may do, and what ends or moves their access."""

import re

import pytest

from apistash.operations import ops
from apistash.services.api.table import OPERATIONS
from tests.support.skills import put_skill, read
from tests.support.world import refused

DEV, TEAM, OWN = "dev@example.com", "team:engineering", "user:dev@example.com"
REVIEWER = {"type": "agents", "space": TEAM, "name": "code-reviewer"}


@pytest.fixture
def member(world):
    return world.connect("desk", user=DEV, follow_teams=True, member_rights=True)


@pytest.fixture
def lead(world, member):
    world.admin("members/update", user=DEV, maintains=["engineering"])
    return member


def names(world, who, **request):
    pages = world.api(who).pages(
        ops.content.list(account="example", type="agents", limit=1, **request)
    )
    return [f"{item['space']}/{item['name']}" for item in pages]


def test_a_key_that_follows_teams_moves_with_its_member(world, member):
    def teams(who):
        return [team["name"] for team in world.bootstrap(who)["teams"]]

    fixed = world.connect("fixed", user=DEV, teams=["engineering"])
    world.admin("members/put", user=DEV, teams=["marketing"])
    assert (teams(member), teams(fixed)) == (["marketing"], [])


@pytest.mark.thorough
def test_past_fifty_teams_the_listed_ones_come_first(world, member):
    many = [f"t{n:02}" for n in range(52)]
    for name in many:
        world.admin("teams/put", name=name)
    world.admin("members/put", user=DEV, teams=many)
    world.admin("connections/update", name=member, teams=["t51"])
    assert [team["name"] for team in world.bootstrap(member)["teams"]] == [*many[:49], "t51"]
    assert "at most 50" in str(world.admin("connections/explain", connection=member)["warnings"])


def test_a_suspension_ends_every_key_until_an_admin_resumes(world, member):
    world.put("mine", OWN)
    world.admin("members/suspend", user=DEV, suspended=True)
    world.admin("members/put", user=DEV, teams=["engineering"], maintains=[], admin=False)
    for who in (member, "assigned"):
        with refused("unauthenticated"):
            world.bootstrap(who)
    assert world.admin("connections/get", name=member)["state"] == "suspended"
    assert (
        "suspended by an admin" in world.admin("connections/explain", connection=member)["blocked"]
    )
    world.admin("members/suspend", user=DEV, suspended=False)
    assert "me/mine" in world.catalog(member)


def test_rights_belong_only_to_a_key_that_was_given_them(world, lead):
    world.admin("members/update", user=DEV, admin=True)
    world.admin("members/put", user=DEV, teams=["engineering"])  # as an older command sends it
    assert world.admin("teams/put", lead, name="new")["changed"]
    with refused("permission_denied"):
        world.admin("content/list", "assigned", type="agents")
    with refused("permission_denied"):
        world.admin("accounts/get", lead, account="solo")


def test_a_member_sees_what_is_served_and_manages_only_their_own_space(world, member):
    world.put("hidden", TEAM, exposed=False)
    world.put("code-reviewer", TEAM, identity="Second.")
    seen = {"organization/": "", f"{TEAM}/": "engineering/", f"{OWN}/": "me/"}
    listed = [re.sub("^[^/]*/", lambda m: seen[m[0]], name) for name in names(world, member)]
    assert sorted(listed) == world.catalog(member)
    assert world.admin("content/get", member, **REVIEWER)["version"] == 2
    with refused("not_found"):
        world.admin("content/get", member, version=1, **REVIEWER)
    for operation, more in [
        ("content/put", {"definition": {"identity": "x"}}),
        ("content/history", {}),
        ("content/delete", {}),
    ]:
        with refused("permission_denied"):
            world.admin(operation, member, **REVIEWER | more)
    own = {"type": "agents", "space": OWN, "name": "mine"}
    made = world.admin("content/put", member, definition={"identity": "x"}, **own)["item"]
    assert world.admin("content/delete", member, id=made["id"], **own)


def test_a_maintainer_manages_the_team_while_they_are_in_it(world, lead):
    world.admin("content/put", lead, definition={"identity": "x"}, **REVIEWER)
    world.admin("content/activate", lead, version=1, **REVIEWER)
    for exposed in (False, True):
        assert world.admin("content/expose", lead, exposed=exposed, **REVIEWER)["changed"]
    entries = world.admin("audit/list", lead)["items"]
    assert (entries[0]["action"], entries[0]["user"]) == ("agent.expose", DEV)
    assert {entry["target"].partition("/")[0] for entry in entries} <= {TEAM, OWN}
    world.admin("members/update", user=DEV, leave=["engineering"])
    with refused("not_found"):
        world.admin("content/history", lead, **REVIEWER)


@pytest.mark.parametrize("follow_teams", [True, False])
def test_nobody_maintains_a_deleted_team(world, lead, follow_teams):
    def rights():
        targets = {entry["target"] for entry in world.admin("audit/list", lead)["items"]}
        maintains = world.admin("whoami", lead, account=None).get("maintains", [])
        return maintains, f"{TEAM}/code-reviewer" in targets

    world.admin("connections/update", name=lead, follow_teams=follow_teams)
    assert rights() == (["engineering"], True)
    world.admin("teams/delete", name="engineering", with_content=True)
    assert rights() == ([], False)


def test_only_an_admin_undoes_what_an_admin_hid(world, lead):
    world.admin("content/expose", exposed=False, **REVIEWER)
    world.admin("content/expose", lead, exposed=False, **REVIEWER)
    writer = world.author(TEAM)
    world.tool(
        writer, "update_agent", name="engineering/code-reviewer", expected_version=1, identity="x"
    )
    for operation, more in [
        ("content/expose", {"exposed": True}),
        ("content/put", {"exposed": True, "definition": {"identity": "y"}}),
        ("content/approve", {"version": 2}),
        ("content/rename", {"new_name": "other"}),
        ("content/delete", {}),
    ]:
        with refused("permission_denied"):
            world.admin(operation, lead, **REVIEWER | more)
    world.tool(writer, "create_resource", team="engineering", path="a.md", content="x")
    assert world.admin(
        "content/expose", lead, type="resources", space=TEAM, name="a.md", exposed=True
    )["changed"]


def test_only_an_admin_exposes_a_custom_tool(world, lead):
    tool = {"type": "tools", "space": TEAM, "name": "a"}

    def put(path):
        return world.admin(
            "content/put", lead, definition={"url": f"https://localhost/{path}"}, **tool
        )["item"]

    assert not put("a")["exposed"]
    with refused("permission_denied"):
        world.admin("content/expose", lead, exposed=True, **tool)
    world.admin("content/expose", exposed=True, **tool)
    assert (put("a")["exposed"], put("b")["exposed"]) == (True, False)
    world.admin("content/expose", exposed=True, **tool)
    assert not world.admin("content/activate", lead, version=1, **tool)["item"]["exposed"]


def test_no_read_tells_a_member_of_anything_else(world, lead):
    world.admin("teams/put", name="secret-team")
    world.admin("members/put", user="secret@example.com", teams=["engineering"])
    world.put("secret-agent", exposed=False)
    world.put("secret-agent", "team:secret-team")
    world.put("secret-rule", "user:secret@example.com", "rules", instructions="x")
    world.connect(
        "secret-key", assignment={"space": TEAM, "name": "code-reviewer"}, teams=["engineering"]
    )
    world.admin("connections/update", name=lead, assignment={"name": "secret-agent"})
    asked = {
        "connection": lead,
        "user": DEV,
        "operation": "content/delete",
        "request": REVIEWER,
    } | REVIEWER
    ids = set(re.findall(r"\b[0-9a-f]{24}\b", str(world.items())))

    def answers(who):
        for name, operation in OPERATIONS.items():
            fields = operation.request.model_fields
            request = {
                f: asked[f]
                for f in asked
                if f in fields
                and (
                    fields[f].is_required()
                    or (name.startswith("content/") and name != "content/list")
                )
            }
            request |= {"name": lead} if name == "connections/get" else {}
            request |= {"account": "example"} if "account" in fields else {}
            if not operation.writes and not name.startswith("backup/"):
                yield name, world.post(f"/v1/admin/{name}", who, request).text

    def leaks(who):
        marks = ("secret-", "secret@", *ids)
        return {name for name, text in answers(who) if any(mark in text for mark in marks)}

    assert len(leaks(None)) >= 12
    assert leaks(lead) == set()
    errors = []
    for team in ("secret-team", "absent-team"):
        with refused("not_found") as error:
            world.admin("content/list", lead, type="agents", space=f"team:{team}")
        errors.append(error["message"].replace(team, ""))
    assert errors[0] == errors[1]


def test_a_leavers_content_is_handed_to_a_team_with_its_history(world):
    world.put("code-reviewer", OWN, identity="First.")
    world.put("code-reviewer", OWN, identity="Second.")
    put_skill(world, "a", space=OWN)
    put_skill(world, "a", space=TEAM)
    colleague = world.connect(
        "colleague", teams=["engineering"], assignment={"space": OWN, "name": "code-reviewer"}
    )
    moved = []
    while (answer := world.admin("members/hand_over", user=DEV, team="engineering"))["changed"]:
        moved += answer["moved"]
    assert {"agents/code-reviewer-2", "skills/a-2"} <= set(moved)
    world.admin("members/delete", user=DEV)
    for type, name in (("agents", "code-reviewer-2"), ("skills", "a-2")):
        world.admin("content/expose", type=type, space=TEAM, name=name, exposed=True)
    assert world.bootstrap(colleague)["agent"]["behavior"]["identity"] == "Second."
    assert not world.admin("connections/get", name=colleague)["assignment_deleted"]
    assert b"name: a-2" in read(world, colleague, "skill://~engineering/a-2/SKILL.md")
    about = {"type": "agents", "space": TEAM, "name": "code-reviewer-2"}
    actions = [entry["action"] for entry in world.admin("audit/list", about=about)["items"]]
    assert (actions[1], actions[-1]) == ("agent.move", "agent.create")


def test_a_joined_rule_shows_a_member_no_more_than_its_own_page(world, lead):
    for text in ("Old.", "New."):
        world.put("a", None, "rules", instructions=text)
    world.admin("content/activate", type="rules", name="a", version=1)
    api = world.api(lead)
    page = api.admin(ops.content.get(account="example", type="rules", name="a"))["item"]
    assert api.admin(ops.content.joined(account="example", **REVIEWER))["items"] == [page]
    assert world.admin("content/joined", **REVIEWER)["items"][0]["latest_version"] == 2
    assert page["latest_version"] == 1


def test_a_members_sweep_does_not_read_the_whole_account(world, member):
    def lists_sign_ins(api):
        with world.wire.recording() as sent:
            assert api.admin(ops.sweep())["swept"]
        return any("#sign-ins" in str(each.request) for each in sent)

    world.connect("boss", admin=True)
    assert (lists_sign_ins(world.api(member)), lists_sign_ins(world.api("boss"))) == (False, True)
