"""Rules: which join a role, in what order, at what cost, and how a model's changes wait."""

import json

import pytest

from apistash.services.session.models.bootstrap import BootstrapResult
from tests.support.world import refused

TEAM, OWN = "team:engineering", "user:dev@example.com"


def rule(world, name, space=None, **fields):
    return world.put(name, space, "rules", **{"instructions": f"Obey {name}."} | fields)


def always_on(world, who="assigned", **arguments):
    found = world.bootstrap(who, **arguments).get("rules", {"always_on": []})["always_on"]
    return [each["name"] for each in found]


def tools(world, who):
    return [tool["name"] for tool in world.mcp(who, "tools/list")["tools"]]


def test_they_come_by_space_and_then_by_name_and_only_when_one_applies(world):
    released = world.bootstrap("assigned")
    rule(world, "hidden", exposed=False)
    rule(world, "elsewhere", "team:marketing")
    rule(world, "for-others", agents=["writer"])
    assert world.bootstrap("assigned") == released
    for name, space in (("a", OWN), ("b", TEAM), ("a", TEAM), ("z", None)):
        rule(world, name, space)
    assert always_on(world) == ["z", "engineering/a", "engineering/b", "me/a"]
    first = world.bootstrap("assigned")["rules"]["always_on"][0]
    assert first == {"name": "z", "version": 1, "instructions": "Obey z."}
    assert "rules" not in world.bootstrap("no-agents")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("patterns", "beside_role", "beside_none"),
    [
        ([], True, True),
        (["*reviewer"], True, False),
        (["engineering/*"], True, False),
        (["code-reviewer"], False, False),
        (["*"], True, False),
    ],
)
def test_agents_limits_a_rule_to_some_roles(world, patterns, beside_role, beside_none):
    rule(world, "a", agents=patterns)
    assert bool(always_on(world)) == beside_role
    assert bool(always_on(world, agent="engineering/code-reviewer")) == beside_role
    assert bool(always_on(world, primary_agent=False, agent_selection="none")) == beside_none
    joined = world.admin("content/joined", type="agents", space=TEAM, name="code-reviewer")
    assert bool(joined["items"]) == beside_role
    agents = world.admin("content/joined", type="rules", name="a")["items"]
    assert ((TEAM, "code-reviewer") in [(a["space"], a["name"]) for a in agents]) == beside_role


def test_a_conditional_rule_is_listed_and_then_loaded(world):
    rule(world, "always")
    assert "rule_context" not in tools(world, "assigned")
    rule(world, "react", TEAM, globs=["web/**/*.tsx", "!**/old/**"], description="React.")
    rule(world, "release", load_when="You are releasing.")
    assert "rule_context" in tools(world, "assigned")
    assert world.bootstrap("assigned")["rules"]["available"] == [
        {"name": "release", "description": "", "globs": [], "load_when": "You are releasing."},
        {
            "name": "engineering/react",
            "description": "React.",
            "globs": ["web/**/*.tsx", "!**/old/**"],
            "load_when": "The task reads or changes a file that matches web/**/*.tsx and does "
            "not match **/old/**",
        },
    ]
    for door in ("modern", "legacy", "rest"):
        loaded = world.tool(
            "assigned", "rule_context", door, names=["engineering/react", "release"]
        )
        assert loaded["rules"] == [
            {"name": "release", "version": 1, "instructions": "Obey release."},
            {"name": "engineering/react", "version": 1, "instructions": "Obey react."},
        ]


def test_hidden_missing_and_malformed_names_get_one_answer(world):
    rule(world, "seen", load_when="x")
    rule(world, "hidden", load_when="x", exposed=False)
    rule(world, "a", "team:marketing", load_when="x")
    errors = []
    for name in ("hidden", "missing", "marketing/a", "Bad Name"):
        with refused("agent_context_unavailable") as error:
            world.tool("assigned", "rule_context", names=["seen", name])
        errors.append(error)
    assert all(error == errors[0] for error in errors)
    with refused("capability_denied"):
        world.tool("no-agents", "rule_context", names=["seen"])


@pytest.mark.parametrize("more", [5, pytest.param(999, marks=pytest.mark.thorough)])
def test_a_warm_bootstrap_is_one_request_however_many_there_are(world, more):
    def warm():
        always_on(world)
        with world.wire.recording() as sent:
            count = len(always_on(world))
        [request] = sent
        return count, request.request, len(request.reply)

    rule(world, "first")
    _, request, size = warm()
    for n in range(more):
        rule(world, f"rule-{n}")
    count, later_request, later_size = warm()
    assert (count, later_request) == (more + 1, request)
    assert later_size - size < 30  # a few counters gain digits


def test_one_edit_changes_what_every_role_is_told_from_the_next_call(world):
    roles = world.catalog("assigned")

    def told():
        return {
            world.bootstrap("assigned", r)["rules"]["always_on"][0]["instructions"] for r in roles
        }

    rule(world, "shared", instructions="Old.")
    assert told() == {"Old."}
    before = len(world.audit())
    rule(world, "shared", instructions="New.")
    assert (told(), len(world.audit())) == ({"New."}, before + 1)
    world.admin("content/activate", type="rules", name="shared", version=1)
    assert told() == {"Old."}
    world.admin("content/expose", type="rules", name="shared", exposed=False)
    assert always_on(world) == []


def test_each_spaces_always_on_bytes_are_bounded(world):
    rule(world, "a", instructions="a" * 300_000)
    with refused("capacity_exceeded") as error:
        rule(world, "b", instructions="b" * 300_000)
    assert "500,000 bytes of always-on Rules" in error["message"]
    rule(world, "b", TEAM, instructions="b" * 300_000)
    rule(world, "b", instructions="b" * 300_000, load_when="Rarely.")
    world.admin("content/delete", type="rules", name="a")
    rule(world, "b", instructions="b" * 300_000)


def test_no_existing_grant_covers_rules_and_their_tools_are_listed_only_if_of_use(world):
    old, new = world.author(TEAM, name="old"), world.author(TEAM, types=["rules"])
    assert not [name for name in tools(world, old) if "rule" in name or "skill" in name]
    assert "create_rule" in tools(world, new)
    with refused("permission_denied"):
        world.tool(old, "create_rule", name="engineering/a", instructions="x")
    rule(world, "a")
    assert [name for name in tools(world, old) if "rule" in name] == ["list_rules", "get_rule"]


def test_a_models_rule_in_a_shared_space_waits_for_a_person(world):
    writer, item = (
        world.author(TEAM, types=["rules"]),
        {"type": "rules", "space": TEAM, "name": "a"},
    )

    def served():
        return world.bootstrap("assigned")["rules"]["always_on"][0]["instructions"]

    def update(text):
        return world.tool(
            writer, "update_rule", name="engineering/a", expected_version=1, instructions=text
        )

    assert (
        "approves"
        in world.tool(writer, "create_rule", name="engineering/a", instructions="One.")["waiting"]
    )
    assert always_on(world) == []
    world.admin("content/approve", version=1, **item)
    assert update("Two.") == update("Two.")
    assert (update("Three.")["version"], served()) == (1, "One.")
    [queued] = world.admin("content/list", type="rules", awaiting=True)["items"]
    assert queued["waiting"] == 3
    with refused("version_conflict"):
        world.admin("content/approve", version=2, **item)
    with refused("invalid_params"):
        world.admin("content/activate", version=2, **item)
    assert world.admin("content/approve", version=3, **item)["item"]["vetted"]
    assert not world.admin("content/approve", version=3, **item)["changed"]
    assert served() == "Three."
    world.tool(writer, "update_rule", name="engineering/a", expected_version=3, instructions="No.")
    world.admin("content/reject", version=4, **item)
    assert (served(), world.admin("content/list", type="rules", awaiting=True)["items"]) == (
        "Three.",
        [],
    )


def test_a_models_own_rule_is_served_at_once_but_is_not_vetted(world):
    writer = world.author("own", types=["rules"])
    world.tool(writer, "create_rule", name="me/a", instructions="x", load_when="Sometimes.")
    assert world.tool(writer, "update_rule", name="me/a", expected_version=1, load_when="") == {
        "name": "me/a",
        "version": 2,
    }
    assert always_on(world) == ["me/a"]
    rule(world, "by-an-admin")
    assert [
        i["name"] for i in world.admin("content/list", type="rules", vetted=False)["items"]
    ] == ["a"]


def test_a_prompts_front_matter_is_replaced_like_any_field_and_is_no_part_of_it_when_empty(world):
    def front_matter():
        return world.admin("content/get", type="prompts", name="a")["definition"].get(
            "front_matter"
        )

    world.put("a", type="prompts", template="One.", front_matter={"model": "small"})
    world.put("a", type="prompts", template="Two.", front_matter={"model": "small"})
    assert front_matter() == {"model": "small"}
    world.put("a", type="prompts", template="Two.")
    assert front_matter() is None
    assert not world.put("a", type="prompts", template="Two.", front_matter={})["changed"]


def test_each_state_of_bootstrap_is_exactly_what_its_schema_says(world):
    """The server builds this result without validating it."""
    world.put("safe", type="rules", instructions="Be safe.")
    world.put("sql", type="rules", globs=["*.sql"], instructions="Use transactions.")
    answers = [world.bootstrap(who) for who in ("assigned", "unassigned", "stranded", "no-agents")]
    answers += [
        world.tool("pipeline", "bootstrap", primary_agent=False, agent_selection=selection)
        for selection in ("self", "none")
    ]
    assert len({answer["agent"]["status"] for answer in answers}) == 5
    assert len({answer["agent_catalog"]["status"] for answer in answers}) == 3
    for answer in answers:
        checked = BootstrapResult.model_validate(answer, strict=True).model_dump_json()
        assert checked == json.dumps(answer, separators=(",", ":"), ensure_ascii=False)
