"""What a page or a warning states is so, and the command is told the same."""

import html
import re

import pytest

from tests.support.reviewing import ITEM, PLACE, TEAM, identity, propose, reviewed
from tests.support.signing_in import DEV, Browser, Client
from tests.support.visitor import Visitor, words
from tests.support.world import refused

pytestmark = pytest.mark.thorough
ACCOUNT = ("--account", "example")


@pytest.fixture
def world():
    world = reviewed()
    world.admin("review/set", spaces=[])
    return world


def impact(world, operation, /, **request):
    found = world.admin("impact", operation=operation, request=request)["consequences"]
    return {each["message"]: each["names"] for each in found}


def named(impact, words):
    return next((names for message, names in impact.items() if words in message), [])


def test_a_rollback_goes_to_the_version_that_was_live_before(world, cli):
    for text in ("Second.", "Third."):
        world.put("role", TEAM, identity=text)
    for version in (1, 3):
        world.admin("content/activate", version=version, **PLACE)
    ann = Visitor(world, "ann")
    assert "From version 1 to version 3" in ann.read(f"item/history?{ITEM}")
    assert ann.open(f"item/history?{ITEM}", "activate")["version"] == "1"
    cli("agents", "rollback", "engineering/role", *ACCOUNT)
    assert identity(world) == "Old."


def test_rolling_back_twice_goes_further_back(world, cli):
    for text in ("Second.", "Third."):
        world.put("role", TEAM, identity=text)
    for text in ("Second.", "Old."):
        cli("agents", "rollback", "engineering/role", *ACCOUNT)
        assert identity(world) == text
    assert "none before it" in cli("agents", "rollback", "engineering/role", *ACCOUNT, code=1).err


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"team": "engineering"}, {"team": "engineering"}),
        ({"percent": 100}, {"team": "engineering"}),
        ({"team": "engineering"}, {"percent": 100}),
        ({"percent": 100}, {"percent": 100}),
    ],
)
def test_a_trial_that_another_would_hide_is_refused_until_that_one_stops(world, first, second):
    world.admin("review/set", spaces=[{"space": TEAM}])
    one, other = (propose(world, who, identity=f"By {who}.") for who in ("ann", "cy"))
    for id in (one, other):
        world.admin("proposals/approve", "bob", proposal=id)
    world.admin("proposals/try", "bob", proposal=one, **first)
    with refused("version_conflict") as error:
        world.admin("proposals/try", "bob", proposal=other, **second)
    assert "must be stopped first" in error["message"]
    assert Visitor(world, "bob").read("review").count("served to") == 1
    world.admin("proposals/try", "bob", proposal=one, stop=True)
    world.admin("proposals/try", "bob", proposal=other, **second)
    assert identity(world, "bob") == "By cy."


def test_a_maintainer_follows_an_entry_under_an_old_name_to_the_whole_log_of_that_item(world):
    world.admin("content/rename", new_name="critic", **PLACE)
    world.put("critic", TEAM, identity="Changed.")
    world.put("role", TEAM)
    ann = Visitor(world, "ann")
    links = re.findall(r'href="([^"]*)">team:engineering/role<', ann.get("audit").text)
    namesake, renamed = (re.findall(r"agent\.\w+", ann.read(html.unescape(url))) for url in links)
    assert (namesake, renamed) == (
        ["agent.create"],
        ["agent.update", "agent.rename", "agent.create"],
    )
    assert "agent.rename" in ann.read("audit?target=engineering/role")


def test_what_a_member_cannot_see_is_not_said_not_to_exist(world, cli):
    cy, hidden = Visitor(world, "cy"), "not found, or is not yours to see"
    assert hidden in cy.read("view-as?connection=cy&item=marketing/launch-reviewer")
    for command in (("skills", "show", "marketing/a"), ("agents", "show", "draft")):
        assert hidden in " ".join(cli(*command, APISTASH_KEY=world.key("cy"), code=1).err.split())
    assert hidden in cli("explain", "cy", "draft", APISTASH_KEY=world.key("cy")).out
    assert "has no Agent of that name" in Visitor(world).read("view-as?connection=cy&item=none")


def test_people_are_shown_by_address_and_client_also_once_their_sign_in_has_ended(world, cli):
    role = {"space": TEAM, "name": "role"}
    world.admin("sign_in/put", sign_in={"assignments": [{"agent": role}]})
    world.admin("members/update", user=DEV, maintains=["engineering"])
    member, admin = Visitor(world, None), Visitor(world, world.operator_key)
    member.http = Browser.invited(world).http
    member.http.follow_redirects = True
    member.get("/o/example/dashboard")
    member.send(member.open(f"item/edit?{ITEM}"), identity="New.")
    world.tool("ann", "update_agent", name="engineering/role", expected_version=2, identity="A.")
    person, made_up = f"{DEV} (Browser)", re.compile(r"connection:|\.[0-9a-f]{8}\.")
    history = f"item/history?{ITEM}"
    for page in (history, "audit", "connections", "view-as", f"item?{ITEM}"):
        said = admin.read(page)
        assert (person in said, made_up.search(said)) == (True, None), page
    assert not made_up.search(admin.read(f"member?user={DEV}"))
    assert person in words(admin.send(admin.open(f"member?user={DEV}", "suspend")))
    admin.send(admin.open(f"member?user={DEV}", "end"))
    assert re.search(rf"ann@example.com \(key ann\).*{re.escape(person)}", admin.read(history))
    assert person in cli("agents", "history", "engineering/role", *ACCOUNT, COLUMNS="200").out


def test_moving_a_member_says_which_keys_lose_their_team_and_which_roles_change(world):
    roles = {"engineering": "role", "marketing": "launch-reviewer"}
    assignments = [
        {"team": t, "agent": {"space": f"team:{t}", "name": n}} for t, n in roles.items()
    ]
    world.admin("sign_in/put", sign_in={"assignments": assignments})
    client = Client(Browser.invited(world, "ann@example.com"), name="Desk").sign_in()
    move = {"user": "ann@example.com", "leave": ["engineering"], "join": ["marketing"]}
    told = impact(world, "members/update", **move)
    assert named(told, "left with no team") == ["ann"]
    assert named(told, "lose their assigned role") == []
    assert "ann@example.com (Desk)" in named(told, "start as marketing/launch-reviewer")
    assert named(told, "stop maintaining") == ["engineering"]
    world.admin("members/update", **move)
    assert (world.bootstrap("ann")["teams"], client.role()["name"]) == (
        [],
        "marketing/launch-reviewer",
    )


def test_deleting_a_team_names_its_members_and_the_sign_in_settings_that_use_it(world):
    world.admin("members/put", user="new@example.com", teams=["engineering"])
    assignments = [
        {"team": "engineering", "agent": {"space": TEAM, "name": "role"}},
        {"agent": {"space": "organization", "name": "fallback"}},
    ]
    world.put("fallback")
    world.admin("sign_in/put", sign_in={"assignments": assignments})
    client = Client(Browser.invited(world, "cy@example.com"), name="Desk").sign_in()
    told = impact(world, "teams/delete", name="engineering", with_content=True)
    assert "new@example.com" in named(told, "members are in it")
    assert named(told, "sign-in settings") == [
        "sign_in.assignments: engineering/role for the team engineering"
    ]
    assert "cy@example.com (Desk)" in named(told, "start as fallback")
    world.admin("teams/delete", name="engineering", with_content=True)
    listed = world.admin("connections/list", user="cy@example.com")["items"]
    assert (
        {c["assignment"]["name"] for c in listed if c["client"]}
        == {client.role()["name"]}
        == {"fallback"}
    )


def test_a_teams_rule_that_names_its_role_without_the_team_is_questioned_once(world):
    ann = Visitor(world, "ann")
    form = ann.open("new?type=rules").but({"name": "a", "space": TEAM, "instructions": "A."})
    asked = ann.send(form, agents="role")
    assert "write engineering/role, not role" in words(asked)
    ann.confirm(asked, "save")
    edit = ann.open(f"item/edit?type=rules&space={TEAM}&name=a")
    assert words(ann.send(edit, instructions="B.")).startswith("Saved")
    assert words(ann.send(form, name="b", agents="engineering/role")).startswith("Created")


def test_patterns_that_were_stored_as_one_are_pointed_out(world):
    page = "item?type=rules&space=organization&name=ts"
    for glob, is_several in (("*.ts, *.tsx", True), ("*.{ts,tsx}", False)):
        world.put("ts", type="rules", instructions="A.", globs=[glob])
        assert ("is one pattern" in Visitor(world).read(page)) == is_several
