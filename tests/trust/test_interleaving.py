"""Pauses a call before each of its requests, ends its access, and publishes."""

import pytest

from tests.support.webhooks import UNUSED_RECEIVER
from tests.support.world import Refused, World
from tests.trust.operations import (
    ADMIN_READS,
    CUSTOM_CALL,
    READS,
    RULE_READS,
    SKILL_READS,
    TEAM,
    WRITES,
    furnished,
    propose,
    publish,
    publish_rules,
    publish_skill,
    sweep_later,
)

ENDINGS = {
    "revoked": ("connections/revoke", {"name": "writer"}),
    "left the team": ("members/put", {"user": "dev@example.com", "teams": []}),
    "lost its capabilities": ("connections/update", {"name": "writer", "capabilities": []}),
    "no longer an admin": ("connections/update", {"name": "writer", "admin": False}),
}
STORE_A_SECRET = ("secrets/set", "webhooks/create", "webhooks/update")
QUICK = ("agent_context", "update_agent")
OPERATIONS = READS | {"custom": CUSTOM_CALL} | ADMIN_READS | WRITES
MARKER = "forbidden"


def publish_and_add(world, text):
    publish(world, text)
    world.put(text, TEAM)


def replace_first_version(world, text):
    world.admin("content/delete", type="agents", space=TEAM, name="a")
    world.put("a", TEAM, description=text)
    world.put("a", TEAM)


def add_and_delete(world, text):
    world.put(text, TEAM)
    world.admin("content/delete", type="agents", space=TEAM, name=text)


def assign(world, text):
    world.connect(text, assignment={"space": TEAM, "name": "code-reviewer"})


def review_a_new_team(world, text):
    world.admin("teams/put", name=text)
    world.admin("review/set", spaces=[{"space": f"team:{text}"}])


# How to write a text where a read shows it, for the reads that `publish_and_add` does not reach.
SHOWING = {
    **dict.fromkeys(RULE_READS, publish_rules),
    **dict.fromkeys([*SKILL_READS, "skills/read"], publish_skill),
    "get_agent at a version": replace_first_version,
    "accounts/get": lambda world, text: world.admin("hosts/update", allow=[f"{text}.invalid"]),
    "teams/list": lambda world, text: world.admin("teams/put", name=text),
    "members/list": lambda world, text: world.admin("members/put", user=f"{text}@example.com"),
    "connections/list": assign,
    "content/assignees": assign,
    "content/deleted": add_and_delete,
    "content/joined": lambda world, text: world.put(text, TEAM, "rules", instructions=text),
    "review/get": review_a_new_team,
    "proposals/list": lambda world, text: propose(world, None, text, template=text),
    "proposals/start": lambda world, text: world.put("draft", identity=text),
    "proposals/get": lambda world, text: world.admin(
        "proposals/comment", proposal=world.proposals["theirs"], comment=text
    ),
    "webhooks/list": lambda world, text: world.admin(
        "webhooks/create", name=text, receiver=UNUSED_RECEIVER
    ),
    "secrets/list": lambda world, text: world.admin(
        "secrets/set", name=text, host="localhost", value="a dummy value"
    ),
}


# A member's key needs no admin's rights for these.
ANYBODYS = ("library/use", "proposals/create", "proposals/comment", "proposals/withdraw")


def cases(names, endings):
    return [
        pytest.param(n, e, marks=() if n in QUICK else pytest.mark.thorough)
        for n in names
        for e in endings
    ]


@pytest.fixture(scope="module")
def start():
    world = furnished()
    return world, world.items()


def end(world, ending):
    operation, request = ENDINGS[ending]
    world.admin(operation, **request)


def said(operation, world):
    try:
        return str(operation(world))
    except Refused as refusal:
        return str(refusal)


@pytest.mark.parametrize(
    ("name", "ending"),
    cases([*READS, "custom"], list(ENDINGS)[:3])
    + cases(ADMIN_READS, ["revoked", "no longer an admin"]),
)
def test_a_running_call_never_returns_what_was_written_after_its_access_ended(start, name, ending):
    (world, items), operation, show = start, OPERATIONS[name], SHOWING.get(name, publish_and_add)

    def prepare():
        world.rewind(items)
        if ending == "left the team":  # warm, on all but the latest write; the rest start cold
            said(operation, world)
            show(world, "older")

    def end_and_publish():
        end(world, ending)
        show(world, MARKER)

    prepare()  # the control: while its access lasts, the same paused call does show the marker
    with world.wire.before(None, lambda: show(world, MARKER)):
        assert MARKER in said(operation, world)
    prepare()
    with world.wire.recording() as sent:
        said(operation, world)
    for nth in range(1, len(sent) + 1):
        prepare()
        with world.wire.before(None, end_and_publish, nth):
            answer = said(operation, world)
        assert MARKER not in answer, nth
        assert "internal_error" not in answer, nth


@pytest.mark.parametrize(
    ("name", "ending"),
    cases([n for n in WRITES if "/" not in n], list(ENDINGS)[:3])
    + cases(ANYBODYS, ["revoked"])
    + cases(
        [n for n in WRITES if "/" in n and not n.startswith(("accounts", *ANYBODYS))],
        ["revoked", "no longer an admin"],
    ),
)
def test_a_write_whose_right_ends_before_it_commits_changes_nothing(start, name, ending):
    (world, items), operation = start, OPERATIONS[name]
    world.rewind(items)
    operation(world)  # the control: with its right, it changes something
    assert world.items() != items
    world.rewind(items)
    if name in STORE_A_SECRET:  # so that the sweep below finds nothing else to take
        sweep_later(world)
    after_the_end = []

    def end_it():
        end(world, ending)
        after_the_end.append((world.items(), dict(world.stack.parameter_store.values)))

    with world.wire.before("TransactWriteItems", end_it), pytest.raises(Refused) as refusal:
        operation(world)
    assert refusal.value.code in ("unauthenticated", "permission_denied", "method_not_found")
    if name in STORE_A_SECRET:  # it first notes the value as trash, in a write of its own
        sweep_later(world)
    assert world.items() == after_the_end[0][0]
    assert world.stack.parameter_store.values.items() <= after_the_end[0][1].items()


@pytest.mark.thorough
def test_a_store_that_lags_for_inconsistent_reads_changes_no_answer():
    world = furnished()
    items, operations = world.items(), [*READS.values(), *ADMIN_READS.values()]
    fresh = [operation(world) for operation in operations]
    world.rewind(items)
    world.wire.lag_behind(World())
    assert world.dynamodb.scan(TableName="apistash-content")["Items"] == []  # so it does lag
    assert [operation(world) for operation in operations] == fresh


def test_an_item_deleted_between_its_head_and_its_text_is_missing_and_no_failure(start):
    world, items = start
    world.rewind(items)
    purge = {"type": "agents", "space": TEAM, "name": "code-reviewer", "purge": True}
    with world.wire.before("BatchGetItem", lambda: world.admin("content/delete", **purge)):
        assert READS["bootstrap"](world)["agent"]["status"] == "assignment_unavailable"
