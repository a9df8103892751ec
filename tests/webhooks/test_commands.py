"""Webhooks as people meet them: the command, the dashboard, `apistash serve` and a backup."""

import re
from functools import partial

import pytest

from apistash.operations import ops
from apistash_cli.local import webhooks
from apistash_cli.remote.api import Api
from tests.support.command import serving
from tests.support.reviewing import TEAM, propose
from tests.support.visitor import Visitor, words
from tests.support.webhooks import deliver
from tests.support.world import World

pytestmark = pytest.mark.thorough


def secret_in(text):
    return re.search(r"whsec_[\w+/=]+", text)[0]


def stored(world):
    keys = [item["pk"]["S"] for table, item in world.items() if table != "apistash-audit"]
    kept = [key for key in keys if re.search("^outbox#|#webhooks$|^trash", key)]
    return kept + list(world.stack.parameter_store.values)


def test_a_maintainer_adds_tests_mends_and_deletes_one(world, cli, receiver, relay):
    ann = partial(cli, "webhooks", APISTASH_KEY=world.keys["ann"])
    added = ann("add", "reviews", stdin=f"\ufeff {receiver.url}\r\n")
    receiver.secret = secret_in(added.out)
    assert (TEAM in added.out, receiver.url in added.out + added.err) == (True, False)
    assert "exists already" in ann("add", "reviews", stdin=receiver.url, code=1).err
    assert "not sent the test" in ann("test", "reviews", "--wait", 0, code=1).err
    with webhooks.running(world.stack):
        assert "accepted" in ann("test", "reviews").out
        receiver.status = 404
        assert "HTTP 404" in ann("test", "reviews", code=1).out
    assert receiver.accepted[0]["data"]["url"] == f"{relay.url}/dashboard/accounts/example/webhooks"
    deliver(world)
    assert "failing\tThe receiver answered HTTP 404." in ann("list").out
    assert "webhook.test\tThe receiver answered" in ann("show", "reviews").out

    assert "--address" in ann("update", "reviews", "--format", "slack", code=1).err
    options = ("--address", "--format", "slack", "--events", "comments, audit", "--json")
    changed = ann("update", "reviews", *options, stdin=receiver.url).json
    assert (changed["events"], changed["state"]) == (["comments", "audit"], "working")
    assert changed["signing_secret"] is None
    assert "(slack)" in ann("update", "reviews", "--address", stdin=receiver.url).out
    assert "Nothing to change" in ann("update", "reviews", "--space", TEAM).out
    assert "are erased" in ann("delete", "reviews", code=1).err
    ann("delete", "reviews", "--yes")
    assert stored(world) == []


def test_the_dashboard_shows_the_secret_to_its_maker_and_a_failure_on_the_home_page(
    world, receiver
):
    ann, bob = Visitor(world, "ann"), Visitor(world, "bob")
    form = ann.open("webhooks", "set")
    refused = ann.send(form, name="Bad Name", secret=receiver.url)
    assert (refused.status_code, "T0PSECRET" in refused.text) == (400, False)
    made = ann.send(form, name="reviews", secret=receiver.url)
    receiver.secret = secret_in(words(made))
    assert ("T0PSECRET" in made.text, "whsec_" in bob.http.get(made.url).text) == (False, False)
    bob.send(bob.open("webhooks", "test"))
    deliver(world)
    assert "The receiver accepted it." in bob.read("webhooks")
    assert "The webhook" not in bob.read("")

    receiver.status = 500
    propose(world)
    deliver(world)
    assert "The webhook reviews is failing. The receiver answered HTTP 500." in bob.read("")
    assert re.search("Waiting: 1 message.*HTTP 500. agent.propose", bob.read("webhooks"))
    assert "reviews" not in Visitor(world, "cy").read("webhooks")


def test_saving_the_form_of_a_deleted_teams_webhook_does_not_widen_it(world, receiver):
    receiver.add(world, spaces=["team:legal"])
    world.admin("teams/delete", name="legal", with_content=True)
    admin = Visitor(world)
    answer = admin.send(admin.open("webhooks", "save"), events=["audit"])
    assert ("no team 'legal'" in words(answer), "teams have been deleted" in words(answer)) == (
        True,
        True,
    )
    assert world.admin("webhooks/get", name="news")["spaces"] == ["team:legal"]


@pytest.mark.parametrize("deletion", ["webhooks/delete", "accounts/delete"])
def test_a_deletion_leaves_nothing_even_while_it_is_sending(world, receiver, deletion):
    def delete(_):
        world.admin(deletion, **({"name": "news"} if "webhooks" in deletion else {}))
        return 500

    receiver.add(world).status = delete
    assert len(stored(world)) == 2
    world.put("a")
    world.put("b")
    deliver(world)
    assert (len(receiver.server.seen), stored(world)) == (1, [])


def test_a_restore_sends_nothing_and_keeps_all_but_the_address(
    world, cli, relay, receiver, tmp_path
):
    receiver.add(world, by="ann", events=["audit"])
    propose(world)
    cli("backup", file := tmp_path / "backup.jsonl")
    assert not re.search("T0PSECRET|whsec_", file.read_text())
    fresh = World()
    relay.stack, fresh.keys = fresh.stack, world.keys
    cli("restore", file, APISTASH_KEY=fresh.operator_key)
    seen = fresh.admin("webhooks/get", "ann", name="news")
    assert (seen["state"], seen["events"], seen["spaces"]) == ("paused", ["audit"], [TEAM])
    assert fresh.admin("accounts/get")["usage"]["webhooks"] == 1

    # The restored log is still in the stream when the webhook gets its address.
    fresh.admin("webhooks/update", "ann", name="news", receiver=receiver.given())
    fresh.put("new", TEAM)
    deliver(fresh)
    assert receiver.told() == [f"agent.propose {TEAM}/new"]


def test_the_local_server_sends_by_itself_and_loses_nothing_when_killed(tmp_path, receiver):
    def admin(request):
        return Api(server.url, server.key).admin(request.but(account="example"))

    def publish(name):
        admin(ops.content.put(type="agents", name=name, definition={"identity": "Text."}))

    with serving(tmp_path, "--empty") as server:
        admin(ops.accounts.put())
        admin(ops.webhooks.create(name="news", receiver=receiver.given()))
        receiver.status = 503
        publish("queued")
        while not admin(ops.webhooks.get(name="news"))["retry_at"]:
            continue
        publish("just-written")
    receiver.status = 200
    with serving(tmp_path, "--empty") as server:
        publish("after")
        admin(ops.webhooks.test(name="news"))  # in place of waiting for the back-off
        receiver.wait_for(4, seconds=240)
    names = [body["data"]["item"]["name"] for body in receiver.accepted if body["data"]["item"]]
    assert names == ["queued", "just-written", "after"]
