"""Proposals and trials: nothing is served to others until a second person has approved it."""

from contextlib import nullcontext

import pytest

from tests.support.signing_in import Browser, Client
from tests.support.skills import put_skill, read
from tests.support.world import World, refused

TEAM, NAME = "team:engineering", "engineering/role"
ITEM = {"type": "agents", "space": TEAM, "name": "role"}
ALL_TYPES = ["agents", "rules", "skills", "prompts", "resources", "tools"]
ANN, BOB = "dev@example.com", "bob@example.com"


def component(key, text):
    return {"key": key, "load_when": "Always.", "instructions": text}


@pytest.fixture
def team(world):
    """`ann` and `bob` maintain the team, `agent` is Ann's, and `other` is a colleague's."""
    world.put(
        "role", TEAM, identity="Old.", description="Old.", components=[component("a", "Old.")]
    )
    for name, user in (("ann", ANN), ("bob", BOB)):
        world.admin("members/update", user=user, join=["engineering"], maintains=["engineering"])
        world.connect(name, user=user, follow_teams=True, member_rights=True)
    world.author(TEAM, name="agent", types=ALL_TYPES)
    world.admin("members/put", user="other@example.com", teams=["engineering"])
    world.author(TEAM, name="other", types=ALL_TYPES, user="other@example.com", member_rights=True)
    world.admin("review/set", spaces=[{"space": TEAM}])
    return world


def update(world, who="agent", **fields):
    return world.tool(who, "update_agent", **{"name": NAME, "expected_version": 1} | fields)


def do(world, verb, who, id, **more):
    return world.admin(f"proposals/{verb}", who, proposal=id, **more)["proposal"]


def told(world, who):
    """The role's identity, catalog entry and context, and the version that is synced."""
    result = world.bootstrap(who, NAME, request_agent_catalog=True)
    [entry] = [each for each in result["agent_catalog"]["agents"] if each["name"] == NAME]
    context = world.tool(who, "agent_context", agent=NAME, component_keys=["a"])
    [synced] = [i for i in world.post("/v1/sync", who, {}).json()["items"] if i["name"] == NAME]
    texts = {result["agent"]["behavior"]["identity"], entry["description"]}
    return texts | {context["components"][0]["instructions"]}, synced["version"]


OLD, NEW = ({"Old."}, 1), ({"New."}, 2)
CHANGE = {"identity": "New.", "description": "New.", "components": [component("a", "New.")]}


def test_a_change_waits_is_tried_approved_published_and_rolled_back(team):
    result = update(team, **CHANGE)
    id = result["proposal"]
    assert (result["version"], "Nothing has changed" in result["notice"]) == (1, True)
    assert update(team, **CHANGE) == result
    assert (told(team, "agent"), told(team, "other")) == (OLD, OLD)
    do(team, "try", "ann", id)
    assert (told(team, "agent"), told(team, "other"), told(team, "bob")) == (NEW, OLD, OLD)
    with team.wire.recording() as sent:
        team.bootstrap("agent", NAME, request_agent_catalog=True)
    assert len(sent) == 1
    for verb, more in (
        ("approve", {}),
        ("publish", {}),
        ("try", {"percent": 100}),
        ("try", {"team": "engineering"}),
        ("publish", {"bypass": "Urgent."}),
    ):
        with refused("permission_denied"):
            do(team, verb, "ann", id, **more)
    assert do(team, "approve", "bob", id, comment="Good.")["state"] == "approved"
    assert told(team, "other") == OLD
    do(team, "try", "ann", id, team="engineering")
    assert told(team, "other") == NEW
    assert (
        team.admin("connections/explain", connection="other", name=NAME)["items"][0]["trial"] == 2
    )
    do(team, "try", "bob", id, stop=True)
    assert (told(team, "agent"), told(team, "other")) == (OLD, OLD)
    assert do(team, "publish", "ann", id) == do(team, "publish", "ann", id)
    assert told(team, "other") == NEW
    team.admin("content/activate", "ann", version=1, **ITEM)
    assert told(team, "other") == OLD
    steps = [entry["action"] for entry in team.audit()][:7][::-1]
    assert steps == [
        f"agent.{v}" for v in "propose try approve try stop_trial publish activate".split()
    ]


@pytest.mark.thorough
def test_nothing_of_it_shows_to_anybody_else(team):
    def answers():
        asked = [
            ("get_agent", {"name": NAME, "version": 2}),
            ("get_agent", {"name": "engineering/new"}),
            ("activate_agent_version", {"name": NAME, "version": 2}),
            ("list_agents", {}),
        ]
        tools = [
            team.post(f"/v1/tools/{tool}", "other", arguments).text for tool, arguments in asked
        ]
        lists = [
            team.admin("proposals/list", "other"),
            team.admin("content/list", "other", type="agents"),
        ]
        return tools, lists, team.post("/v1/sync", "other", {}).text

    before = answers()
    id = update(team, **CHANGE)["proposal"]
    new = team.tool("agent", "create_agent", name="engineering/new", identity="New.")["proposal"]
    do(team, "try", "ann", new)
    assert answers() == before
    assert "engineering/new" in team.catalog("agent")
    assert team.bootstrap("agent", "engineering/new")["agent"]["version"] == 1
    assert team.tool("agent", "get_agent", name=NAME, version=2)["identity"] == "New."
    with refused("not_found"):
        team.admin("proposals/get", "other", proposal=id)


@pytest.mark.thorough
def test_a_revision_loses_approvals_ends_trials_and_keeps_the_earlier_change(team):
    first = update(team, identity="New.")["proposal"]
    do(team, "approve", "bob", first)
    do(team, "try", "ann", first, percent=100)
    second = update(team, description="New.")["proposal"]
    assert told(team, "other") == OLD
    for verb in ("approve", "publish"):
        with refused("version_conflict"):
            do(team, verb, "bob", first)
    shown = team.admin("proposals/get", "bob", proposal=second)
    assert [d["field"] for d in shown["differences"]] == ["description", "identity"]
    assert (shown["proposal"]["approvals"], shown["proposal"]["awaits_you"]) == ([], True)
    assert shown["audience"]["people"] == 3
    third = team.admin(
        "content/put", "bob", definition={"identity": "Bob's."}, proposal=second, **ITEM
    )["proposal"]
    with refused("permission_denied"):
        do(team, "approve", "bob", third)


@pytest.mark.thorough
def test_changes_merge_if_the_active_version_moved_and_are_approved_again(team):
    id = update(team, components=[component("a", "New.")])["proposal"]
    clashing = update(team, "other", identity="Other's.")["proposal"]
    do(team, "approve", "bob", id)
    hotfix = {"identity": "Fixed.", "description": "Old.", "components": [component("a", "Old.")]}
    team.admin("content/put", definition=hotfix, bypass="An outage.", **ITEM)
    assert team.audit()[0]["details"]["bypassed_review"] == "An outage."
    merged = do(team, "publish", "ann", id)
    assert (merged["state"], merged["approvals"], merged["id"] != id) == ("open", [], True)
    do(team, "approve", "bob", merged["id"])
    do(team, "publish", "ann", merged["id"])
    assert told(team, "other")[0] == {"Fixed.", "Old.", "New."}
    [clash] = team.admin("proposals/get", "bob", proposal=clashing)["clashes"]
    assert (
        clash.items() >= {"place": "identity", "proposed": "Other's.", "active": "Fixed."}.items()
    )
    with refused("version_conflict"):
        do(team, "update", "other", clashing)


@pytest.mark.thorough
def test_a_percentage_is_stable_and_only_grows(team):
    people = [f"p{n}" for n in range(10)]
    for name in people:
        team.admin("members/put", user=f"{name}@example.com", teams=["engineering"])
        team.connect(name, user=f"{name}@example.com", follow_teams=True)
    id = update(team, **CHANGE)["proposal"]
    do(team, "approve", "bob", id)

    def at(percent):
        do(team, "try", "ann", id, percent=percent)
        return {
            who
            for who in (*people, "ann", "agent", "pipeline")
            if team.bootstrap(who, NAME)["agent"]["version"] == 2
        }

    fifth, half = at(20), at(50)
    assert fifth <= half
    assert ("ann" in half) == ("agent" in half)
    with refused("invalid_params"):
        at(20)
    do(team, "try", "ann", id, stop=True)
    assert at(20) == fifth
    assert at(100) == {*people, "ann", "agent"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create_agent", {"name": "engineering/a", "identity": "x"}),
        ("create_rule", {"name": "engineering/a", "instructions": "x"}),
        ("create_skill", {"name": "engineering/a", "description": "x", "instructions": "x"}),
        ("create_prompt", {"name": "engineering/a", "template": "x"}),
        ("create_resource", {"team": "engineering", "path": "a", "content": "x"}),
        ("create_custom_tool", {"name": "engineering/a", "url": "https://localhost/"}),
    ],
)
def test_a_new_item_of_every_type_is_proposed(team, tool, arguments):
    def listed():
        [found] = team.tool("other", f"list_{tool[7:]}s").values()
        return len(found)

    before, usage = listed(), team.admin("accounts/get")["usage"]
    do(team, "reject", "bob", team.tool("agent", tool, **arguments)["proposal"])
    assert team.admin("accounts/get")["usage"] == usage
    result = team.tool("agent", tool, **arguments)
    assert team.admin("proposals/get", "bob", proposal=result["proposal"])["differences"]
    if tool == "create_custom_tool":
        for verb, who in (("approve", "bob"), ("try", "ann")):
            with refused("permission_denied"):
                do(team, verb, who, result["proposal"])
    do(team, "approve", None, result["proposal"])
    assert (result["version"], listed()) == (0, before)
    do(team, "publish", "ann", result["proposal"])
    assert listed() == before + 1


@pytest.mark.thorough
def test_there_is_no_way_round(team):
    update(team, **CHANGE)
    team.author(TEAM, name="nobody", user=None)
    for who, tool, arguments in [
        ("nobody", "update_agent", {"expected_version": 1, "identity": "x"}),
        ("agent", "rename_agent", {"new_name": "engineering/b"}),
        ("nobody", "delete_agent", {}),
    ]:
        with refused("permission_denied"):
            team.tool(who, tool, name=NAME, **arguments)
    with refused("invalid_params"):
        team.admin("content/activate", "ann", version=2, **ITEM)
    with refused("version_conflict"):
        team.admin("content/approve", "bob", version=2, **ITEM)
    put = {"definition": {"identity": "x"}, "managed": True} | ITEM
    assert team.admin("content/put", "ann", **put)["proposal"]
    assert told(team, "other") == OLD
    assert team.admin("content/put", **put)["proposal"] is None
    assert team.audit()[0]["details"]["bypassed_review"] == "apply"


def test_what_waited_before_review_began_needs_a_second_person(team):
    team.admin("review/set", spaces=[])
    team.tool("agent", "create_rule", name="engineering/a", instructions="x")
    team.admin("review/set", spaces=[{"space": TEAM}])
    rule = {"type": "rules", "space": TEAM, "name": "a"}
    team.admin("content/expose", "ann", exposed=False, **rule)
    for operation, more in (
        ("content/expose", {"exposed": True}),
        ("content/approve", {"version": 1}),
    ):
        with refused("permission_denied"):
            team.admin(operation, "ann", **rule | more)
    assert team.admin("content/approve", "bob", version=1, **rule)["item"]["exposed"]


RULE = {"type": "rules", "space": TEAM, "name": "a"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("operation", "more"),
    [("content/expose", {"exposed": True}), ("content/approve", {"version": 1})],
)
def test_the_commands_login_cannot_be_that_second_person(team, operation, more):
    team.admin("review/set", spaces=[])
    team.tool("agent", "create_rule", name="engineering/a", instructions="x")
    team.admin("review/set", spaces=[{"space": TEAM}])
    login = Client(Browser.invited(team, BOB), "apistash").sign_in().access
    with refused("needs_browser") as error:
        team.admin(operation, login, **RULE | more)
    assert error["path"] == "/dashboard/accounts/example/review"
    assert team.admin(operation, "bob", **RULE | more)["item"]["exposed"]


def agents_change(team, text="Two."):
    change = {"name": "engineering/a", "expected_version": 1, "instructions": text}
    return team.tool("agent", "update_rule", **change)


@pytest.fixture
def unreviewed(team):
    team.admin("review/set", spaces=[])
    team.put("a", TEAM, "rules", instructions="One.")
    return team


def test_without_review_an_agents_change_is_a_proposal_that_its_own_user_may_approve(unreviewed):
    result = agents_change(team := unreviewed)
    assert (result["version"], "Version 2" in result["waiting"]) == (1, True)
    [listed] = team.admin("proposals/list", "ann")["items"]
    assert (listed["id"], listed["awaits_you"]) == (result["proposal"], True)
    assert do(team, "approve", "ann", listed["id"])["state"] == "approved"
    assert "One." in rules_told(team)
    do(team, "publish", "ann", listed["id"])
    assert "Two." in rules_told(team)


@pytest.mark.thorough
def test_an_authors_approval_stops_counting_when_review_begins(unreviewed):
    do(team := unreviewed, "approve", "ann", id := agents_change(team)["proposal"])
    team.admin("review/set", spaces=[{"space": TEAM, "approvals": 2}])
    assert team.admin("content/approve", "bob", version=2, **RULE)["proposal"] == id
    with refused("permission_denied"):
        do(team, "publish", "ann", id)
    with refused("permission_denied"):
        team.admin("content/approve", "ann", version=2, **RULE)
    assert "One." in rules_told(team)
    assert team.admin("content/approve", version=2, **RULE)["proposal"] is None
    assert team.audit()[0]["details"]["approved_by"] == [BOB, "operator"]


def test_approving_by_name_never_undoes_what_went_live_since(unreviewed):
    id = agents_change(team := unreviewed)["proposal"]
    team.put("a", TEAM, "rules", instructions="One.", description="Later.")
    with refused("version_conflict"):
        team.admin("content/approve", "bob", version=2, **RULE)
    version = do(team, "update", "bob", id)["version"]
    item = team.admin("content/approve", "bob", version=version, **RULE)["item"]
    assert (item["description"], "Two." in rules_told(team)) == ("Later.", True)


@pytest.mark.thorough
def test_a_private_items_proposal_is_its_owners_and_does_not_go_with_it_to_a_team(unreviewed):
    own = {"type": "rules", "space": f"user:{ANN}", "name": "b"}
    unreviewed.admin("content/put", "ann", definition={"instructions": "One."}, **own)
    change = {"definition": {"instructions": "Two."}, "propose": True}
    id = unreviewed.admin("content/put", "ann", **change, **own)["proposal"]
    assert do(unreviewed, "approve", "ann", id)["state"] == "approved"
    hand_over(unreviewed)
    assert unreviewed.admin("proposals/list")["items"] == []
    assert do(unreviewed, "get", "ann", id)["state"] == "closed"


def hand_over(world):
    while world.admin("members/hand_over", user=ANN, team="engineering")["more"]:
        pass


def rules_told(world):
    return str(world.bootstrap("other", NAME).get("rules"))


@pytest.mark.thorough
@pytest.mark.parametrize("exposed_first", [False, True])
def test_a_models_rule_can_be_rolled_back_to_only_if_it_was_exposed(team, exposed_first):
    team.admin("review/set", spaces=[])
    team.tool("agent", "create_rule", name="engineering/a", instructions="By a model.")
    team.admin("content/expose", exposed=exposed_first, **RULE)
    team.admin("content/put", definition={"instructions": "By a person."}, exposed=True, **RULE)
    with nullcontext() if exposed_first else refused("invalid_params"):
        team.admin("content/activate", "ann", version=1, **RULE)
    assert ("By a model." in rules_told(team)) == exposed_first


def test_a_rollback_does_not_make_a_models_unapproved_rule_live(team):
    team.admin("review/set", spaces=[])
    team.admin("content/put", definition={"instructions": "By a person."}, exposed=False, **RULE)
    team.tool("agent", "update_rule", name="engineering/a", expected_version=1, instructions="x")
    team.admin("content/activate", version=1, **RULE)
    team.admin("content/expose", exposed=True, **RULE)
    with refused("invalid_params"):
        team.admin("content/activate", "ann", version=2, **RULE)
    assert "By a person." in rules_told(team)


@pytest.mark.thorough
@pytest.mark.parametrize("publisher", ["ann", None])
def test_only_an_admins_publishing_exposes_what_an_admin_hid_meanwhile(team, publisher):
    change = {"definition": {"identity": "x"}, "exposed": True}
    id = team.admin("content/put", "ann", **change, **ITEM)["proposal"]
    team.admin("content/expose", exposed=False, **ITEM)
    do(team, "approve", "bob", id)
    do(team, "publish", publisher, id)
    item = team.admin("content/get", **ITEM)["item"]
    assert (item["version"], item["exposed"]) == (2, publisher is None)


def test_a_maintainer_can_expose_what_she_published_unexposed(team):
    new = ITEM | {"name": "new"}
    change = {"definition": {"identity": "x"}, "exposed": False}
    id = team.admin("content/put", "ann", **change, **new)["proposal"]
    do(team, "approve", "bob", id)
    do(team, "publish", "ann", id)
    assert team.admin("content/expose", "ann", exposed=True, **new)["changed"]


@pytest.mark.thorough
def test_an_update_keeps_the_changes_of_ones_own_outdated_proposal(team):
    update(team, identity="First.")
    theirs = update(team, "other", description="Theirs.")["proposal"]
    do(team, "approve", "bob", theirs)
    do(team, "publish", "bob", theirs)
    id = update(team, expected_version=3, components=CHANGE["components"])["proposal"]
    proposed = team.admin("proposals/get", "bob", proposal=id)["definition"]
    assert (proposed["identity"], proposed["description"]) == ("First.", "Theirs.")
    assert proposed["components"][0]["instructions"] == "New."


@pytest.mark.thorough
def test_two_updates_at_once_by_one_person_both_reach_the_proposal(team):
    def first():
        update(team, identity="First.")

    for result in team.interleaved(lambda: update(team, description="Second."), first):
        proposed = team.admin("proposals/get", "bob", proposal=result["proposal"])["definition"]
        assert (proposed["identity"], proposed["description"]) == ("First.", "Second.")


def test_private_versions_do_not_become_live_by_being_handed_over(team):
    team.admin("review/set", spaces=[])
    own = RULE | {"space": f"user:{ANN}"}
    for text in ("Earlier.", "Active.", "Later."):
        team.admin("content/put", "ann", definition={"instructions": text}, **own)
    team.admin("content/activate", "ann", version=2, **own)
    hand_over(team)
    for version in (1, 3):
        with refused("invalid_params"):
            team.admin("content/activate", "ann", version=version, **RULE)
    team.admin("content/expose", "ann", exposed=True, **RULE)
    assert "Active." in rules_told(team)


@pytest.mark.thorough
def test_a_models_private_rule_that_is_handed_over_waits_for_approval(team):
    team.admin("review/set", spaces=[])
    team.author("own", name="private", types=["rules"])
    team.tool("private", "create_rule", name="me/a", instructions="By a model.")
    hand_over(team)
    assert "By a model." not in rules_told(team)
    team.admin("content/approve", "bob", version=2, **RULE)
    assert "By a model." in rules_told(team)


@pytest.mark.thorough
def test_content_that_is_handed_over_arrives_as_proposals(team):
    own = {"space": f"user:{BOB}"}
    put_skill(team, "a", **own)
    put_skill(team, "a", {"b": b"b"}, **own)
    [id] = team.admin("members/hand_over", user=BOB, team="engineering")["proposals"]
    assert "extensions" not in team.mcp("other", "server/discover")["capabilities"]
    with refused("permission_denied"):
        do(team, "approve", "bob", id)
    do(team, "approve", "ann", id)
    do(team, "publish", "ann", id)
    assert read(team, "other", "skill://~engineering/a/b") == b"b"
    with refused("invalid_params"):
        team.admin("content/activate", "bob", type="skills", space=TEAM, name="a", version=1)


def test_they_are_bounded_and_go_with_their_item(team):
    team.admin("accounts/put", plan={"proposals": 1})
    id = update(team, **CHANGE)["proposal"]
    with refused("capacity_exceeded"):
        update(team, "other", identity="x")
    assert [p["id"] for p in team.admin("proposals/list", "bob")["items"]] == [id]
    team.admin("content/delete", bypass="Obsolete.", **ITEM)
    assert team.admin("proposals/list", "bob")["items"] == []
    assert team.tool("other", "create_agent", name=NAME, identity="x")["proposal"]


@pytest.mark.thorough
def test_open_proposals_and_trials_survive_backup_and_restore(team, cli, tmp_path):
    id = update(team, **CHANGE)["proposal"]
    team.tool("agent", "create_skill", name="engineering/a", description="x", instructions="x")
    do(team, "approve", "bob", id, comment="Good.")
    do(team, "try", "ann", id)
    cli("backup", file := tmp_path / "backup")
    target = World()
    target.keys = team.keys
    with target.served() as url:
        cli("restore", file, APISTASH_URL=url, APISTASH_KEY=target.operator_key)
    for operation, request in (("proposals/list", {}), ("proposals/get", {"proposal": id})):
        assert target.admin(operation, "bob", **request) == team.admin(operation, "bob", **request)
    assert (told(target, "agent"), told(target, "other")) == (NEW, OLD)
    do(target, "publish", "ann", id)
    assert told(target, "other") == NEW
