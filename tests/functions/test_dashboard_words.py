"""Pages use the words of the form that a person filled in, and not the API's field names."""

import re

import pytest

from apistash.models.keys import new_key
from apistash_cli.local import demo
from tests.support.every_form import FORMS, furnished
from tests.support.visitor import Visitor, words

pytestmark = pytest.mark.thorough


@pytest.fixture
def world():
    return furnished()


@pytest.mark.parametrize(
    ("form", "label"),
    [
        ("new secret", "The secret's value, again"),
        ("new webhook", "The webhook's address, again"),
        ("webhook's address", "The webhook's address, again"),
    ],
)
def test_a_form_that_is_sent_again_names_the_secret_that_it_needs(world, form, label):
    admin, case = Visitor(world), FORMS[form]
    stale = admin.open(case.path, case.do, **case.held).but(case.typed | {"token": "earlier"})
    assert label in words(admin.send(stale))


def test_a_wrong_webhook_address_is_refused_under_its_fields_label(world):
    admin = Visitor(world)
    answer = admin.send(admin.open("webhooks", "set", id=""), name="a", secret="ftp://a.invalid")
    assert words(answer).startswith("Address: must be an https address")


def test_nothing_on_the_demo_is_said_to_belong_to_a_file_until_one_is_applied(empty):
    demo.load(empty.stack, empty.operator_key, {n: new_key() for n in demo.connection_names()})
    admin, home = Visitor(empty, empty.operator_key), f"/dashboard/accounts/{demo.ACCOUNT}"
    editor = f"{home}/item/edit?type=agents&space=organization&name=code-reviewer"
    pages = [
        editor,
        f"{home}/item?type=skills&space=organization&name=delay-refunds",
        f"{home}/connection?name={demo.CONNECTION}",
        f"{home}/member?user=developer@tidewater.example",
    ]

    def owned():
        return ["workspace file lists" in admin.read(page) for page in pages]

    assert not any(owned())
    assert words(admin.send(admin.open(editor), identity="Mine.")).startswith("Saved.")
    for file in (demo.FILE, demo.SKILLS_FILE):
        empty.apply(file)
    assert all(owned())


def test_tick_boxes_and_a_webhooks_summary_are_in_words(world):
    admin = Visitor(world)
    assert "Custom Tools Actions Create" in admin.read("connection?name=writer")
    webhooks = admin.read("webhooks")
    assert ("Team engineering" in webhooks, "team:engineering" in webhooks) == (True, False)
    assert re.search(r"\) · Proposals, .*every space", webhooks)


def test_a_members_page_says_how_to_install_the_command_that_it_names(world):
    assert "curl -fsSL http://localhost:1/install.sh | sh" in Visitor(world, "dev").read("you")
