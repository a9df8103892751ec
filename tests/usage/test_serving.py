"""`apistash serve` feeds the usage function by itself, and loses nothing when it is killed."""

import time

import pytest

from apistash.models.keys import hash_key, new_key
from apistash.operations import ops
from apistash_cli.local.subscription import Subscription
from apistash_cli.remote.api import Api
from tests.support.command import serving

ITEM = {"account": "a", "type": "agents", "name": "role"}
NAMED = {"primary_agent": False, "agent_selection": "named", "agent": "role"}


@pytest.mark.thorough
def test_counts_equal_the_calls_made_through_a_kill_and_a_restart(tmp_path):
    key = new_key()

    def start_tasks(server, count):
        for _ in range(count):
            Api(server.url, key).result_of("/v1/bootstrap", NAMED)

    def loads(server):
        return Api(server.url, server.key).admin(ops.usage.get(**ITEM))["loads"]

    with serving(tmp_path, "--empty") as server:
        api = Api(server.url, server.key)
        api.admin(ops.accounts.put(account="a", scope="organization"))
        api.admin(ops.content.put(definition={"identity": "You are."}, **ITEM))
        api.admin(ops.connections.create(account="a", name="k", key_hash=hash_key(key)))
        start_tasks(server, 3)
        deadline = time.monotonic() + 60
        while loads(server) < 3 and time.monotonic() < deadline:
            time.sleep(0.2)
        assert loads(server) == 3
        start_tasks(server, 2)  # and it is killed at once
    for _ in range(2):
        with serving(tmp_path) as server:
            assert loads(server) == 5


def test_lines_that_were_delivered_just_before_a_kill_are_not_counted_again(world, feed, tmp_path):
    subscription = Subscription(tmp_path)
    world.bootstrap("assigned")
    world.bootstrap("assigned")
    first, second = (event["message"] for event in feed.take())
    subscription.offer(first)
    kept = (tmp_path / "usage.waiting").read_bytes()
    subscription.deliver(world.stack)
    (tmp_path / "usage.sending").write_bytes(kept + kept[:40])  # with a line that was cut short
    subscription.offer(second)
    Subscription(tmp_path).deliver(world.stack)
    assert feed.loads() == {"team:engineering/code-reviewer": 2}
    assert list(tmp_path.iterdir()) == []
