"""A Connection past its calls per minute is stopped for a while, and no other is."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from apistash.models.keys import Credential, hash_key
from apistash.services.call import Call
from apistash.store.store import Store
from apistash_cli.local import template
from tests.support.feed import logged_at
from tests.support.signing_in import Browser, Client
from tests.support.visitor import Visitor
from tests.support.world import EVERYTHING, refused

START = {"primary_agent": True}


def run_away(world, feed, calls=4, **settings):
    who = world.connect("loop", calls_per_minute=3, **settings)
    for _ in range(calls):
        world.bootstrap(who)
    events = feed.take()
    feed.deliver(events)
    return who, events


def test_past_its_limit_a_key_gets_429_at_every_door_for_a_minute(world, feed):
    who, events = run_away(world, feed, admin=True)
    replies = [
        world.post("/v1/bootstrap", who, START),
        world.post("/v1/sync", who, {}),
        world.post("/v1/admin/whoami", who, {}),
        world.rpc(who, "tools/call", {"name": "bootstrap", "arguments": START}),
        world.rpc(who, "tools/list", era="legacy"),
        world.post("/mcp", who, [{"jsonrpc": "2.0", "id": 1, "method": "ping"}]),
    ]
    for reply in replies:
        assert (reply.status_code, "rate_limited" in reply.text) == (429, True)
        assert 0 < int(reply.headers["retry-after"]) <= 60
    assert world.bootstrap("assigned")
    with time_machine.travel(datetime.now(UTC) + timedelta(seconds=61)):
        feed.deliver(events)  # again, which must not stop it again
        feed.deliver()
        assert world.bootstrap(who)


def test_the_mark_is_read_in_the_calls_one_request_and_only_if_there_is_a_limit(world, feed):
    who, _ = run_away(world, feed, calls=3)  # at the limit, and not past it
    for key, marks in ((who, 1), ("assigned", 0)):
        world.bootstrap(key)
        with world.wire.recording() as sent:
            world.bootstrap(key)
        [request] = sent
        assert str(request.request).count("apistash-usage") == marks


@pytest.mark.parametrize("limit", [4, None])
@pytest.mark.thorough
def test_raising_or_removing_the_limit_lifts_a_stop_at_once(world, feed, limit):
    who, _ = run_away(world, feed)
    with refused("rate_limited"):
        world.bootstrap(who)
    world.admin("connections/update", name=who, calls_per_minute=limit)
    assert world.bootstrap(who)


@pytest.mark.parametrize(("gap", "stopped"), [(59, ["c"]), (60, [])])
def test_any_60_seconds_count_whatever_order_their_batches_come_in(feed, gap, stopped):
    late = datetime.now(UTC).replace(second=10, microsecond=0)
    for moment in (late, late - timedelta(seconds=gap)):
        answer = feed.deliver([logged_at(moment, "a", "c", [], limit=3) for _ in range(2)])
    assert answer["stopped"] == stopped


@pytest.mark.thorough
def test_a_call_that_is_handed_to_another_function_counts_once(world, feed):
    who = world.author("own", calls_per_minute=2, capabilities=EVERYTHING)
    for name, stopped in (("a", 0), ("b", 0), ("c", 1)):
        world.tool(who, "create_agent", name=f"me/{name}", identity="You are.")
        assert len(feed.deliver()["stopped"]) == stopped


@pytest.mark.thorough
def test_a_sign_in_may_make_6000_calls_a_minute_and_a_key_any_number(world, feed):
    token = Client(Browser.invited(world), "apistash").sign_in().access

    def repeat(who, times):
        feed.take()
        world.bootstrap(who, door="rest")
        [event] = feed.take()
        return feed.deliver([event | {"id": f"{event['id']} {n}"} for n in range(times)])["stopped"]

    assert (repeat("assigned", 6_001), repeat(token, 6_000)) == ([], [])
    assert repeat(token, 1)
    with refused("rate_limited"):
        world.bootstrap(token, door="rest")
    world.admin("sign_in/put", sign_in={"connection": {"calls_per_minute": 9_000}})
    assert world.bootstrap(token, door="rest")


@pytest.mark.thorough
def test_an_admin_who_is_in_the_dashboard_can_lift_their_own_stop(world, feed):
    who = world.connect("loop", admin=True, calls_per_minute=3)
    visitor = Visitor(world, who)
    for _ in range(4):
        world.bootstrap(who)
    feed.deliver()
    assert "loop made over 3 calls in a minute" in visitor.read("")
    visitor.send(visitor.open("connection?name=loop"), calls_per_minute="")
    assert world.bootstrap(who)


def test_a_store_with_only_the_first_four_tables_serves_a_key_that_has_a_limit(world):
    who = world.connect("loop", calls_per_minute=3)
    tables = {t: template.table_name(t) for t in ("access", "content", "versions", "audit")}
    call = Call.by(Store(world.dynamodb, tables), Credential(hash_key(world.key(who))), {})
    assert call.caller().connection.name == who


@pytest.mark.thorough
def test_the_command_and_a_workspace_file_set_and_clear_the_limit(world, feed, cli, tmp_path):
    def limit():
        return cli("connections", "show", "loop", "--json").json["calls_per_minute"]

    who, _ = run_away(world, feed, admin=True)
    assert "over 3 calls in a minute" in cli("usage", code=1, APISTASH_KEY=world.key(who)).err
    assert (
        "whole number" in cli("connections", "update", who, "--calls-per-minute", "x", code=1).err
    )
    for given, expected in (("600", 600), ("", None)):
        cli("connections", "update", who, "--calls-per-minute", given)
        assert limit() == expected
    assert "no limit" in cli("connections", "show", who).out
    file = tmp_path / "workspace.yaml"
    for given, expected in (("50", 50), ("null", None)):
        connections = f"connections: [{{name: loop, calls_per_minute: {given}}}]"
        file.write_text(f"account: example\nscope: organization\n{connections}")
        cli("apply", file)
        assert limit() == expected


@pytest.mark.thorough
def test_view_as_says_that_a_stopped_connection_is_refused(world, feed):
    who, _ = run_away(world, feed)
    admin, page = Visitor(world), f"view-as?connection={who}"
    said = admin.read(page)
    assert ("over 3 calls in a minute" in said, "Visible" in said) == (True, False)
    world.admin("connections/update", name=who, calls_per_minute=100)
    assert "Visible" in admin.read(page)
