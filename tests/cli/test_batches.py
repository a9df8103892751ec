"""`apply` and `push` send their changes in batches, and say exactly how far they got."""

import json
import time

import pytest

from tests.support.clock import Clock
from tests.support.feed import feeding
from tests.support.files import skill, write
from tests.support.outages import sends
from tests.support.signing_in import DEV, Browser, Client
from tests.support.skills import read

thorough = pytest.mark.thorough


@pytest.fixture
def apply(world, cli, tmp_path):
    """Applies these fields. `through(send, event)` stands between the command and the server."""

    def apply(*options, through=lambda send, _: send(), code=0, key=None, **fields):
        file = write(tmp_path, {"w.json": json.dumps({"account": "example"} | fields)}) / "w.json"
        requests = []

        def invoke(function, event):
            requests.append(event)
            return through(lambda: world.stack.invoke(function, event), event)

        with world.served(invoke) as url:
            login = {"APISTASH_URL": url, "APISTASH_KEY": world.key(key)}
            ran = cli("apply", file, "--json", *options, code=code, **login)
        ran.requests = len(requests)
        return ran

    return apply


def stand_still(monkeypatch):
    """A busy machine must not end a batch early."""
    Clock(monkeypatch)
    monkeypatch.setattr(time, "monotonic", lambda: 0)


def named(names):
    return [{"name": name} for name in names]


def names(ran):
    return "".join(change["name"] for change in ran.json["changes"])


@thorough
def test_fifty_changes_take_one_request_and_each_is_audited(world, apply, tmp_path, monkeypatch):
    stand_still(monkeypatch)

    def first(prefix, count):
        for n in range(count):
            write(tmp_path, skill(f"{prefix}{n}", {"notes.md": "Notes."}, under=prefix))
        members = [{"user": f"{prefix}{n}@example.com"} for n in range(count)]
        return apply(members=members, skills=[{"folder": f"{prefix}/*"}])

    one, before = first("a", 1), len(world.audit())
    many = first("b", 51)
    assert many.requests == one.requests + 2
    assert len(world.audit()) - before == len(many.json["changes"]) == 102
    assert "Storing: 101 of 102" in many.err
    assert read(world, "assigned", "skill://b50/notes.md") == b"Notes."


@thorough
def test_changed_items_are_compared_in_batches_too(apply, monkeypatch):
    def edition(count, text):
        return apply(agents=[{"name": f"a{n}", "identity": text} for n in range(count)])

    stand_still(monkeypatch)
    edition(5, "First.")
    assert edition(5, "Second.").requests == edition(1, "Third.").requests


def test_a_refusal_in_a_batch_says_what_was_made_and_keeps_only_live_keys(world, apply, own_home):
    def a_colleague_is_first(send, event):
        if sends(event, "connections/create"):
            world.connect("c")
        return send()

    ran = apply(connections=named("abcde"), through=a_colleague_is_first, code=1)
    assert names(ran) == "".join(ran.json["keys"]) == "ab"
    assert "Could not create connection c: There is a Connection 'c' already." in ran.err
    assert "2 changes made, 2 not tried" in ran.err
    assert list(own_home.rglob("unshown-keys/*")) == []
    assert "".join(apply(connections=named("abcde")).json["keys"]) == "de"


@thorough
@pytest.mark.parametrize("arrives", [True, False])
def test_a_batch_with_no_reply_is_named_with_its_keys_and_a_rerun_finishes(world, apply, arrives):
    def cut(send, event):
        if not sends(event, "connections/create"):
            return send()
        if arrives:
            send()
        return {"statusCode": 504}

    first = apply(teams=["t"], connections=named("ab"), through=cut, code=1)
    assert (names(first), "".join(first.json["keys"])) == ("t", "ab")
    assert "may not have been made: create connection a, create connection b." in first.err
    second = apply(teams=["t"], connections=named("ab"))
    assert names(second) == ("" if arrives else "ab")
    assert all(map(world.bootstrap, (first.json["keys"] | second.json["keys"]).values()))


@thorough
def test_what_a_slow_server_had_no_time_for_is_sent_again(world, apply, monkeypatch):
    clock = Clock(monkeypatch)
    with world.wire.before("TransactWriteItems", lambda: clock.sleep(6), nth=2):
        ran = apply(connections=named("abcde"))
    assert names(ran) == "".join(ran.json["keys"]) == "abcde"
    assert all(map(world.bootstrap, ran.json["keys"].values()))


@thorough
def test_a_push_goes_on_past_refused_files_in_a_batch(world, cli, tmp_path):
    used = world.admin("accounts/get")["usage"]["agents"]
    world.admin("accounts/put", plan={"agents": used + 1})
    files = {f"agents/{name}.md": f"You are {name}." for name in "abc"} | skill("pdf")
    ran = cli("push", write(tmp_path, files), "--json", code=1).json
    assert sorted(each["name"] for each in ran["imported"]) == ["a", "pdf"]
    assert ["plan allows" in each["reason"] for each in ran["failed"]] == [True, True]


@thorough
def test_a_push_past_its_calls_a_minute_stops_and_says_when_to_go_on(world, cli, tmp_path):
    key = world.key(world.connect("job", admin=True, calls_per_minute=1))

    def stopped_meanwhile(function, event):
        if sends(event, "content/put"):
            feed.deliver()
        return world.stack.invoke(function, event)

    write(tmp_path, {f"agents/{name}.md": f"You are {name}." for name in "abc"})
    with feeding(world) as feed, world.served(stopped_meanwhile) as url:
        told = cli("push", tmp_path, code=1, APISTASH_URL=url, APISTASH_KEY=key).err
    assert told.count("Try again in") == 1
    assert "0 changes made, 2 not tried" in told


@thorough
@pytest.mark.parametrize("more", [23, 24])
def test_a_skill_goes_in_whole_on_either_side_of_what_one_request_holds(world, cli, tmp_path, more):
    files = {f"{n}.md": f"{n:02}" * 11_000 for n in range(more)}
    ran = cli("push", write(tmp_path, skill("pdf", files)), "--json")
    assert ran.json["imported"][0]["files_sent"] == more + 1
    assert ("pdf: sent" in ran.err) == (more == 24)
    assert read(world, "assigned", "skill://pdf/22.md") == b"22" * 11_000


def test_ctrl_c_names_the_changes_that_were_under_way(world, tmp_path, capsys):
    def press():
        raise KeyboardInterrupt

    file = write(tmp_path, {"w.yaml": "account: example\nteams: [a, b]"}) / "w.yaml"
    with pytest.raises(KeyboardInterrupt), world.wire.before("TransactWriteItems", press, nth=2):
        world.apply(file)
    assert "may not have been made: create team a, create team b." in capsys.readouterr().err


@thorough
def test_a_change_that_needs_the_browser_waits_for_it_and_the_rest_follow(world, apply):
    def confirmed_meanwhile(send, event):
        if event["rawPath"].endswith("review/set"):
            answer = send()
            world.admin("review/set", spaces=[])
            return answer
        return send()

    world.admin("members/update", user=DEV, admin=True)
    world.admin("review/set", spaces=[{"space": "team:engineering"}])
    login = Client(Browser.invited(world, DEV), "apistash").sign_in().access
    ran = apply(review=[], connections=named("a"), key=login, through=confirmed_meanwhile)
    assert "Waiting for that" in ran.err
    assert [change["kind"] for change in ran.json["changes"]] == ["review", "connection"]
