"""The home page, an item's figures, and the advice."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests.support.skills import put_skill
from tests.support.visitor import Visitor, words

TEAM, REVIEWER = "team:engineering", "engineering/code-reviewer"
ITEM = {"type": "agents", "space": TEAM, "name": "code-reviewer"}
PAGE = f"item?type=agents&space={TEAM}&name=code-reviewer"


@pytest.mark.thorough
def test_the_home_page_says_what_to_hide_to_make_always_on_and_to_revoke(world, feed):
    world.put("wordy", description="Reviews the old billing system. " * 20)
    world.put("hidden-already", exposed=False)
    world.connect("forgotten")
    world.bootstrap("forgotten", "wordy")
    feed.deliver()
    with time_machine.travel(datetime.now(UTC) + timedelta(32)):
        world.connect("brand-new")
        for task in range(10):
            world.bootstrap("assigned")
            if task < 8:
                world.tool(
                    "assigned", "agent_context", agent=REVIEWER, component_keys=["migrations"]
                )
        feed.deliver()
        visitor = Visitor(world)
        home = visitor.read("")
        assert "10 loads 1 person 1 of" in home
        unused, always, idle = re.split("Nobody has used|Nearly every task|made no call", home)[1:]
        assert re.search(r"wordy Agent · \w+ 12\d tokens a session", unused)
        assert not re.search("hidden-already|less than 30 days", home)
        assert "migrations in code-reviewer" in always
        assert "8 loads in 10 tasks" in always
        assert "forgotten No member Last used" in idle
        assert not re.search(r"brand-new|(?<![\w-])assigned ", idle)
        assert "11 loads 2 people" in visitor.read("?days=365")
        always_on = [{"key": "migrations", "instructions": "Check them."}]
        world.put("code-reviewer", TEAM, components=always_on)
        assert "Nearly every task" not in visitor.read("")


@pytest.mark.thorough
def test_no_key_is_called_idle_until_30_days_have_been_counted(world, feed):
    with time_machine.travel(datetime.now(UTC) + timedelta(32)):
        world.bootstrap("assigned")
        feed.deliver()
        home = Visitor(world).read("")
    assert ("made no call" in home, "Counting began less than 30 days" in home) == (False, True)
    assert re.search(r"Nobody has used \d+ items yet", home)


@pytest.mark.thorough
def test_an_items_page_draws_a_trial_beside_the_live_version(world, feed):
    world.connect("robot", teams=["engineering"])
    author = world.connect("dev", user="dev@example.com", teams=["engineering"], admin=True)
    proposed = world.admin(
        "content/put", by=author, definition={"identity": "New."}, propose=True, **ITEM
    )
    world.admin("proposals/try", by=author, proposal=proposed["proposal"])
    for who in ("assigned", "robot", "robot", "robot"):
        world.bootstrap(who, REVIEWER)
    feed.deliver()
    page = Visitor(world).get(PAGE)
    said = words(page)
    assert "Version 2 On trial 1 person · 1 load Who last loaded version 2 dev@example.com" in said
    assert "Version 1 Live 1 person · 3 loads" in said
    chart = page.text.partition('class="chart"')[2].partition("</svg>")[0]
    assert re.findall(r'<rect (class="later")?.*? height="([\d.]+)%', chart) == [
        ("", "100.0"),
        ('class="later"', "25.0"),
    ]


@pytest.mark.thorough
def test_seven_days_are_drawn_as_seven(world):
    first = datetime.now(UTC) - timedelta(6)
    dates = Visitor(world).get("?days=7").text.partition('class="dates"')[2]
    assert re.search("<small>(.*?)</small>", dates)[1] == f"{first.day} {first:%b}"


@pytest.mark.thorough
def test_a_member_reads_an_items_page_without_its_figures(world):
    who = world.connect("dev", user="dev@example.com", follow_teams=True, member_rights=True)
    assert 'id="usage"' in Visitor(world).get(PAGE).text
    page = Visitor(world, who).get(PAGE)
    assert (page.status_code, 'id="usage"' in page.text) == (200, False)


@pytest.mark.thorough
def test_a_connections_pages_say_when_it_was_last_used(world, feed):
    visitor = Visitor(world)
    assert "No call counted" in visitor.read("connection?name=assigned")
    world.bootstrap("assigned")
    feed.deliver()
    assert "Last used just now" in visitor.read("connection?name=assigned")
    assert "Last used just now" in visitor.read("connections?search=administrator")


@pytest.mark.thorough
def test_what_cannot_be_counted_is_not_called_unused(world, feed):
    def listed(which):
        feed.deliver()
        return {
            each["name"]: each["tokens"] for each in world.admin("usage/overview")["advice"][which]
        }

    world.put("everywhere", type="rules", globs=["**"], instructions="word " * 880)
    put_skill(world, "pdf")
    world.post(
        "/v1/bootstrap", "assigned", {"primary_agent": True}, {"user-agent": "claude-code/2"}
    )
    assert ("everywhere" in listed("unused"), "pdf" in listed("unused")) == (False, True)
    assert 1_050 < listed("uncounted")["everywhere"] < 1_150
    world.post("/v1/sync", "assigned", {"client": "codex"})
    assert ("pdf" in listed("unused"), "pdf" in listed("uncounted")) == (False, True)
    assert "everywhere" in Visitor(world).read("").partition("cannot be counted")[2]
