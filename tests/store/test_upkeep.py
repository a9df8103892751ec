"""What the sweep finishes by itself."""

import json
from datetime import timedelta

import pytest

from apistash.models.records.core import now
from tests.support.clock import Clock
from tests.support.wire import error
from tests.support.world import refused

THROTTLED = error("ProvisionedThroughputExceededException")


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return Clock(monkeypatch)


def scheduled_sweep(world):
    return world.stack.invoke("ManageFunction", {"sweep": True})


def texts(world):
    return [item for table, item in world.items() if table == "apistash-versions"]


def rewrite(world, change):
    """Changes stored items directly."""
    world.rewind([(table, change(dict(item))) for table, item in world.items()])


def test_the_schedule_finishes_a_deletion_that_was_cut_off(world):
    before = len(texts(world))
    world.admin("members/put", user="brief@example.com")
    world.put("a", "user:brief@example.com")
    cut = lambda sent, _: THROTTLED if sent.operation == "BatchWriteItem" else None  # noqa: E731
    with world.wire.hooked(cut):
        assert not world.admin("members/delete", user="brief@example.com", with_content=True)[
            "swept"
        ]
    assert len(texts(world)) > before
    assert scheduled_sweep(world) == {"swept": True}
    assert len(texts(world)) == before


def fail_to_set_a_secret(world):
    def throttle_the_commit(sent, _):
        return THROTTLED if "#secrets" in str(sent.request) and "Write" in sent.operation else None

    with world.wire.hooked(throttle_the_commit), refused("internal_error"):
        world.admin("secrets/set", name="token", host="localhost", value="a dummy value")
    assert list(world.stack.parameter_store.values.values()) == ["a dummy value"]


def test_a_secret_that_was_never_recorded_goes_with_its_account(world):
    fail_to_set_a_secret(world)
    world.admin("accounts/delete")
    assert not world.stack.parameter_store.values


def test_a_secret_that_was_never_recorded_goes_once_its_write_cannot_finish(world):
    fail_to_set_a_secret(world)
    scheduled_sweep(world)
    assert world.stack.parameter_store.values

    def an_hour_ago(item):
        if item["pk"]["S"] == "trash":
            due = {"not_before": (now() - timedelta(hours=1)).isoformat()}
            item["data"] = {"S": json.dumps(json.loads(item["data"]["S"]) | due)}
        return item

    rewrite(world, an_hour_ago)
    scheduled_sweep(world)
    assert not world.stack.parameter_store.values
