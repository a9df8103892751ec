"""The rules of docs/access.md, each at its edges, through the real doors."""

import json

import pytest

from apistash.access import rules
from apistash.models.keys import Credential, hash_key
from apistash.models.space import Space
from apistash.services.call import Call
from tests.support.world import EVERYTHING, Refused, refused

AGENT = {"identity": "You help."}


def code_of(call):
    try:
        call()
    except Refused as refusal:
        return refusal.code
    return "ok"


def creates(world, who, name, tool="create_agent", fields=AGENT):
    return code_of(lambda: world.tool(who, tool, name=name, **fields))


def offered(world, who):
    names = [tool["name"] for tool in world.mcp(who, "tools/list")["tools"]]
    return [name for name in names[3:] if name not in ("search", "fetch")]  # those need no policy


# Keys


def test_an_old_key_works_through_its_overlap_and_no_longer(world):
    world.admin("connections/rotate", name="pipeline", key_hash="0" * 64, overlap_seconds=60)
    world.bootstrap("pipeline")
    for table, item in world.items():
        if item["sk"]["S"] == "key" and (key := json.loads(item["data"]["S"]))["expires"]:
            item["data"]["S"] = json.dumps(key | {"expires": "2001-01-01T00:00:00Z"})
            world.stack.database.load(table, item)
    with refused("unauthenticated"):
        world.bootstrap("pipeline")


def test_an_expired_connection_is_refused(world):
    with refused("unauthenticated"):
        world.bootstrap(world.connect("old", expires="2001-01-01T00:00:00Z"))


def test_a_stray_key_does_not_open_a_later_connection_of_the_same_name(world):
    old, keys = world.key("pipeline"), [p for p in world.items() if p[1]["sk"]["S"] == "key"]
    world.admin("connections/revoke", name="pipeline")
    world.connect("pipeline")
    for table, item in keys:  # as a restore of one table to an earlier time would leave it
        world.stack.database.load(table, item)
    with refused("unauthenticated"):
        world.bootstrap(old)


def test_a_deleted_accounts_keys_end_before_they_are_swept(world):
    remains = [pair for pair in world.items() if pair[0] == "apistash-access"]
    world.admin("accounts/delete")
    for table, item in remains:
        world.stack.database.load(table, item)
    with refused("unauthenticated"):
        world.bootstrap("pipeline")


def test_a_later_member_of_the_same_address_inherits_nothing(world):
    world.admin("members/delete", user="dev@example.com", with_content=True)
    for _ in range(2):
        with refused("unauthenticated"):
            world.bootstrap("assigned")
        world.admin("members/put", user="DEV@example.com", teams=["engineering"])
    assert world.catalog(world.connect("new", user="dev@example.com")) == ["code-reviewer"]


def test_a_later_team_of_the_same_name_inherits_nothing(world):
    who = world.author("team:legal", user=None, teams=["legal"])
    world.admin("teams/delete", name="legal")
    world.admin("teams/put", name="legal")
    assert world.bootstrap(who)["teams"] == []
    assert [team["name"] for team in world.bootstrap("assigned")["teams"]] == ["engineering"]
    world.admin("connections/update", name=who, teams=["legal"])
    assert creates(world, who, "legal/a") == "permission_denied"


def test_a_later_agent_of_the_same_name_inherits_no_assignment(world):
    item = {"type": "agents", "space": "team:engineering", "name": "code-reviewer"}
    assert world.admin("content/delete", **item)["stranded"] == ["assigned", "no-agents"]
    world.put("code-reviewer", "team:engineering")
    assert world.bootstrap("assigned")["agent"]["status"] == "assignment_unavailable"


# Sight


def test_an_assignment_to_an_exposed_agent_out_of_reach_is_unavailable(world):
    who = world.connect("far", assignment={"space": "team:marketing", "name": "launch-reviewer"})
    assert world.bootstrap(who)["agent"]["status"] == "assignment_unavailable"


def test_grants_and_admin_rights_widen_nobodys_sight(world):
    who = world.author("team:*", "organization", admin=True)
    assert world.catalog(who) == ["code-reviewer", "engineering/code-reviewer", "me/scratch"]


# Admission


@pytest.mark.parametrize(
    ("capabilities", "policy", "tools"),
    [
        (["agents"], ["*"], []),
        (["tools"], [], []),
        (["tools"], ["list_agents", "get_p*"], ["list_agents", "get_prompt"]),
        (["tools"], ["agent"], []),
    ],
)
def test_a_governed_tool_needs_the_capability_and_the_policy(world, capabilities, policy, tools):
    who = world.connect("some", capabilities=capabilities, tools=policy)
    assert offered(world, who) == tools
    for door in ("modern", "rest"):
        listing = code_of(lambda: world.tool(who, "list_agents", door))  # noqa: B023
        assert listing == ("capability_denied" if tools else "method_not_found")
        with refused("method_not_found"):  # before its arguments are looked at
            world.tool(who, "create_agent", door, wrong=1)
    assert world.tool(who, "setup", client="gemini")["file"] == "GEMINI.md"


@pytest.mark.parametrize(
    ("policy", "count"), [(["*"], 2), (["custom_a*"], 1), (["c*"], 0), (["c*", "custom_a*"], 1)]
)
def test_a_custom_tool_needs_an_entry_of_its_own_kind(world, policy, count):
    for name in "ab":
        world.put(name, type="tools", url="https://localhost/")
    who = world.connect("some", capabilities=["tools"], tools=policy)
    assert sum(name.startswith("custom_") for name in offered(world, who)) == count


def test_a_star_with_no_tools_capability_lists_the_system_tools_in_one_request(world):
    world.put("a", type="tools", url="https://localhost/")
    for who in (world.connect("star", tools=["*"]), "assigned"):
        offered(world, who)
        with world.wire.recording() as sent:
            assert not any(name.startswith("custom_") for name in offered(world, who))
        assert len(sent) == 1


# Grants


@pytest.mark.parametrize(
    ("grant", "allowed"),
    [
        ("own", ["me/a"]),
        ("organization", ["a"]),
        ("team:engineering", ["engineering/a"]),
        ("team:marketing", []),  # granted, but not bound
        ("team:*", ["engineering/a", "marketing/a"]),
    ],
)
def test_a_grant_covers_its_own_space_and_no_other(world, grant, allowed):
    who = world.author(grant)
    for name in ("me/a", "a", "engineering/a", "marketing/a"):
        assert creates(world, who, name) == ("ok" if name in allowed else "permission_denied")
    assert creates(world, who, "none/a") == (
        "not_found" if grant == "team:*" else "permission_denied"
    )


@pytest.mark.parametrize(("grant", "prefix"), [("own", "me/"), ("team:*", "marketing/")])
def test_a_grant_covers_its_own_types_and_actions_and_no_other(world, grant, prefix):
    who = world.author(grant, types=["agents"], actions=["create"])
    assert creates(world, who, f"{prefix}a") == "ok"
    assert creates(world, who, f"{prefix}a") == "already_exists"
    denied = "permission_denied"
    assert creates(world, who, f"{prefix}a", "create_prompt", {"template": "t"}) == denied
    for name in ("a", "missing"):
        assert creates(world, who, prefix + name, "delete_agent", {}) == denied
        assert creates(world, who, prefix + name, "update_agent", {"expected_version": 1}) == denied


def test_source_needs_sight_or_an_update_grant_and_an_old_version_the_grant(world):
    world.put("code-reviewer", identity="The second.")
    reader, editor = world.author(name="reader"), world.author("organization")
    asked = [("code-reviewer", {}), ("code-reviewer", {"version": 2})]
    asked += [("code-reviewer", {"version": 1}), ("draft", {})]
    assert [creates(world, reader, name, "get_agent", more) for name, more in asked] == [
        *("ok", "ok", "not_found", "not_found")
    ]
    assert {creates(world, editor, name, "get_agent", more) for name, more in asked} == {"ok"}


@pytest.mark.parametrize("admin", [False, True])
def test_only_an_admin_frees_the_name_of_an_unexposed_agent(world, admin):
    who, expected = (
        world.author("organization", admin=admin),
        "ok" if admin else "permission_denied",
    )
    world.tool(who, "update_agent", name="draft", expected_version=1, **AGENT)
    assert "draft" not in world.catalog(who)
    assert creates(world, who, "draft", "rename_agent", {"new_name": "draft"}) == expected
    assert creates(world, who, "draft", "delete_agent", {}) == expected
    assert creates(world, who, "code-reviewer", "delete_agent", {}) == "ok"


def test_what_tools_create_starts_exposed_or_not_by_type_and_space(world):
    who = world.author("own", "team:engineering")
    world.tool(who, "create_prompt", name="engineering/a", template="t")
    world.tool(who, "create_resource", path="own", content="t")
    world.tool(who, "create_resource", path="shared", team="engineering", content="t")
    world.tool(who, "create_custom_tool", name="me/tool", url="https://localhost/")
    items = [i for t in EVERYTHING[1:] for i in world.admin("content/list", type=t)["items"]]
    assert {i["name"]: i["exposed"] for i in items} == {
        "a": True,
        "own": True,
        "shared": False,
        "tool": False,
    }
    world.tool(who, "delete_custom_tool", name="me/tool")


@pytest.mark.parametrize("admin", [False, True])
def test_only_an_admins_change_leaves_a_custom_tool_exposed(world, admin):
    who, change = (
        world.author("organization", admin=admin),
        {"expected_version": 1, "description": "x"},
    )
    world.put("a", type="tools", url="https://localhost/")
    world.put("a")
    assert world.tool(who, "update_custom_tool", name="a", **change)["exposed"] == admin
    world.tool(who, "update_agent", name="a", **change)
    assert "a" in world.catalog(who)


def test_a_write_checks_as_it_commits_that_its_member_is_still_in_the_team(world):
    def leave():
        world.admin("members/put", user="dev@example.com", teams=[])

    who = world.author("team:engineering")
    with world.wire.before("TransactWriteItems", leave):
        assert creates(world, who, "engineering/a") == "permission_denied"
    assert creates(world, world.author("team:*", name="bot", user=None), "legal/a") == "ok"


def test_the_rules_hold_by_themselves_where_a_door_refuses_first(world):
    def caller(who):
        return Call.by(world.stack.store(), Credential(hash_key(world.key(who))), {}).caller()

    writer, solo = caller(world.author("own", "team:*")), caller("author")
    assert not rules.administers(writer, "example")
    assert not rules.admitted(writer, "x" * 65)
    anothers = writer.own.but(id="another")
    elsewhere = Space(account=solo.tenant.id, id="a", kind="team", name="engineering")
    assert not any(
        rules.granted(writer, "create", "agents", each) for each in (anothers, elsewhere)
    )
    personal = writer._replace(tenant=solo.tenant)
    assert not rules.granted_in_every_team(personal, "create", "agents")


# Plans and administration


def test_a_full_plan_refuses_more_and_still_allows_changes_that_add_nothing(world):
    world.admin("accounts/put", plan={"agents": 6})
    who = world.author("own")
    assert [creates(world, who, f"me/{name}") for name in "ab"] == ["ok", "capacity_exceeded"]
    world.admin("accounts/put", plan={"agents": 1})
    world.tool(who, "update_agent", name="me/a", expected_version=1, identity="Changed.")
    world.tool(who, "delete_agent", name="me/a")


def test_only_an_admin_administers_and_only_its_own_account(world):
    assert world.admin("teams/list", "administrator")["items"]
    for who, account in (("assigned", "example"), ("administrator", "solo")):
        with refused("permission_denied"):
            world.admin("teams/list", who, account=account)
