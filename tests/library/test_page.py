"""The Library in the dashboard."""

import pytest

from tests.support.library import MARKETING, lend, lend_skill, sync
from tests.support.visitor import Visitor, words

ENTRY = "library/entry?type=skills&name=marketing/stripe"


@pytest.fixture
def dev(world):
    body = "# Steps\n<script>alert(1)</script>"
    lend_skill(world, "stripe", "Handles <b>refunds</b>.", body, {"sign.py": b"print('signed')"})
    world.put("secret", MARKETING, description="Refunds nobody may know of.")
    world.connect("dev", user="dev@example.com", follow_teams=True, member_rights=True)
    return Visitor(world, "dev")


@pytest.mark.thorough
def test_a_member_lands_there_finds_a_skill_and_adds_it_with_one_press(world, dev):
    assert dev.signed_in.url.path.endswith("/library")
    page = "library?search=refund"
    shown = dev.read(page)
    assert "Skill from marketing Handles <b>refunds</b>. Can run: the file sign.py" in shown
    assert "secret" not in shown
    form = dev.open(page, "add", pattern="skills:marketing/stripe")
    assert "Added" in words(dev.send(form))
    dev.send(form)
    assert sync(world, can_ask=True)["asking"]["agreed"] == ["skills:marketing/stripe"]
    assert "stripe" in dev.read("library?standing=added")
    world.admin("content/delete", type="skills", space=MARKETING, name="stripe")
    assert "skills:marketing/stripe , which is not available" in dev.read("library")
    dev.send(dev.open("library", "remove"))
    assert sync(world, can_ask=True)["asking"]["use"] == []


@pytest.mark.thorough
def test_an_entry_shows_its_text_and_files_as_text_and_nothing_hidden(dev):
    assert "<script>alert" not in dev.get(ENTRY).text
    assert "<script>alert" in dev.read(ENTRY)
    assert "print('signed')" in dev.read(f"{ENTRY}&file=sign.py")
    hidden, missing = (
        dev.get(f"library/entry?type=agents&name=marketing/{n}") for n in ("secret", "no")
    )
    assert (hidden.status_code, words(hidden)) == (404, words(missing))


@pytest.mark.usefixtures("dev")
@pytest.mark.thorough
def test_the_list_narrows_and_pages_and_the_operator_is_told_the_command(world):
    for number in range(25):
        lend(world, "prompts", f"p{number:02}", "team:legal", template="Text.")
    operator = Visitor(world, None)
    operator.http.post("/dashboard", data={"key": world.operator_key})
    assert "p23" in (first := operator.read("library?owner=team:legal"))
    assert "p24" not in first
    assert "stripe" not in first
    assert "p24" in operator.read("library?owner=team:legal&skip=24")
    assert "p00" not in operator.read("library?type=skills")
    assert "apistash add skills:marketing/stripe" in operator.read(ENTRY)
    assert operator.read("library?skip=-1") == operator.read("library")


@pytest.mark.thorough
def test_a_persons_own_item_is_theirs_to_edit_and_a_key_is_told_no_address(world, dev):
    assert "Agent from you" in (page := dev.read("library/entry?type=agents&name=me/scratch"))
    assert "Edit it" in page
    found = world.admin("library/search", "assigned", owner="me")
    assert [entry["name"] for entry in found["items"]] == ["me/scratch"]
    assert "@" not in str(found)
