"""The `search` and `fetch` tools, `apistash search`, and how items are ranked."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apistash.analysis.ranking import INDEXED_CHARACTERS, Document, indexed_words, ranked
from apistash.analysis.stems import stem
from apistash_cli.local import template
from tests.support.feed import feeding
from tests.support.library import MARKETING, lend, lend_skill, share, sync
from tests.support.outages import failing, hours_later
from tests.support.team import TEAM
from tests.support.world import refused

STRIPE = "skills:marketing/stripe"


@pytest.fixture
def stocked(world):
    files = {"sign.py": b"print('signed')", "logo.png": b"\x89\0"}
    lend_skill(world, "stripe", "Handles refunds.", "# Steps\nVerify idempotency.", files)
    lend(world, "prompts", "pitch", template="Sell {{it}}.", description="Pitches a refund policy.")
    world.put("money", TEAM, "rules", instructions="A refund is in cents.", globs=["*.py"])
    world.put("refunds", MARKETING, description="Refunds, refunds and more refunds.")
    world.connect("no-prompts", teams=["engineering"], capabilities=["agents"])
    return world.connect("finder", teams=["engineering"], capabilities=["agents", "prompts"])


def ids(world, who, query):
    return [each["id"] for each in world.tool(who, "search", query=query)["results"]]


@pytest.mark.thorough
def test_search_finds_by_name_description_and_text_and_is_never_stale(world, stocked):
    everything = [STRIPE, "prompts:marketing/pitch", "rules:engineering/money"]
    assert ids(world, stocked, "How do I handle refunding?") == everything
    assert ids(world, stocked, "idempotent") == ids(world, stocked, "strip") == [STRIPE]
    assert ids(world, "no-prompts", "refund") == [STRIPE, "rules:engineering/money"]
    with world.wire.recording() as sent:
        ids(world, stocked, "another query")
    assert len(sent) == 1
    lend_skill(world, "stripe", "Handles disputes.", "Keep evidence.")
    assert (ids(world, stocked, "idempotent"), ids(world, stocked, "evidence")) == ([], [STRIPE])
    world.admin("content/activate", type="skills", space=MARKETING, name="stripe", version=1)
    assert ids(world, stocked, "idempotent") == [STRIPE]
    share(world, "skills", "stripe", library=False)
    assert ids(world, stocked, "idempotent") == []


def test_fetch_gives_an_item_and_a_skills_files_and_treats_hidden_as_missing(world, stocked):
    skill = world.tool(stocked, "fetch", id=STRIPE)
    assert "Verify idempotency." in skill["text"]
    assert skill["url"].endswith(
        "/accounts/example/library/entry?type=skills&name=marketing/stripe"
    )
    texts = [world.tool(stocked, "fetch", id=id)["text"] for id in skill["metadata"]["files"]]
    assert texts[1:] == ["This is no text, but 2 bytes of data.", "print('signed')"]
    assert "`*.py`" in world.tool(stocked, "fetch", "rest", id="rules:engineering/money")["text"]
    answers = []
    for id in (
        "agents:marketing/refunds",
        "agents:marketing/none",
        f"{STRIPE}#none",
        "tools:a",
        "",
    ):
        with refused("not_found") as error:
            world.tool(stocked, "fetch", id=id)
        answers.append(error)
    with refused("not_found") as error:
        world.tool("no-prompts", "fetch", id="prompts:marketing/pitch")
    assert all(each == error for each in answers)


def test_the_tools_are_listed_only_for_a_caller_with_something_to_find(empty):
    empty.admin("accounts/put")
    empty.admin("teams/put", name="marketing")
    who = empty.connect("finder")

    def has_tools():
        return {"search", "fetch"} <= {t["name"] for t in empty.mcp(who, "tools/list")["tools"]}

    empty.put("draft", exposed=False)
    empty.put("theirs", MARKETING)
    lend(empty, "prompts", "pitch", template="Sell it.")
    assert not has_tools()
    share(empty, "agents", "theirs", library=True)
    assert has_tools()
    share(empty, "agents", "theirs", library=False)
    assert not has_tools()
    empty.put("ours")
    assert has_tools()


@pytest.mark.usefixtures("stocked")
@pytest.mark.thorough
def test_the_command_says_how_to_add_and_searches_the_copy_when_offline(
    world, desk, cli, relay, monkeypatch
):
    assert desk.run("search", "idempotent", "--json").json == [
        {"type": "skills", "name": "marketing/stripe", "description": "Handles refunds."}
    ]
    shown = desk.run("search", "idempotent").out
    assert "team:marketing; 0 people" in shown
    assert f"apistash add {STRIPE}" in shown
    operator = {"APISTASH_KEY": world.operator_key}
    assert len(cli("search", "refund", "--json", **operator).json) == 2
    desk.run("add", STRIPE, "--yes")
    with feeding(world) as feed:
        desk.start()
        assert "team:marketing/stripe" not in feed.loads()
    assert "1 person" in desk.run("search", "idempotent").out
    leaving = cli("skills", "set", "marketing/stripe", "--no-library", **operator)
    assert "use it, and lose it: dev@example.com" in leaving.err
    failing(relay)
    offline = desk.run("search", "idempotent")
    assert "Only the synced copy" in offline.err
    assert str(desk.project / ".claude/skills/stripe") in offline.out
    hours_later(monkeypatch, 72)
    assert "stripe" not in desk.run("search", "idempotent", code=1).out


@pytest.mark.usefixtures("stocked")
@pytest.mark.thorough
@pytest.mark.parametrize("is_online", [True, False])
def test_the_command_suggests_adding_only_what_this_project_lacks(world, desk, relay, is_online):
    lend(world, "rules", "asked", instructions="Check the tide.")
    lend(world, "rules", "unasked", instructions="Check the wind.")
    world.put("left-out", TEAM, "prompts", template="Check the ropes.")
    desk.run("connect", "codex")  # which keeps no file for a Rule that is always on
    desk.run("connect", "claude-code", "--remove")
    desk.ask(use=["marketing/asked"], only=["rules:*", "agents:*"])
    desk.run("sync")
    desk.ask(use=["marketing/asked", STRIPE])  # as after a pull, with no session since
    if not is_online:
        failing(relay)
    shown = desk.run("search", "--limit", "50").out
    assert {"rules:marketing/asked", STRIPE} <= set(shown.split())
    assert sorted(re.findall(r"apistash add (\S+)", shown)) == [
        "prompts:engineering/left-out",
        "prompts:marketing/pitch",
        "rules:marketing/unasked",
    ]


@pytest.mark.usefixtures("stocked")
@pytest.mark.thorough
def test_the_command_searches_the_copy_after_any_error_but_a_refused_key(desk, relay):
    desk.run("sync")
    errors = {"internal_error": 500, "rate_limited": 429, "later_format": 409}
    errors |= {"method_not_found": 404, "unauthenticated": 401}
    for code, status in errors.items():
        body = json.dumps({"error": {"code": code, "message": "No."}})
        reply = {"statusCode": status, "body": body, "headers": {"retry-after": "60"}}
        relay.stack = SimpleNamespace(invoke=lambda *_, reply=reply: reply)
        ran = desk.run("search", "cents", code=None)
        assert ("engineering/money" in ran.out) == (code != "unauthenticated"), code


@pytest.mark.usefixtures("stocked")
@pytest.mark.thorough
def test_the_command_never_answers_for_another_account_than_the_one_named(desk, relay):
    desk.run("sync")
    for _ in ("online", "offline"):
        assert "engineering/money" in desk.run("search", "cents", "--account", "example").out
        assert desk.run("search", "cents", "--account", "solo", code=1).out == ""
        failing(relay)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("pdf", "web/pdf"),
        ("C++", "cpp"),
        ("resume", "cv"),
        ("請求書", "invoices"),
        ("to do", "to-do"),
        (".*", None),
        ("stripe", None),
    ],
)
def test_what_ranks_first(query, best):
    described = {
        "pdf-forms": "Fills a PDF. Reads a PDF. Writes a PDF.",
        "web/pdf": "Prints.",
        "c": "Writes strict C with strings.",
        "cpp": "Writes C++.",
        "cv": "Polishes a Résumé.",
        "invoices": "毎月の請求書を作る",
        "to-do": "Lists.",
    }
    order = ranked(query, [Document.of(*pair, "") for pair in described.items()])
    assert (list(described)[order[0]] if order else None) == best


def test_only_a_bounded_part_of_a_text_is_indexed_and_its_headings_come_first():
    text = " ".join(f"w{n}" for n in range(5_000)) + "\n# Gangway\nLifeboat"
    words = indexed_words({"identity": text})
    assert len(words) <= INDEXED_CHARACTERS
    assert words.startswith("gangwai w0 w1 ")
    assert "lifeboat" not in words


@pytest.mark.thorough
@settings(max_examples=40)
@given(st.text(max_size=40), st.lists(st.tuples(st.text(max_size=20), st.text(max_size=40))))
def test_any_words_can_be_searched_for(query, items):
    order = ranked(query, [Document.of(*each, "") for each in items])
    assert len(set(order)) == len(order) <= len(items)


def test_stems_agree_with_sqlites_porter_stemmer():
    docs = (path.read_text().lower() for path in Path(__file__).parents[2].glob("docs/s*.md"))
    words = sorted({w for text in docs for w in text.split() if w.isascii() and w.isalpha()})
    words = [word for word in words if len(word) > 3]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("create virtual table words using fts5(word, tokenize=porter)")
        db.execute("create virtual table stems using fts5vocab(words, instance)")
        db.executemany("insert into words values (?)", zip(words))
        theirs = [each for (each,) in db.execute("select term from stems order by doc")]
    assert len(words) > 500
    assert list(map(stem, words)) == theirs


@pytest.mark.thorough
@pytest.mark.parametrize("tool", ["bootstrap", "search"])
def test_only_a_search_loads_the_code_for_it(tool):
    code = (
        "import sys, handler; from apistash.services import registry; "
        f"registry.find({tool!r}, ()); print('apistash.analysis.ranking' in sys.modules)"
    )
    environment = os.environ | template.environment("McpFunction", {})
    folder = Path(__file__).parents[2] / "functions/mcp"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=folder)
    assert loaded.split()[-1] == str(tool == "search").encode()


@pytest.mark.thorough
def test_a_restore_brings_back_the_library_its_words_and_each_list(
    world, stocked, cli, relay, empty, tmp_path
):
    world.admin("library/use", "assigned", add=[STRIPE])
    world.admin("accounts/put", list_budget=5)
    before = sync(world, can_ask=True)
    cli("backup", file := tmp_path / "backup")
    relay.stack, empty.keys = empty.stack, world.keys
    cli("restore", file, APISTASH_KEY=empty.operator_key)
    assert ids(empty, stocked, "idempotent") == [STRIPE]
    assert sync(empty, can_ask=True) == before
    assert (before["asking"]["use"], before["asking"]["list_budget"]) == ([STRIPE], 5)


def test_a_client_that_is_set_up_is_spared_the_setup_tool(world):
    def listed(headers):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        answer = world.post("/mcp", "assigned", message, headers).json()
        return {tool["name"] for tool in answer["result"]["tools"]}

    assert listed({}) - listed({"apistash-key": ""}) == {"setup"}


@pytest.mark.thorough
def test_fetch_cuts_a_file_that_would_not_fit_in_an_answer_and_says_so(world):
    files = {"big.csv": b'"a","b"\n' * 390_000, "fits.csv": b"a" * 400_000}
    lend_skill(world, "tables", "Has tables.", files=files)
    big, fits = (world.tool("assigned", "fetch", id=f"skills:marketing/tables#{f}") for f in files)
    assert big["text"].startswith('"a","b"\n' * 50_000 + "\n\n[2,720,000 more bytes are not shown")
    assert fits["text"] == "a" * 400_000
