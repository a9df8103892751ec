"""An admin sees each sign-in's device, version and last sync, all taken from the log."""

import re

import pytest

from apistash import __version__
from tests.support.signing_in import DEV, Browser, Client
from tests.support.visitor import Visitor

thorough = pytest.mark.thorough


def sync(world, key, version, client=None, **headers):
    body = {"client": client} if client else {}
    answer = world.post("/v1/sync", key, body, {"user-agent": f"apistash/{version}"} | headers)
    assert answer.status_code == 200


def laptop(browser, name):
    """The access token of the command, signed in on a computer of this name."""
    command = Client(browser, "apistash", redirect_uri="http://127.0.0.1/callback")
    return command.redeem(command.code(), device=name).json()["access_token"]


def devices(world, by=None):
    uses = world.admin("usage/connections", by, devices=True)["items"]
    return {d["device"] or use["name"]: d for use in uses for d in use["devices"]}


@pytest.fixture
def laptops(world, feed):
    browser = Browser.invited(world)
    old, new, _ = (laptop(browser, name) for name in ("old-laptop", "new-laptop", "boxed"))
    sync(world, old, "0.1.0", "codex")
    sync(world, new, __version__, "cursor")
    sync(world, new, __version__, "claude-code")
    world.admin("whoami", new, account=None)
    feed.deliver()
    return old, new


def test_a_key_shows_its_last_sync_and_no_other_call_or_probe_counts_as_one(world, feed):
    sync(world, "assigned", "0.1.0", "codex")
    world.bootstrap("assigned")
    world.bootstrap("pipeline")
    sync(world, "unassigned", __version__, **{"x-apistash-probe": "1"})
    feed.deliver()
    found = devices(world)
    assert (
        found["assigned"].items()
        >= {"version": "0.1.0", "behind": True, "clients": ["codex"]}.items()
    )
    assert [name for name, device in found.items() if device["last_sync"]] == ["assigned"]


@thorough
@pytest.mark.parametrize("folded", [False, True])
def test_each_laptop_of_one_person_has_its_own_version_until_it_is_updated(
    world, feed, laptops, folded
):
    def versions():
        if folded:
            feed.fold()
        found = devices(world)
        return [
            (found[name]["version"], found[name]["behind"])
            for name in ("old-laptop", "new-laptop", "boxed")
        ]

    assert versions() == [("0.1.0", True), (__version__, False), (None, False)]
    assert sorted(devices(world)["new-laptop"]["clients"]) == ["claude-code", "cursor"]
    sync(world, laptops[0], __version__)
    feed.deliver()
    assert versions()[0] == (__version__, False)


@thorough
def test_the_command_and_the_pages_say_who_is_behind_and_who_never_connected(world, cli, laptops):
    world.admin("members/put", user="absent@example.com", teams=[])
    said = cli("usage", "--connections", "--account", "example")
    assert re.search(rf"{DEV}\told-laptop\tcodex\t0\.1\.0, behind\t\d{{4}}-", said.out)
    assert re.search(r"boxed\t.*never", said.out)
    assert "absent@example.com" in said.err.partition("Never synced")[2]
    assert DEV not in said.err.partition("Never synced")[2]
    admin = Visitor(world)
    behind, never = (admin.read(f"devices?show={tab}") for tab in ("behind", "never"))
    assert (DEV in behind, "absent@" in behind, DEV in never) == (True, False, False)
    assert "absent@example.com No device is signed in" in never
    for page in (behind, admin.read(f"member?user={DEV}")):
        assert re.search(r"old-laptop .*?Synced just now for codex · version 0\.1\.0 Behind", page)


@thorough
def test_a_member_sees_only_their_own_devices(world, laptops):
    other = world.connect("other", user="writer@example.com", member_rights=True)
    assert ("old-laptop" in devices(world, laptops[1]), "old-laptop" in devices(world, other)) == (
        True,
        False,
    )
    assert Visitor(world, other).get("devices").status_code == 403
