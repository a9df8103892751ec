"""New text that is surely a credential is refused at every door, before it is stored."""

import base64
import json
import random
import string

import pytest

from apistash.analysis.credentials import credentials_in
from apistash_auth.tokens import first_tokens
from tests.support.every_form import ITEM, furnished
from tests.support.reviewing import ROLE, propose, reviewed
from tests.support.skills import definition, main_file, put_skill
from tests.support.visitor import Visitor, words
from tests.support.world import Refused

thorough = pytest.mark.thorough


def made_up(length, alphabet=string.ascii_letters + string.digits):
    """Made when the test runs, so that no scanner finds a credential in this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKEN = "ghp_" + made_up(36)
BODY = "\n".join(made_up(64 + n)[:64] for n in range(6))
KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----".format("RSA PRIVATE KEY", BODY)


def refused(world, call):
    before = world.items()
    with pytest.raises(Refused) as caught:
        call()
    assert world.items() == before
    assert "holds a GitHub token" in str(caught.value)
    assert TOKEN not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        f"GH={TOKEN}",
        "aps_" + made_up(43),
        "id: AKIA" + made_up(16, string.ascii_uppercase),
        "aws_secret_access_key = " + made_up(40),
        f'AWS_SECRET_ACCESS_KEY="{made_up(40)}"',
        "github_pat_" + made_up(82),
        "glpat-" + made_up(20),
        "xoxb-" + made_up(12, "56789") + "-" + made_up(24),
        "sk-ant-api03-" + made_up(95),
        "Bearer sk-" + made_up(48),
        "sk_live_" + made_up(24),
        "AIza" + made_up(35),
        "//registry.npmjs.org/:_authToken=npm_" + made_up(36),
        KEY,
        KEY.replace("\n", "\r\n    "),
        json.dumps({"private_key": KEY}),
        json.dumps(f"Run:\n{TOKEN}"),
        f"An example: ghp_{made_up(37)} apistash:example\n{TOKEN}",
    ],
    ids=range(18),
)
def test_each_known_format_is_found(text):
    assert len(list(credentials_in(text))) == 1


def test_a_sign_ins_own_tokens_are_found():
    tokens = first_tokens("dev.71ca22b7.command", "a seed")
    for token in (tokens.access, tokens.agent, tokens.refresh.text):
        [found] = credentials_in(json.dumps({"token": token}))
        assert found.value == token


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + "a" * 36,
        f"{TOKEN}...",
        f"{TOKEN}  # apistash:example",
        f"<!-- apistash:example -->\n{KEY}",
        KEY.replace(BODY, "MIIE..."),
        "postgres://admin:password123@db/prod",
        "a-task-" + made_up(48),
        "sk-a-long-name-of-a-style-class-with-many-words-2",
    ],
    ids=range(10),
)
def test_an_example_is_no_credential(text):
    assert list(credentials_in(text)) == []


@pytest.mark.parametrize(
    ("type", "fields", "place"),
    [
        ("agents", {"components": [{"key": "a", "instructions": f"\n{TOKEN}"}]}, "ions: line 2"),
        ("agents", {"front_matter": {"env": {TOKEN: "x"}}}, "front_matter.env:"),
        ("rules", {"instructions": "A.", "description": TOKEN}, "description"),
        ("prompts", {"template": TOKEN}, "template"),
        (
            "resources",
            {"content": base64.b64encode(TOKEN.encode()).decode(), "encoding": "base64"},
            "content",
        ),
        ("tools", {"url": "https://a.example.com/", "headers": {"X-Key": TOKEN}}, "headers"),
    ],
    ids=range(6),
)
def test_the_admin_api_refuses_one_in_any_field_of_any_type(world, type, fields, place):
    assert place in refused(world, lambda: world.put("new", type=type, **fields))


def test_a_skills_file_is_refused_whether_it_is_staged_or_sent_with_its_version(world):
    files = {"SKILL.md": main_file("pdf"), ".env": b"\xff\nA=" + TOKEN.encode()}
    sent = [base64.b64encode(each).decode() for each in files.values()]
    refused(world, lambda: world.admin("skills/stage", name="pdf", files=sent))
    put = {"type": "skills", "name": "pdf", "definition": definition("pdf", files), "files": sent}
    assert ".env: line 2" in refused(world, lambda: world.admin("content/put", **put))
    put_skill(world, "pdf", {".env": files[".env"] + b" # apistash:example"})


@thorough
def test_an_agents_tool_a_proposal_a_note_and_a_comment_are_refused():
    world = reviewed()
    refused(
        world, lambda: world.tool("ann", "create_agent", name="engineering/new", identity=TOKEN)
    )
    refused(world, lambda: propose(world, identity=TOKEN))
    id = propose(world)
    refused(world, lambda: propose(world, identity=TOKEN))
    refused(world, lambda: world.admin("proposals/comment", "bob", proposal=id, comment=TOKEN))
    noted = {"type": "agents", "name": "a", "definition": {"identity": "A."}, "note": TOKEN}
    refused(world, lambda: world.admin("content/put", **noted))
    assert TOKEN not in str(world.bootstrap("ann", ROLE))


@thorough
def test_the_dashboard_says_why():
    admin = Visitor(world := furnished())
    assert "holds a GitHub token" in words(
        admin.send(admin.open(f"item/edit?{ITEM}"), identity=TOKEN)
    )
    assert TOKEN not in str(world.items())


@thorough
def test_one_that_is_stored_already_can_be_saved_again_but_no_other(world):
    marked, plain = (f"Use {TOKEN}{mark}".encode() for mark in (" apistash:example", " here."))
    world.put("a", identity=marked.decode())
    world.put("a", identity="Gone.")
    assert world.put("a", identity=plain.decode())["item"]["version"] == 3
    refused(world, lambda: world.put("a", identity=f"{TOKEN} ghp_{made_up(38)}"))
    refused(world, lambda: world.put("b", identity=plain.decode()))
    put_skill(world, "pdf", {"SKILL.md": main_file("pdf") + marked})
    put_skill(world, "pdf", {"SKILL.md": main_file("pdf") + plain})
    world.admin("content/rename", type="skills", name="pdf", new_name="other")


@thorough
def test_a_restore_is_not_refused(world, cli, empty, relay, tmp_path):
    for text in (f"{TOKEN} apistash:example", TOKEN):
        world.put("a", identity=text)
    cli("backup", tmp_path / "backup")
    relay.stack = empty.stack
    cli("restore", tmp_path / "backup", APISTASH_KEY=empty.operator_key)
    assert empty.admin("content/get", type="agents", name="a")["definition"]["identity"] == TOKEN
