"""Counts equal the calls that were made, however their log lines are delivered."""

import json
import re
import zlib
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from apistash.models.definitions.custom_tool import mcp_name
from apistash.models.errors import Refusal
from apistash.models.records import usage_sheets as sheets
from apistash.models.space import Space
from apistash_cli.local import subscription
from tests.support.clock import Clock
from tests.support.far_end import far_end
from tests.support.skills import put_skill
from tests.support.wire import error
from tests.support.world import EVERYTHING, META, MODERN, refused

TEAM, REVIEWER = "team:engineering", "engineering/code-reviewer"
ROW = f"{TEAM}/code-reviewer"
ITEM = {"type": "agents", "space": TEAM, "name": "code-reviewer"}
thorough = pytest.mark.thorough


def load_context(world, key="migrations"):
    return world.tool("assigned", "agent_context", agent=REVIEWER, component_keys=[key])


@thorough
def test_the_command_lists_every_item_with_its_loads_people_and_components(world, feed, cli):
    world.connect("second", user="dev@example.com", teams=["engineering"])
    world.connect("robot", teams=["engineering"])
    for door in ("modern", "legacy", "rest"):
        world.bootstrap("assigned", door=door)
    world.bootstrap("second", REVIEWER)  # the same person, with another key
    world.bootstrap("robot", REVIEWER)
    load_context(world)
    with refused("agent_context_unavailable"):
        load_context(world, "no-such-key")
    world.bootstrap("robot")  # is shown the catalog, and given no role
    feed.deliver()
    rows = cli("usage", "--json").json
    used = ITEM | {"loads": 5, "people": 2, "components": {"migrations": 1}}
    assert [row for row in rows if row["loads"]] == [used]
    unused = {"space": "organization", "loads": 0, "people": 0, "components": {}}
    assert ITEM | unused in rows
    assert cli("usage", REVIEWER, "--since", "1d", "--json").json == [used]
    assert f"{ROW}\t5\t2\tmigrations 1" in cli("usage").out.splitlines()[0]
    assert "1\tlive\t5\t2\tdev@example.com, robot" in cli("usage", REVIEWER).out
    assert "no item 'nobody'" in cli("usage", "nobody", code=1).err
    last = {c["name"]: c["last_used"] for c in cli("usage", "--connections", "--json").json}
    assert {name for name in last if last[name]} == {"assigned", "second", "robot"}


def test_a_line_counts_once_in_whatever_batches_it_comes(world, feed):
    for _ in range(4):
        world.bootstrap("assigned")
    events = feed.take()
    assert feed.deliver(events[:3])["counted"] == 3
    assert feed.deliver(events[:3])["counted"] == 0
    feed.fold()
    world.rewind(None)  # every function starts cold
    assert feed.deliver([*reversed(events), events[3]])["counted"] == 1
    assert feed.loads() == {ROW: 4}
    feed.fold()
    assert feed.loads() == {ROW: 4}


@thorough
def test_two_deliveries_of_one_batch_at_once_count_it_once(world, feed):
    world.bootstrap("assigned")
    events = feed.take()
    with world.wire.before("TransactWriteItems", lambda: feed.deliver(events)):
        assert feed.deliver(events)["counted"] == 0
    assert feed.loads() == {ROW: 1}


@thorough
@pytest.mark.parametrize("applied", [False, True], ids=["refused", "reply lost"])
def test_figures_are_exact_wherever_a_delivery_or_fold_is_cut_off(
    world, feed, monkeypatch, applied
):
    Clock(monkeypatch)
    world.bootstrap("assigned")
    load_context(world)
    events, start = feed.take(), world.items()
    with world.wire.recording() as whole:
        feed.deliver(events)
        feed.fold()
    right = feed.rows()
    assert right[ROW]["loads"] == 1
    for cut in range(len(whole)):
        world.rewind(start)
        sent, delivered = [], False

        def fail(request, forward, sent=sent, cut=cut):
            sent.append(request)
            if len(sent) == cut + 1 and applied:
                forward()
            return error("AccessDeniedException") if len(sent) > cut else None

        with world.wire.hooked(fail), pytest.raises(Refusal):  # noqa: PT012
            delivered = feed.deliver(events)
            feed.fold()
        assert not delivered or feed.rows() == right
        feed.deliver(events)
        feed.fold()
        assert feed.rows() == right


@thorough
@pytest.mark.parametrize("interrupted", ["a read", "a fold"])
def test_figures_are_exact_wherever_a_fold_comes_between(world, feed, interrupted):
    for step in (feed.fold, lambda: None):
        world.bootstrap("assigned")
        feed.deliver()
        step()
    start, run = world.items(), feed.fold if interrupted == "a fold" else feed.loads
    run()
    world.rewind(start)
    with world.wire.recording() as whole:
        run()
    for nth in range(1, len(whole) + 1):
        world.rewind(start)
        with world.wire.before(None, feed.fold, nth):
            assert run() in ({ROW: 2}, {"folded": True})
        assert feed.loads() == {ROW: 2}


@thorough
def test_each_type_counts_when_it_is_given_and_not_when_it_is_listed(world, feed, tmp_path):
    who = world.connect("all", capabilities=EVERYTHING, tools=["*"])
    world.put("always", type="rules", instructions="Always.")
    world.put("sql", type="rules", instructions="Indexes.", load_when="You write SQL.")
    world.put("ship", type="prompts", template="Ship.")
    world.put("a.md", type="resources", content="A.")
    put_skill(world, "pdf", {"more.md": b"More."})
    with far_end(tmp_path) as server:
        world.stack.allow_loopback_tools(server.ca_file)
        world.admin("hosts/update", allow=[server.host])
        world.put("far", type="tools", url=f"https://{server.host}/", description="Far.")
        for listing in ("tools", "prompts", "resources", "skills"):
            world.mcp(who, f"{listing}/list")
        assert world.post("/v1/sync", who, {}).status_code == 200
        world.mcp(who, "resources/read", uri="skill://pdf/more.md")
        assert feed.loads() == {}
        world.tool(who, mcp_name(Space.labelled("organization"), "far"))
    world.bootstrap(who)
    world.tool(who, "rule_context", names=["sql"])
    world.mcp(who, "prompts/get", name="ship")
    for uri in ("apistash://organization/a.md", "skill://pdf/SKILL.md"):
        world.mcp(who, "resources/read", uri=uri)
    names = ("always", "sql", "ship", "a.md", "pdf", "far")
    assert feed.loads() == {f"organization/{name}": 1 for name in names}


@thorough
def test_an_item_is_counted_by_version_team_and_client_and_keeps_its_counts_when_renamed(
    world, feed
):
    call = {"primary_agent": True}
    world.post("/v1/bootstrap", "assigned", call, {"user-agent": "claude-code/2.1 (secret-word)"})
    world.put("code-reviewer", TEAM, identity="Second.")
    meta = META | {"io.modelcontextprotocol/clientInfo": {"name": "Codex secret-word"}}
    params = {"name": "bootstrap", "arguments": call, "_meta": meta}
    headers = {"mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": "bootstrap"}
    world.post(
        "/mcp",
        "assigned",
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
        headers,
    )
    world.bootstrap("assigned")
    world.admin("content/rename", new_name="renamed", **ITEM)
    assert "secret-word" not in str(feed.waiting)
    feed.deliver()
    figures = world.admin("usage/get", **ITEM | {"name": "renamed"})
    assert figures["clients"] == {"claude-code": 1, "codex": 1, "other": 1}
    assert figures["teams"]["engineering"] == 3
    versions = [(v["version"], v["live"], v["loads"], v["who"]) for v in figures["versions"]]
    assert versions == [(2, True, 2, ["dev@example.com"]), (1, False, 1, [])]
    world.put("code-reviewer", TEAM)
    assert world.admin("usage/get", **ITEM)["loads"] == 0


def test_no_text_of_a_task_and_no_name_reaches_the_table(world, feed):
    who = world.connect("asker", user="dev@example.com", capabilities=EVERYTHING)
    world.put("ship", type="prompts", template="Ship {{it}}.", arguments=[{"name": "it"}])
    answer = world.mcp(who, "prompts/get", name="ship", arguments={"it": "the-task"})
    assert "the-task" in str(answer)
    item_id = world.admin("content/get", type="prompts", name="ship")["item"]["id"]
    for step in (feed.deliver, feed.fold):
        step()
        rows = [item for table, item in world.items() if table == "apistash-usage"]
        kept = str([(r, zlib.decompress(r["data"]["B"]) if "B" in r["data"] else "") for r in rows])
        assert item_id in kept
        assert not re.search("the-task|dev@|asker|ship", kept)


@thorough
def test_a_period_holds_only_its_own_days_and_nothing_outlives_retention(world, feed):
    world.connect("robot", teams=["engineering"])
    today = datetime.now(UTC)
    for who, days_ago in (("robot", 200), ("robot", 31), ("assigned", 29), ("assigned", 0)):
        with time_machine.travel(today - timedelta(days_ago)):
            world.bootstrap(who, REVIEWER)
            feed.deliver()
            feed.fold()

    def since(days):
        row = feed.rows(since=(today - timedelta(days)).isoformat()).get(ROW)
        return row and (row["loads"], row["people"])

    expected = {-2: None, 0: (1, 1), 30: (2, 1), 31: (3, 2), 199: (3, 2), 200: (4, 2)}
    assert {days: since(days) for days in expected} == expected
    with time_machine.travel(today + timedelta(201)):
        assert since(300) == (3, 2)
    with time_machine.travel(today + timedelta(440)):
        subscription.tidy(world.stack)
    assert [i["sk"]["S"] for table, i in world.items() if table == "apistash-usage"] == ["round"]


@thorough
def test_a_teams_figures_are_for_its_maintainers_and_admins(world, feed):
    world.admin("teams/put", name="other")
    both = ["engineering", "other"]
    world.admin("members/put", user="dev@example.com", teams=both)
    who = world.connect("dev", user="dev@example.com", follow_teams=True, member_rights=True)
    world.bootstrap(who, REVIEWER)
    world.bootstrap(who, "code-reviewer")
    assert len(feed.loads()) == 2
    assert feed.loads(by=who) == {}
    assert world.admin("usage/overview", by=who)["loads"] == 0
    for by in (who, "assigned"):
        with refused("permission_denied"):
            world.admin("usage/get", by=by, **ITEM)
    world.admin("members/put", user="dev@example.com", teams=both, maintains=["engineering"])
    assert feed.loads(by=who) == {ROW: 1}
    theirs, whole = (world.admin("usage/get", by=by, **ITEM) for by in (who, None))
    assert (theirs["teams"], whole["teams"]) == ({"engineering": 1}, {"engineering": 1, "other": 1})
    assert (theirs["versions"][0]["who"], whole["versions"][0]["who"]) == ([], ["dev@example.com"])
    assert {c["user"] for c in world.admin("usage/connections", by=who)["items"]} == {
        "dev@example.com"
    }


@thorough
def test_lines_that_are_no_calls_are_passed_over(world, feed):
    world.bootstrap("assigned")
    others = ["CWL CONTROL MESSAGE: Checking health", "[]", "7", json.dumps({"caller": 1})]
    assert feed.deliver([*map(subscription.log_event, others), *feed.take()])["counted"] == 1


def test_a_sheet_that_is_too_large_gives_up_detail_before_loads():
    counts = {"a": {"": 3, "v1": 3, "tweb": 3, "ckey": 1}}
    assert sheets.thinned("2030-01", counts) == {"a": {"": 3, "v1": 3, "ckey": 1}}
    people = {"a": {"early": [1, 1], "late": [9, 1]}}
    assert sheets.thinned(sheets.PEOPLE, people) == {"a": {"late": [9, 1]}}
