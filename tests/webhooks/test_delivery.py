"""No event is lost: not through an outage, a failing store, or a sender that is cut off."""

import re
import threading
from datetime import datetime, timedelta
from itertools import count, pairwise

import pytest

from apistash_cli.local import webhooks
from apistash_cli.local.folder import Folder
from tests.support.clock import Clock
from tests.support.webhooks import PATH, deliver, receiving
from tests.support.wire import error, time_out
from tests.support.world import World


def publish(world, *names):
    for name in names:
        world.put(name)
    return [f"agent.create organization/{name}" for name in names]


def state(world, name="news"):
    return world.admin("webhooks/get", name=name)


def queued(world):
    """What is stored of queues, but for each one's record of how it went."""
    keys = [(item["pk"]["S"], item["sk"]["S"]) for _, item in world.items()]
    return [key for key in keys if key[0].startswith("outbox#") and key[1] != "outbox"]


@pytest.mark.thorough
def test_an_outage_of_an_hour_loses_nothing_and_keeps_the_order(world, receiver, later, logs):
    receiver.add(world).status, made = 503, []
    for minute in range(62):
        made += publish(world, f"at-{minute}") if minute % 10 == 0 else []
        later(minutes=1)
    seen = state(world)
    assert (seen["state"], seen["waiting"]) == ("failing", 7)
    assert seen["problem"] == "The receiver answered HTTP 503."
    times = [int(each.headers["webhook-timestamp"]) for each in receiver.server.seen]
    waits = [round((b - a) / 60) for a, b in pairwise(times)]
    assert (waits[:3], 12 <= waits[-1] <= 15, len(set(receiver.ids()))) == ([1, 1, 2], True, 1)
    later(minutes=15)
    said = re.findall(r'"receiver":"(\w+)"', logs())
    assert (said[0], said[-1]) == ("failing", "down")  # which the alarm counts

    receiver.status = 200
    later(minutes=15)
    assert receiver.told() == made
    assert (state(world)["state"], state(world)["given_up"], queued(world)) == ("working", 0, [])


def test_a_receiver_that_hangs_delays_no_other(world, receiver, other):
    asked, go_on = threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        go_on.wait(60)
        return 200

    receiver.add(world, "a-slow-one").status = hang
    other.add(world)
    try:
        made = publish(world, "a")
        webhooks.feed(world.stack)
        assert asked.wait(60)
        made += publish(world, "b")
        webhooks.feed(world.stack)
        other.wait_for(2)
        assert (other.told(), receiver.told()) == (made, [])
    finally:
        go_on.set()
    deliver(world)
    assert receiver.told() == made  # once each, though two senders were started


@pytest.mark.thorough
def test_what_waits_goes_to_a_new_address_at_once(world, other):
    with receiving() as gone:
        gone.add(world)
        gone.server.respond = lambda handler: handler.connection.close()
        made = publish(world, "a")
        deliver(world)
    assert state(world)["problem"] == "The receiver broke off its reply."
    world.admin("webhooks/update", name="news", receiver=other.given())
    deliver(world)
    assert (other.told(), other.ids()) == (made, gone.ids())


@pytest.mark.thorough
@pytest.mark.parametrize("format", ["standard", "slack"])
def test_a_message_that_is_refused_blocks_no_other(world, receiver, later, format):
    receiver.add(world, format=format).status = lambda body: 400 if "bad" in str(body) else 200
    publish(world, "bad", "good")
    deliver(world)
    later(minutes=1)
    assert (len(receiver.accepted), state(world)["waiting"]) == (1, 1)
    receiver.status = 200
    later(minutes=2)
    assert ["bad" in str(body) for body in receiver.accepted] == [False, True]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"retry_after": 600}, timedelta(minutes=10)),
        (429, {"retry_after": 999_999_999}, timedelta(hours=1)),
        (503, {"retry_after": "soon"}, timedelta(seconds=27)),
        (410, {}, timedelta(days=3)),
    ],
)
def test_it_waits_as_the_receiver_asks_until_a_test_is_accepted(
    world, receiver, status, headers, wait
):
    receiver.add(world).status, receiver.headers = status, headers
    made = publish(world, "a")
    deliver(world, retry=True)
    seen = state(world)
    waited = datetime.fromisoformat(seen["retry_at"]) - datetime.fromisoformat(
        seen["failing_since"]
    )
    assert abs(waited - wait) <= timedelta(seconds=3)
    receiver.status = 200
    made += publish(world, "b")
    deliver(world, retry=True)
    assert len(receiver.server.seen) == 1
    world.admin("webhooks/test", name="news")
    deliver(world)
    assert receiver.told() == ["webhook.test news", *made]


@pytest.mark.thorough
def test_a_receiver_that_says_it_is_gone_still_sets_off_the_alarm(world, receiver, later, logs):
    receiver.add(world).status = 410
    publish(world, "a")
    deliver(world)
    assert '"receiver":"down"' not in logs()
    later(minutes=61)
    assert ('"receiver":"down"' in logs(), len(receiver.server.seen)) == (True, 1)


@pytest.mark.thorough
def test_a_write_that_the_local_stream_had_not_delivered_is_sent_after_a_restart(
    receiver, tmp_path
):
    world = World(folder := Folder(tmp_path))
    world.admin("accounts/put")
    receiver.add(world)
    made = publish(world, "a")
    for _ in range(2):  # the second start has nothing left to send
        folder.close()
        deliver(World(folder := Folder(tmp_path)))
        assert receiver.told() == made
    folder.close()


@pytest.mark.thorough
def test_a_message_is_given_up_after_three_days_and_counted(world, receiver, later):
    receiver.add(world).status = 500
    publish(world, "old")
    later(days=2)
    made = publish(world, "new")
    later(hours=23)
    assert (state(world)["waiting"], state(world)["given_up"]) == (2, 0)
    receiver.status = 200
    later(hours=2)
    assert (receiver.told(), state(world)["given_up"]) == (made, 1)


@pytest.mark.thorough
@pytest.mark.parametrize("applied", [False, True])
def test_a_store_that_fails_from_any_request_on_loses_nothing(
    world, receiver, later, monkeypatch, applied
):
    """To what is stored, that is the same as the function being killed there."""
    clock = Clock(monkeypatch)
    monkeypatch.setattr("time.sleep", lambda _: clock.sleep(5))
    receiver.add(world)
    deliver(world)
    for nth in count():
        made, sent, receiver.accepted = publish(world, f"a{nth}", f"b{nth}"), count(), []

        def fail(_, forward, sent=sent, nth=nth):
            if (number := next(sent)) == nth and applied:
                forward()
            return None if number < nth else time_out() if applied else error("Throttling", 500)

        with world.wire.hooked(fail):
            deliver(world)
        later(minutes=2)
        assert (list(dict.fromkeys(receiver.told())), queued(world)) == (made, []), nth
        if next(sent) <= nth:
            break
    assert nth > 12
    assert len(set(receiver.ids())) == 2 * (nth + 1)  # a repeat keeps its ID
    assert applied or len(receiver.ids()) > 2 * (nth + 1)


@pytest.mark.thorough
def test_an_event_that_comes_at_any_moment_of_a_sending_needs_no_schedule(world, receiver):
    receiver.add(world)
    requests = []
    for name in "abcd":  # a cold instance makes more
        publish(world, name)
        with world.wire.recording() as sent:
            deliver(world)
        requests.append(len(sent))
    for nth in range(4, min(requests) + 1):  # the first three only queue
        made, receiver.accepted = publish(world, f"a{nth}"), []

        def another(made=made, nth=nth):
            made += publish(world, f"b{nth}")
            started = set(world.stack.background)
            webhooks.feed(world.stack)
            for thread in world.stack.background - started:
                thread.join()

        with world.wire.before(None, another, nth):
            deliver(world)
        assert (list(dict.fromkeys(receiver.told())), queued(world)) == (made, []), nth


@pytest.mark.thorough
def test_a_write_that_failed_tells_nobody(world, receiver):
    receiver.add(world)
    with world.wire.before("TransactWriteItems", lambda: world.put("a")):
        world.put("a")  # its first transaction loses the race, and it then has nothing to change
    deliver(world)
    assert receiver.told() == ["agent.create organization/a"]


@pytest.mark.thorough
def test_a_deployed_function_sends_nothing_to_its_own_machine(world, receiver, tmp_path):
    context = world.stack.functions["WebhooksFunction"].context
    del context["is_local"]
    with receiving(tmp_path) as secure:
        receiver.add(world, "plain")
        secure.add(world, "secure")
        made = publish(world, "a")
        deliver(world)
        assert state(world, "plain")["problem"] == "The receiver needs HTTPS."
        assert state(world, "secure")["problem"] == "The receiver is not on the public internet."
        assert receiver.server.seen == secure.server.seen == []

        world.stack.allow_loopback_tools(secure.server.ca_file)  # the control
        world.admin("webhooks/test", name="secure")
        deliver(world)
        assert secure.told()[1:] == made


@pytest.mark.thorough
def test_no_redirect_is_followed_and_no_secret_is_shown(world, receiver, other, logs):
    receiver.add(world, events=["audit"]).status = 307
    receiver.headers = {"location": other.url, "body": receiver.url.encode()}
    deliver(world)
    shown = str([world.admin("webhooks/list"), world.audit(), world.items()]) + logs()
    assert ("A redirect is not followed" in shown, other.server.seen) == (True, [])
    for secret in (PATH[7:16], PATH[-8:], receiver.secret[6:]):
        assert (secret in shown, secret in str(world.stack.parameter_store.values)) == (False, True)


def test_the_schedule_makes_one_request_when_nothing_waits(world, receiver):
    receiver.add(world)
    publish(world, "a")
    deliver(world)
    with world.wire.recording() as sent:
        webhooks.retry(world.stack)
    assert [each.operation for each in sent] == ["Query"]
