"""/v1/admin/batch: each step is checked, audited, logged and counted as if it came alone."""

import json

import pytest

from apistash.models.keys import hash_key, new_key
from tests.support.clock import Clock
from tests.support.feed import feeding
from tests.support.wire import error
from tests.support.world import refused


def step(operation, **request):
    return {"operation": operation, "request": {"account": "example"} | request}


def teams(*names):
    return [step("teams/put", name=name) for name in names]


def batch(world, steps, by=None):
    return world.admin("batch", by, account=None, steps=steps)


def made(world):
    """The teams whose names have one letter, and the targets of their audit entries."""
    listed = [team["name"] for team in world.admin("teams/list")["items"]]
    logged = sorted(each["target"] for each in world.audit() if each["action"] == "team.create")
    assert listed == logged
    return "".join(name for name in listed if len(name) == 1)


def test_steps_run_in_order_until_one_is_refused(world):
    joins = step("members/put", user="new@example.com", teams=["a"])
    result = batch(world, [*teams("a"), joins, *teams("No Name", "b")])
    assert result["answers"] == [{"changed": True}] * 2
    assert result["error"]["code"] == "invalid_params"
    assert made(world) == "a"


def test_each_step_needs_its_own_permission_and_a_key_that_still_works(world):
    asked = [{"operation": "whoami"}, *teams("a")]
    result = batch(world, asked, "assigned")
    assert (len(result["answers"]), result["error"]["code"]) == (1, "permission_denied")
    revoked = [*teams("a"), step("connections/revoke", name="administrator"), *teams("b")]
    assert batch(world, revoked, "administrator")["error"]["code"] == "unauthenticated"
    assert made(world) == "a"
    for steps in (asked, "no list"):
        with refused("unauthenticated"):
            batch(world, steps, "administrator")


@pytest.mark.parametrize(
    ("steps", "code"),
    [([], "invalid_params"), (teams("a") * 51, "limit_exceeded"), (["a"], "invalid_params")],
)
def test_a_bad_batch_is_refused_whole(world, steps, code):
    with refused(code):
        batch(world, steps)
    assert made(world) == ""


def test_a_batch_holds_no_batch(world):
    inner = {"operation": "batch", "request": {"steps": teams("a")}}
    assert batch(world, [inner])["error"]["code"] == "method_not_found"


def test_a_slow_batch_stops_in_time_and_says_how_far_it_got(world, monkeypatch):
    clock = Clock(monkeypatch)
    with world.wire.before("TransactWriteItems", lambda: clock.sleep(6), nth=2):
        result = batch(world, teams("a", "b", "c"))
    assert (len(result["answers"]), result["error"], made(world)) == (2, None, "ab")


def test_large_answers_end_a_batch_before_its_reply_is_too_large(world):
    world.put("large", identity="x" * 380_000)
    result = batch(world, [step("content/get", type="agents", name="large")] * 20)
    assert (len(result["answers"]), result["error"]) == (2, None)


def test_a_failure_of_the_store_is_one_steps_error(world):
    writes = []

    def fail_the_second(sent, _):
        writes.extend([sent] * (sent.operation == "TransactWriteItems"))
        return error("AccessDeniedException") if len(writes) == 2 else None

    with world.wire.hooked(fail_the_second):
        result = batch(world, teams("a", "b", "c"))
    assert (len(result["answers"]), result["error"]["code"]) == (1, "internal_error")
    assert made(world) == "a"


def test_each_step_logs_a_line_with_none_of_its_text(world, logs):
    key = new_key()
    steps = [step("connections/create", name="c", key_hash=hash_key(key)), step(key)]
    logs()
    reply = world.post("/v1/admin/batch", "administrator", {"steps": steps})
    lines = [json.loads(line) for line in logs().splitlines() if '"level"' in line]
    assert [(each.get("operation"), each.get("step"), each["outcome"]) for each in lines] == [
        ("connections/create", 0, "ok"),
        (None, 1, "method_not_found"),
        ("batch", None, "ok"),
    ]
    assert {each["request_id"] for each in lines} == {reply.headers["x-request-id"]}
    assert not any(secret in str(lines) + reply.text for secret in (key, hash_key(key)))


@pytest.mark.parametrize(("steps", "status"), [(3, 200), (4, 429)])
def test_each_step_counts_towards_the_calls_of_a_minute(world, steps, status):
    who, asked = world.connect("loop", calls_per_minute=3), {"operation": "whoami"}
    with feeding(world) as feed:
        batch(world, [asked] * steps, who)
        feed.deliver()
    assert world.post("/v1/admin/batch", who, {"steps": [asked]}).status_code == status
