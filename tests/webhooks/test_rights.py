"""Who may have a webhook, and that none carries what its owner may not read."""

import random

import pytest

from apistash.operations import ops
from apistash_cli.remote.api import Refused
from tests.support.reviewing import TEAM
from tests.support.signing_in import Browser, Client
from tests.support.webhooks import PATH, UNUSED_RECEIVER, deliver
from tests.support.world import refused

ANN = "ann@example.com"
ANNS_RIGHTS = {"user": ANN, "member_rights": True, "follow_teams": True}


def create(world, by, name="news", receiver=UNUSED_RECEIVER, **settings):
    return world.admin("webhooks/create", by, name=name, receiver=receiver, **settings)


def names(world, by):
    return [each["name"] for each in world.admin("webhooks/list", by)["items"]]


def state(world):
    return world.admin("webhooks/get", name="news")["state"]


def in_team(world, name):
    world.put(name, TEAM)
    return f"agent.propose {TEAM}/{name}"


def test_a_maintainer_has_one_only_for_their_own_team(world):
    for by, spaces, code in (
        ("cy", [], "permission_denied"),
        ("cy", [TEAM], "permission_denied"),
        ("colleague", [TEAM], "permission_denied"),
        ("ann", [TEAM, "organization"], "permission_denied"),
        ("ann", ["team:legal"], "not_found"),
        ("ann", [f"user:{ANN}"], "invalid_params"),
    ):
        with refused(code):
            create(world, by, spaces=spaces)
    assert world.stack.parameter_store.values == {}
    create(world, "ann")
    seen = world.admin("webhooks/get", name="news")
    assert (seen["spaces"], seen["owner"]) == ([TEAM], f"{ANN} (key ann)")


@pytest.mark.thorough
def test_a_teams_maintainers_share_its_webhooks_but_not_an_admins(world):
    create(world, "ann", "ours")
    create(world, "administrator", "compliance", spaces=[TEAM])
    seen = {who: names(world, who) for who in ("bob", "cy", "administrator")}
    assert seen == {"bob": ["ours"], "cy": [], "administrator": ["compliance", "ours"]}
    for verb in ("get", "update", "test", "delete"):
        with refused("not_found"):
            world.admin(f"webhooks/{verb}", "bob", name="compliance")
        world.admin(f"webhooks/{verb}", "bob", name="ours")


@pytest.mark.thorough
@pytest.mark.parametrize("spaces", [[], [TEAM, "team:legal"]])
def test_an_admin_cannot_widen_what_goes_to_a_maintainers_address(world, spaces):
    create(world, "ann")
    with refused("permission_denied") as error:
        world.admin("webhooks/update", name="news", spaces=spaces)
    assert ANN in error["message"]
    world.admin("webhooks/update", name="news", spaces=spaces, receiver=UNUSED_RECEIVER)
    assert (names(world, "ann"), len(world.stack.parameter_store.values)) == ([], 1)


LOSSES = {
    "stops maintaining": ("members/update", {"maintains": []}),
    "leaves the team": ("members/update", {"leave": ["engineering"]}),
    "is suspended": ("members/suspend", {"suspended": True}),
    "is removed": ("members/delete", {}),
}


@pytest.mark.thorough
@pytest.mark.parametrize("loss", LOSSES)
def test_it_pauses_when_its_owner_loses_their_rights_and_another_can_take_it_over(
    world, receiver, other, later, loss
):
    receiver.add(world, by="ann")
    first = in_team(world, "sent")
    deliver(world)
    held = [in_team(world, "written-before")]
    world.admin(LOSSES[loss][0], user=ANN, **LOSSES[loss][1])
    held.append(in_team(world, "written-after"))
    later(hours=1)
    seen = world.admin("webhooks/get", "bob", name="news")
    assert (receiver.told(), seen["state"], ANN in seen["problem"]) == ([first], "paused", True)
    with refused("invalid_params"):
        world.admin("webhooks/test", "bob", name="news")
    world.admin("webhooks/update", "bob", name="news", receiver=other.given())
    deliver(world)
    assert (receiver.told(), other.told()) == ([first], held)


@pytest.mark.thorough
def test_rights_are_read_again_for_each_message(world, receiver):
    def suspend(_):
        world.admin("members/suspend", user=ANN, suspended=True)
        return 200

    receiver.add(world, by="ann").status = suspend
    first, _ = in_team(world, "a"), in_team(world, "b")
    deliver(world)
    assert receiver.told() == [first]


@pytest.mark.thorough
@pytest.mark.parametrize("rights", [{"admin": True}, ANNS_RIGHTS])
def test_a_keys_webhook_ends_with_that_key_and_not_a_namesake(world, receiver, rights):
    receiver.add(world, by=world.connect("siem", **rights))
    first = in_team(world, "a")
    deliver(world)
    impact = world.admin("impact", operation="connections/revoke", request={"name": "siem"})
    assert ["news"] in [each["names"] for each in impact["consequences"]]
    world.admin("connections/revoke", name="siem")
    world.connect("siem", **rights)
    in_team(world, "b")
    deliver(world)
    assert receiver.told() == [first]


def test_it_pauses_when_its_key_is_given_to_another_member(world):
    create(world, "ann")
    assert state(world) == "working"
    world.admin("connections/update", name="ann", user="bob@example.com")
    assert state(world) == "paused"


@pytest.mark.thorough
def test_one_that_a_person_added_while_signed_in_outlasts_that_sign_in(world):
    create(world, Client(Browser.invited(world, ANN), "apistash").sign_in().tokens["access_token"])
    for each in world.admin("connections/list", user=ANN)["items"]:
        world.admin("connections/revoke", name=each["name"])
    assert state(world) == "working"
    world.admin("members/suspend", user=ANN, suspended=True)
    assert state(world) == "paused"


@pytest.mark.thorough
def test_suspending_an_owner_names_their_webhooks_first(world):
    create(world, "ann")
    for user, warned in ((ANN, True), ("bob@example.com", False)):
        request = {"user": user, "suspended": True}
        impact = world.admin("impact", operation="members/suspend", request=request)
        assert (["news"] in [each["names"] for each in impact["consequences"]]) == warned


@pytest.mark.thorough
def test_in_a_random_history_each_message_is_in_its_owners_audit_log_as_it_is_sent(
    world, receiver, other, later
):
    def readable(body):
        try:
            log = world.api("ann").pages(ops.audit.list(account="example", since=body["timestamp"]))
            return any(entry["at"] == body["timestamp"] for entry in log)
        except Refused:
            return False

    world.admin("members/update", user=ANN, admin=True, join=["legal"])
    verdicts, chance, teams = [], random.Random(5), ["engineering", "legal"]
    for each, name, spaces in ((receiver, "all", []), (other, "two", [TEAM, "team:legal"])):
        each.add(world, name, "ann", events=["audit"], spaces=spaces)
        each.status = lambda body: verdicts.append(readable(body)) or 200
    paused = set()
    for step in range(20):
        rights = {"admin": chance.random() < 0.4, "maintains": teams[: chance.randrange(4)]}
        world.admin("members/update", user=ANN, **rights)
        world.put(f"a{step}", chance.choice([TEAM, "team:legal", "organization"]))
        if chance.random() < 0.6:
            later(minutes=20)
            paused |= {w["name"] for w in world.admin("webhooks/list")["items"] if w["waiting"]}
    assert (set(verdicts), len(verdicts) > 25, paused) == ({True}, True, {"all", "two"})


@pytest.mark.thorough
def test_the_plan_and_a_maintainers_share_bound_them(world):
    world.admin("accounts/put", plan={"webhooks": 11})
    for number in range(10):
        create(world, "ann", f"n{number}")
    with refused("capacity_exceeded"):
        create(world, world.connect("another", **ANNS_RIGHTS))
    create(world, "bob")
    with refused("capacity_exceeded"):
        create(world, None, "more")
    assert len(world.stack.parameter_store.values) == 11
    world.admin("webhooks/delete", name="n0")
    create(world, None, "more")


def test_a_bad_receiver_is_refused_without_being_quoted(world):
    for change in (
        {"url": f"http://receiver.invalid{PATH}"},
        {"url": f"https://me:pw@receiver.invalid{PATH}"},
        {"url": f"https://receiver.invalid{PATH}\r\nHost: a"},
        {"url": f"https://receiver.invalid{PATH}#a"},
        {"url": f"https://receiver.invalid{PATH}{{{{ssm:a}}}}"},
        {"url": f"https://receiver.invalid:99999{PATH}"},
        {"url": f"https://receiver.invalid{PATH}" + "a" * 2048},
        {"url": f"receiver.invalid{PATH}"},
        {"url": f"http://localhost{PATH}", "server_url": "https://server.invalid"},
        {"signing_secret": f"whsec_{PATH}"},
        {"format": PATH},
    ):
        with refused("invalid_params") as error:
            create(world, None, receiver=UNUSED_RECEIVER | change)
        assert error["message"].startswith(f"receiver.{next(iter(change))}: must")
        assert "T0PSECRET" not in error["message"]
