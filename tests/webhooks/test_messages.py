"""Which events a webhook is sent, and what each format says of them."""

import json
import re

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from apistash.services.webhooks.models import Receiver
from tests.support.evaluating import report
from tests.support.plugins import kit, put_plugin
from tests.support.proposing import UPSTREAM
from tests.support.reviewing import PLACE, TEAM, propose
from tests.support.skills import put_skill
from tests.support.visitor import Visitor, words
from tests.support.webhooks import PATH, SERVER, UNUSED_RECEIVER, deliver

ROLE = f"{TEAM}/role"
# A Resource's path can hold nearly anything.
MARKUP = (
    "<!channel> <@U1> <!here|x> &lt; *b* _i_ [a](b) :x: @here <at>a {{DATE(2020-01-01T00:00:00Z)}}"
)


def review_and_roll_back(world):
    id = propose(world, "cy")
    world.admin("proposals/comment", "ann", proposal=id, comment="Why?")
    world.admin("proposals/approve", "ann", proposal=id)
    world.admin("proposals/publish", "ann", proposal=id)
    world.admin("content/activate", "bob", version=1, **PLACE)
    world.admin("teams/put", name="new")
    deliver(world)
    return id


def test_a_proposal_is_told_signed_with_a_link_to_its_page(world, receiver):
    receiver.add(world, by="ann")
    id = propose(world, "cy")
    assert receiver.server.seen == []  # no write waits for a receiver
    deliver(world)
    [body], [request] = receiver.accepted, receiver.server.seen
    assert (body["type"], body["timestamp"]) == ("agent.propose", world.audit()[0]["at"])
    assert body["data"] == {
        "account": "example",
        "summary": "cy@example.com proposed a change to the Agent role in team:engineering.",
        "url": f"{SERVER}/dashboard/accounts/example/proposal?id={id}",
        "actor": "connection:cy",
        "user": "cy@example.com",
        "target": ROLE,
        "item": PLACE,
        "proposal": id,
        "details": world.audit()[0]["details"],
        "erased": [],
        "truncated": False,
    }
    assert (request.method, request.target) == ("POST", PATH)
    assert Webhook(receiver.secret).verify(request.body, dict(request.headers)) == body
    for secret, sent in ((UNUSED_RECEIVER["signing_secret"], b""), (receiver.secret, b" ")):
        with pytest.raises(WebhookVerificationError):
            Webhook(secret).verify(request.body + sent, dict(request.headers))


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("topic", "types"),
    [
        ("proposals", "agent.propose agent.approve agent.publish"),
        ("comments", "agent.comment"),
        ("publishes", "agent.publish agent.activate"),
        (
            "audit",
            "webhook.create agent.propose agent.comment agent.approve agent.publish "
            "agent.activate team.create",
        ),
    ],
)
def test_it_is_sent_the_events_that_were_chosen_in_order(world, receiver, topic, types):
    receiver.add(world, events=[topic])
    review_and_roll_back(world)
    assert [body["type"] for body in receiver.accepted] == types.split()


@pytest.mark.thorough
def test_every_link_opens_and_a_rollback_is_called_one(world, receiver):
    receiver.add(world, events=["audit"])
    world.put("a/b & c?.md", type="resources", content="Text.")
    world.put("gone")
    world.admin("content/delete", type="agents", name="gone")
    review_and_roll_back(world)
    said = {body["type"]: body["data"] for body in receiver.accepted}
    assert said["agent.activate"]["summary"] == (
        "bob@example.com rolled the Agent role in team:engineering back to version 1."
    )
    admin = Visitor(world)
    del said["agent.create"]  # its item has gone since
    for data in said.values():
        page = admin.get(data["url"].removeprefix(SERVER))
        assert page.status_code == 200, (data["url"], words(page))


def test_a_new_item_is_not_called_a_change(world, receiver):
    receiver.add(world)
    world.admin("proposals/create", "cy", definition={"identity": "New."}, **PLACE | {"name": "a"})
    deliver(world)
    [body] = receiver.accepted
    assert body["data"]["summary"] == f"cy@example.com proposed to add the Agent a in {TEAM}."


@pytest.mark.thorough
def test_only_the_audit_log_tells_of_other_spaces_and_private_ones(world, receiver, other):
    receiver.add(world, "legal", spaces=["team:legal"], events=["publishes", "audit"])
    other.add(world, "all")
    for space in ("team:legal", "organization", "user:cy@example.com"):
        world.put("a", space)
    world.put("a", account="solo")
    deliver(world)
    assert receiver.told() == ["agent.create team:legal/a"]
    assert other.told() == ["agent.create team:legal/a", "agent.create organization/a"]
    world.admin("webhooks/update", name="all", events=["audit"])
    world.put("b", "user:cy@example.com")
    deliver(world)
    assert other.told()[-1] == "agent.create user:cy@example.com/b"


@pytest.mark.thorough
@pytest.mark.parametrize("format", ["standard", "slack", "teams"])
def test_no_message_holds_an_items_text(world, receiver, format):
    receiver.add(world, format=format, events=["audit"])
    world.put("named", description="MARK", identity="MARK")
    world.put("named", type="rules", instructions="MARK", load_when="MARK", description="MARK")
    world.put("named", type="prompts", template="MARK")
    world.put("named", type="resources", content="MARK")
    world.put("named", type="tools", url="https://mark.invalid/MARK")
    put_skill(world, "named", {"MARK.txt": b"MARK"})
    put_plugin(world, "named", kit("named", "MARK"))
    fetched = {"type": "rules", "name": "named", "upstream": UPSTREAM | {"license": "MARK"}}
    world.admin("content/put", definition={"instructions": "MARK 2"}, **fetched)
    suggested = {
        "definition": {"identity": "MARK"},
        "note": "MARK",
        "upstream": fetched["upstream"],
    }
    world.admin("proposals/create", "cy", **suggested, **PLACE)
    id = propose(world, identity="MARK", note="MARK")
    result = report(answer="MARK", model="MARK", source="MARK", left_out=["MARK"])
    world.admin("proposals/attach_evaluation", "bob", proposal=id, report=result)
    world.admin("proposals/comment", "bob", proposal=id, comment="MARK 2")
    world.admin("proposals/reject", "bob", proposal=id, comment="MARK")
    deliver(world)
    sent = json.dumps(receiver.accepted)
    assert all(f"{noun} named" in sent for noun in ("Agent", "Rule", "Skill", "Tool", "Plugin"))
    assert all(did in sent for did in ("a new version", "an evaluation", "cy@example.com proposed"))
    assert ("rejected the proposal" in sent, "mark" in sent.lower()) == (True, False)
    assert "MARK" in str(world.admin("proposals/get", proposal=id))


def test_a_name_stays_text_in_slack(world, receiver):
    receiver.add(world, format="slack")
    world.put(MARKUP, type="resources", content="Text.")
    deliver(world)
    [body] = receiver.accepted
    section, context = body["blocks"]
    shown = section["text"].pop("text")
    assert (section["text"], body["mrkdwn"]) == ({"type": "plain_text", "emoji": False}, False)
    assert (body["text"], re.search("[<>]", shown)) == (shown, None)
    read_back = shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    assert read_back == f"operator added the Resource {MARKUP} in organization."
    [link] = context["elements"]
    assert link["verbatim"]
    assert re.fullmatch(rf"<{SERVER}/[\w/?=%+;&-]+\|Open>", link["text"])


def test_a_name_stays_text_in_teams(world, receiver):
    receiver.add(world, format="teams")
    world.put(MARKUP, type="resources", content="Text.")
    deliver(world)
    [body] = receiver.accepted
    [attachment] = body["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    text, actions = attachment["content"]["body"]
    assert text["type"] == "RichTextBlock"  # a TextBlock would read Markdown
    runs = [run["text"] for run in text["inlines"] if run["type"] == "TextRun"]
    assert "".join(runs) == f"operator added the Resource {MARKUP} in organization."
    assert [run for run in runs if "{{DATE" in run] == []
    assert re.fullmatch(rf"{SERVER}/[\w/?=%+&-]+", actions["actions"][0]["url"])


@pytest.mark.thorough
@pytest.mark.parametrize("format", ["slack", "teams"])
def test_a_burst_reaches_a_chat_in_few_messages_that_fit_it(world, receiver, format):
    receiver.add(world, format=format)
    for number in range(12):
        world.put(f"n{number:02}" + "&" * 509, type="resources", content="Text.")
    deliver(world)
    first, second = receiver.server.seen
    names = re.findall(rb"name=(n\d\d)", first.body + second.body)
    assert names == [b"n%02d" % number for number in range(12)]
    if format == "teams":
        assert len(first.body) < 28_000
    else:
        assert max(len(json.dumps(block)) for block in receiver.accepted[0]["blocks"]) < 3_000
    assert int(second.headers["webhook-timestamp"]) > int(first.headers["webhook-timestamp"])


@pytest.mark.thorough
def test_large_details_are_left_out_and_said_to_be(world, receiver):
    world.admin("teams/put", name="big")
    for number in range(32):
        world.put(f"{number}" + "a" * 500, "team:big", "resources", content="Text.")
    receiver.add(world, events=["audit"])
    world.admin("teams/delete", name="big", with_content=True)
    deliver(world)
    assert [body["data"]["truncated"] for body in receiver.accepted] == [False, True]
    assert len(receiver.server.seen[1].body) < 1_000


@pytest.mark.parametrize(
    ("host", "format", "shown"),
    [
        ("hooks.slack.com", "slack", "*.slack.com"),
        (
            "a1.environment.api.powerplatform.com:443",
            "teams",
            "*.environment.api.powerplatform.com",
        ),
        ("prod-1.westeurope.logic.azure.com", "teams", "*.westeurope.logic.azure.com"),
        ("hooks.slack.com.example.com", "standard", "*.slack.com.example.com"),
        ("example.com", "standard", "example.com"),
        ("192.0.2.1:8443", "standard", "192.0.2.1"),
    ],
)
def test_the_host_decides_the_format_and_its_first_label_is_not_shown(host, format, shown):
    parsed = Receiver.parse(UNUSED_RECEIVER | {"url": f"https://{host}/a?b=%2Fc"})
    assert (parsed.chosen_format, parsed.shown_host) == (format, shown)
