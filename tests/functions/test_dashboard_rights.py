"""Follows every link, and sends every form, that a member or a maintainer is shown."""

import html
import re
from collections import deque

import pytest

from tests.support.reviewing import TEAM, propose, reviewed
from tests.support.skills import put_skill
from tests.support.visitor import Visitor, forms_in, words

pytestmark = pytest.mark.thorough

# Each marks something that must not show. A maintainer may see the last three.
MARKS = {f"mark-{what}" for what in ("team", "private", "key", "secret", "hidden", "proposal")}
THEIRS = {"mark-hidden-in-team", "mark-old-version", "mark-colleagues-proposal"}
MARKS |= THEIRS


@pytest.fixture
def world():
    world = reviewed()
    world.admin("teams/put", name="mark-team")
    world.admin("review/set", spaces=[])
    world.put("a", "team:mark-team", "prompts", template="A.")
    world.put("mark-private", "user:ann@example.com", "prompts", template="A.")
    world.connect("mark-key", user="ann@example.com", assignment={"space": TEAM, "name": "role"})
    world.admin("hosts/update", allow=["a.example"])
    world.admin("secrets/set", name="mark-secret", host="a.example", value="a dummy value")
    world.put("mark-hidden", type="rules", exposed=False, instructions="A.")
    world.put("mark-hidden-in-team", TEAM, exposed=False)
    for text in ("mark-old-version", "Current."):
        world.put("style", TEAM, "rules", instructions=text)
    world.put("ticket", TEAM, "tools", url="https://a.example/")
    world.tool("ann", "create_resource", path="a.md", team="engineering", content="Text.")
    put_skill(world, "pdf", {"run.sh": b"echo 1\n"}, space=TEAM)
    new = {"type": "prompts", "name": "mark-proposal", "definition": {"template": "A."}}
    world.admin("content/put", propose=True, **new)
    world.admin("review/set", spaces=[{"space": TEAM}, {"space": "team:mark-team"}])
    propose(world, "ann", identity="mark-colleagues-proposal")
    propose(world, "cy")
    return world


def crawl(visitor):
    """Yields each page that links lead to, the nearest first."""
    queue = deque(seen := {"/dashboard"})
    while queue:
        page = visitor.get(url := queue.popleft())
        assert page.status_code == 200, (url, words(page))
        yield page
        links = map(html.unescape, re.findall(r'<a [^>]*href="(/dashboard[^"#]*)', page.text))
        queue += (new := sorted(set(links) - seen))
        seen.update(new)


def marks_in(page):
    return set(re.findall(r"mark-[a-z-]+", page.text)) & MARKS


@pytest.mark.parametrize(("who", "shown"), [("cy", set()), ("bob", THEIRS)])
def test_all_that_is_offered_works_and_nothing_hidden_shows(world, who, shown):
    visitor = Visitor(world, who)
    pages = list(crawl(visitor))
    assert set().union(*map(marks_in, pages)) == shown
    forms = {
        repr([pair for pair in form.pairs if pair[0] != "nonce"]): form
        for page in pages
        for form in forms_in(page)
        if form["do"] not in (None, "save", "sign_out")
        and not (form["do"] == "set" and form.action.endswith("/webhooks"))  # it needs an address
    }
    assert {"comment", "trial"} <= {form["do"] for form in forms.values()}
    for form in forms.values():
        answer = visitor.send(form, {"comment": "Why?"} if form["do"] == "comment" else {})
        if "Nothing has been changed yet" in answer.text:
            answer = visitor.confirm(answer, form["do"])
        # An earlier form may have deleted or closed what this one is about.
        assert answer.status_code in (200, 404, 409), (form, words(answer))


def test_an_admin_who_follows_the_links_sees_every_mark(world):
    unseen = set(MARKS)
    for page in crawl(Visitor(world)):
        if not (unseen := unseen - marks_in(page)):
            break
    assert unseen == set()


def test_an_admins_page_says_so_to_a_member_who_types_its_address(world):
    bob = Visitor(world, "bob")
    for page in ("plan", "outbound", "members", "teams", "connections/new"):
        assert "Only an admin can open this page" in words(bob.get(page))
