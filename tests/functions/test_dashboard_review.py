"""The review page, and the editor where a save is a proposal."""

import re

import pytest

from tests.support.every_form import SKILL
from tests.support.reviewing import ITEM, PLACE, TEAM, identity, propose, reviewed
from tests.support.skills import put_skill
from tests.support.visitor import Visitor, form_in, words

thorough = pytest.mark.thorough


@pytest.fixture
def world():
    return reviewed()


def actions(page):
    return set(re.findall(r'name="do" value="(\w+)"', page.text)) - {"sign_out"}


def id_of(page):
    assert page.url.path.endswith("/proposal"), words(page)
    return page.url.params["id"]


def shown(world, id):
    return world.admin("proposals/get", proposal=id)


@thorough
def test_a_colleague_reads_the_diff_and_approves_exactly_that_revision(world):
    bob, id = Visitor(world, "bob"), propose(world, identity="New\u200b <b>.")
    page = bob.get(f"proposal?id={id}")
    assert ("U+200B" in page.text, "<b>" in page.text, "1 for you to approve" in page.text) == (
        1,
        0,
        1,
    )
    propose(world)
    page = bob.send(form_in(page, "approve"))
    assert (page.status_code, "It has been revised" in words(page)) == (409, True)
    page = bob.send(form_in(page, "approve"))
    assert (identity(world), "for you" in page.text) == ("Old.", False)
    bob.send(form_in(page, "publish"))
    assert identity(world) == "New."


@thorough
def test_a_change_is_tried_discussed_widened_published_and_rolled_back(world):
    ann, bob = Visitor(world, "ann"), Visitor(world, "bob")
    rejected = propose(world, "cy", identity="Never live.")
    bob.send(bob.open(f"proposal?id={rejected}", "reject"), why="No.")
    editor = ann.get(f"item/edit?{ITEM}")
    assert "Saving makes a proposal" in words(editor)
    page = ann.send(form_in(editor, "save"), identity="New.", note="Shorter.")
    address = f"proposal?id={id_of(page)}"
    assert words(page).startswith("Proposed. Nothing that is served has changed.")
    ann.send(form_in(page, "trial"))
    assert (identity(world, "ann"), identity(world, "bob")) == ("New.", "Old.")
    for listing in ("review", f"item?{ITEM}", f"item/history?{ITEM}"):
        assert "served to ann@example.com" in bob.read(listing)
    assert "On trial: version 3" in ann.read("view-as?connection=ann")
    page = bob.send(bob.open(address, "comment"), comment="Looks right.")
    bob.send(form_in(page, "approve"))
    page = ann.send(ann.open(address, "trial", on="percent"), percent="20")
    assert re.search("served to ann@example.com, 20% of people", words(page))
    page = ann.send(form_in(page, "trial", on="team"))
    assert identity(world) == "New."
    assert "That is 4 of 4 members" in words(page)
    page = ann.send(form_in(page, "trial", stop="on"))
    assert identity(world) == "Old."
    page = ann.send(form_in(page, "publish"))
    assert (identity(world), actions(page), "Looks right." in words(page)) == ("New.", set(), True)
    assert re.search("Published.*Shorter.*Rejected", ann.read("review?closed=on"))
    form = ann.open(f"item/history?{ITEM}", "activate")
    ann.send(form)
    assert (form["version"], identity(world)) == ("1", "Old.")


@thorough
def test_each_person_is_offered_the_steps_that_are_theirs(world):
    address = f"proposal?id={(id := propose(world, 'cy'))}"
    people = {who: Visitor(world, who) for who in ("cy", "bob", "administrator")}

    def offered():
        return [actions(each.get(address)) - {"comment", "trial"} for each in people.values()]

    assert offered() == [{"withdraw"}, {"approve", "reject"}, {"approve", "reject", "bypass"}]
    assert people["cy"].get(f"proposal/edit?id={id}").status_code == 403
    world.admin("proposals/approve", "bob", proposal=id)
    both = {"publish", "reject"}
    assert offered() == [{"withdraw", "publish"}, both, both | {"approve"}]
    world.admin("members/update", user="bob@example.com", maintains=[])
    assert people["bob"].get(address).status_code == 404


@thorough
def test_a_reviewer_is_told_when_publishing_also_hides_or_exposes(world):
    bob, change = Visitor(world, "bob"), {"definition": {"identity": "New."}} | PLACE
    assert "also" not in bob.read(f"proposal?id={propose(world)}")
    id = world.admin("content/put", "ann", exposed=False, **change)["proposal"]
    assert "Publishing also hides it" in bob.read(f"proposal?id={id}")
    world.admin("content/expose", "bob", exposed=False, **PLACE)
    id = world.admin("content/put", "bob", exposed=True, **change)["proposal"]
    assert "publishing also exposes it" in bob.read(f"proposal?id={id}")


@thorough
def test_a_bypass_needs_a_reason_and_is_logged_with_it(world):
    admin = Visitor(world)
    form = admin.open(f"proposal?id={propose(world)}", "bypass")
    assert "Reason: is required" in words(admin.send(form, reason=" "))
    admin.send(form, reason="An outage.")
    assert world.audit()[0]["details"]["bypassed_review"] == "An outage."


@thorough
def test_publishing_what_became_outdated_says_that_it_was_only_merged(world):
    ann, id = Visitor(world, "ann"), propose(world)
    world.admin("proposals/approve", "bob", proposal=id)
    form = ann.open(f"proposal?id={id}", "publish")
    world.admin("content/put", definition={"identity": "Old."}, bypass="Fix.", **PLACE)
    assert actions(ann.get(f"proposal?id={id}")) == {"comment", "trial", "update", "withdraw"}
    assert words(ann.send(form)).startswith("Merged with the version that is live")
    assert identity(world) == "Old."


@thorough
def test_a_clash_is_shown_and_settled_in_the_editor_without_undoing_the_live_change(world):
    ann, id = Visitor(world, "ann"), propose(world)
    live = {"identity": "Theirs.", "description": "Also theirs."}
    world.admin("content/put", definition=live, bypass="Fix.", **PLACE)
    page = ann.get(f"proposal?id={id}")
    assert "Clash: Identity Live now Theirs. Proposed New." in words(page)
    assert "update" not in actions(page)
    form = form_in(ann.send(ann.open(f"proposal/edit?id={id}")), "save")
    assert "nothing is left to propose" in words(ann.send(form, {form.questions[0]: "theirs"}))
    detail = shown(world, id_of(ann.send(form, {form.questions[0]: "ours"})))
    assert [(d["old"], d["new"]) for d in detail["differences"]] == [("Theirs.", "New.")]
    assert not detail["proposal"]["outdated"]


@thorough
def test_the_editor_keeps_what_ones_own_agent_proposed(world):
    ann = Visitor(world, "ann")
    early, id = ann.open(f"item/edit?{ITEM}"), propose(world)
    refused = ann.send(early, identity="Mine.")
    assert "You have an open proposal" in words(refused)
    form = ann.open(f"item/edit?{ITEM}")
    assert form["identity"] == "New."
    propose(world, identity="Newer.")
    ann.send(form, description="Mine.")
    now = shown(world, id)["definition"]
    assert (now["identity"], now["description"]) == ("Newer.", "Mine.")
    ann.send(form_in(refused, "save"))  # it named revision 1 as the one to replace
    assert shown(world, id)["definition"] == now


NEW = {
    "agents": {"identity": "One."},
    "rules": {"instructions": "One."},
    "skills": {"instructions": "One."},
    "prompts": {"template": "One."},
    "resources": {"content": "One."},
    "tools": {"url": "https://a.example/One."},
}


@thorough
@pytest.mark.parametrize("type", NEW)
def test_a_new_item_of_any_type_is_proposed_revised_and_published(world, type):
    world.admin("hosts/update", allow=["a.example"])
    ann, admin, [(field, text)] = Visitor(world, "ann"), Visitor(world), NEW[type].items()
    editor = ann.get(f"new?type={type}")
    assert "Changes are reviewed in Team engineering" in words(editor)
    page = ann.send(form_in(editor, "save"), name="new", space=TEAM, description="D.", **NEW[type])
    form = ann.open(f"proposal/edit?id={id_of(page)}")
    assert form[field].strip() == text
    page = ann.send(form, {field: text.replace("One", "Two")})
    assert ("Two." in words(page), "One." in words(page), "revision 2" in words(page)) == (1, 0, 1)
    address = f"proposal?id={id_of(page)}"
    assert ("approve" in actions(Visitor(world, "bob").get(address))) == (type != "tools")
    admin.send(form_in(admin.send(admin.open(address, "approve")), "publish"))
    assert "Two." in ann.read(f"item?type={type}&space={TEAM}&name=new")


@thorough
def test_review_can_be_asked_for_where_none_is_needed_but_not_in_private(world):
    admin, cy = Visitor(world), Visitor(world, "cy")
    put_skill(world, "pdf", {"run.sh": b"echo 1\n"}, executable=["run.sh"])
    editor = admin.get(f"item/edit?{SKILL}&file=run.sh")
    assert "Ask for review first" in words(editor)
    page = admin.send(form_in(editor, "save"), text="echo 2\n", propose="on")
    assert re.search(r"Can run on a laptop the file run.sh.*echo 1.*echo 2", words(page))
    assert admin.get(f"proposal/download?id={id_of(page)}&file=run.sh").content == b"echo 2\n"
    assert admin.get(f"item/download?{SKILL}&file=run.sh").content == b"echo 1\n"
    assert cy.get(f"proposal/download?id={id_of(page)}&file=run.sh").status_code == 404
    assert "Ask for review first" not in cy.read("new?type=agents")


@thorough
def test_an_admin_turns_review_on_and_off_for_one_space_at_a_time(world):
    admin = Visitor(world)
    form = admin.open("review", "require", change="on")
    assert admin.send(form, approvals="11").status_code == 400
    page = admin.send(form, space="organization", approvals="2")
    admin.send(form_in(page, "require", space=TEAM))
    assert world.admin("review/get")["spaces"] == [{"space": "organization", "approvals": 2}]
    assert actions(Visitor(world, "ann").get("review")) == set()


@thorough
def test_what_ones_own_agent_left_hidden_before_review_began_is_left_to_somebody_else(world):
    world.admin("review/set", spaces=[])
    world.tool("ann", "create_rule", name="engineering/a", instructions="One.")
    address = f"item?type=rules&space={TEAM}&name=a"
    ann, bob = Visitor(world, "ann"), Visitor(world, "bob")
    early = ann.open(address, "approve")
    world.admin("review/set", spaces=[{"space": TEAM}])
    refused = ann.send(early)
    assert refused.status_code == 403
    for page in (refused, ann.get(address)):
        assert "another maintainer or an admin must approve it" in words(page), words(page)
        assert ("approve" in actions(page), "until you approve" in words(page)) == (False, False)
        assert "expose" in actions(page)
    assert bob.send(bob.open(address, "approve")).url.params["done"] == "approved"


@pytest.mark.thorough
def test_a_deletion_is_proposed_published_and_undone_in_the_dashboard():
    team = reviewed()
    other = propose(team, "cy")
    ann, bob = Visitor(team, "ann"), Visitor(team, "bob")
    asked = ann.send(ann.open(f"item?{ITEM}", "delete"))
    assert "only makes a proposal" in words(asked)
    shown = ann.confirm(asked, "delete")
    assert ("Delete the Agent role" in words(shown), identity(team)) == (True, "Old.")
    page = f"proposal?id={shown.url.params['id']}"
    bob.send(bob.open(page, "approve"))
    asked = bob.send(bob.open(page, "publish"))
    assert f"{other} by cy@example.com" in words(asked)
    assert "It was deleted." in words(bob.confirm(asked, "publish"))
    assert "closed when its Agent was deleted" in Visitor(team, "cy").read(f"proposal?id={other}")
    assert "No deleted Agents" in Visitor(team, "cy").read("deleted")
    assert "deleted by bob@example.com" in ann.read("deleted")
    assert "It is back" in words(ann.send(ann.open("deleted", "undelete")))
    assert identity(team) == "Old."
