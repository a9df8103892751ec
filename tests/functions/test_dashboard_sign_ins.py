"""An admin's invitation, and the first page of the member who follows it."""

import re

import pytest

from tests.support.signing_in import DEV, Browser, Client
from tests.support.visitor import HOME, Visitor, form_in, words

pytestmark = pytest.mark.thorough
MEMBER = f"member?user={DEV}"


def link_in(page):
    return re.search(r"/o/example/invitation\?code=[\w-]+", page.text)[0]


def test_a_repeated_invitation_shows_one_link_to_its_maker_alone_until_it_is_used(world, logs):
    admin = Visitor(world)
    form = admin.open(MEMBER, "invite")
    page = admin.send(form)
    link = link_in(page)
    assert link == link_in(admin.send(form))
    assert link.partition("=")[2] not in str(world.items()) + logs() + str(page.url)
    assert Visitor(world).http.get(page.url).status_code == 404
    (browser := Browser(world)).http.post(link)
    assert browser.signed_in
    assert admin.http.get(page.url).status_code == 404


def test_with_a_provider_the_address_takes_the_place_of_an_invitation(world):
    admin = Visitor(world)
    assert "Make an invitation link" in admin.read(MEMBER)
    world.admin("sign_in/put", sign_in={"issuer": "https://login.example", "client_id": "a"})
    told = admin.read(MEMBER)
    assert ("invitation link" in told, "/o/example" in told) == (False, True)


def test_a_member_is_led_to_how_to_connect_and_ends_a_sign_in(world):
    client = Client(browser := Browser.invited(world), name="Desk client").sign_in()
    member = Visitor(world, None)
    member.http = browser.http
    member.http.follow_redirects = True
    page = member.get("/o/example/dashboard")
    assert page.url.path == f"{HOME}/library"
    page = member.get(re.search(r'href="([^"]*)">Connect your client', page.text)[1])
    assert re.search(r"apistash login \S+/o/example apistash connect codex", words(page))
    assert "another browser" in words(page)
    seen = re.search(r'href="([^"]*)" aria-label="What it sees: Desk client"', page.text)[1]
    assert "engineering/code-reviewer" in member.read(seen)
    assert client.works()
    member.send(form_in(page, "end"))
    assert (client.works(), browser.signed_in) == (False, True)
