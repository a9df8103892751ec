"""Suggesting a change, and offering a new item, in the dashboard."""

import pytest

from tests.support import skills
from tests.support.proposing import STYLE, TEAM, proposed, publish, served, step, suggest
from tests.support.visitor import Visitor, form_in, words

thorough = pytest.mark.thorough
PLACE = f"type=rules&space={TEAM}&name=style"


@thorough
def test_a_member_suggests_a_change_and_revises_it(world):
    dev = Visitor(world, "dev")
    assert "Suggest a change" in dev.read(f"item?{PLACE}")
    page = dev.send(dev.open(f"suggest?{PLACE}"), instructions="Use spaces.", note="Why.")
    assert ("Change the Rule style" in words(page), "/suggest?" in page.text) == (True, True)
    form = dev.open(f"suggest?{PLACE}")
    assert form["instructions"] == "Use spaces."
    page = dev.send(form, description="Ours.")
    publish(world, page.url.params["id"])
    assert served(world) == {"engineering/style": "Use spaces."}


@thorough
def test_a_form_that_is_behind_keeps_what_was_typed_and_undoes_nothing(world):
    form = (dev := Visitor(world, "dev")).open(f"suggest?{PLACE}")
    world.put("style", TEAM, "rules", instructions="Newer.")
    page = dev.send(form, instructions="Typed.")
    assert (page.status_code, form_in(page, "save")["instructions"]) == (409, "Typed.")
    assert dev.send(form_in(page, "save")).status_code == 409


@thorough
@pytest.mark.parametrize("type", ["agents", "prompts", "resources", "tools", "skills"])
def test_every_type_can_be_changed_that_way(world, type):
    fields = {"agents": {}, "prompts": {"template": "T."}, "resources": {"content": "C."}}
    if type == "skills":
        skills.put_skill(world, "a", {"run.sh": b"echo 1\n"}, space=TEAM)
    else:
        world.put("a", TEAM, type, **fields.get(type, {"url": "https://a.example/"}))
    dev = Visitor(world, "dev")
    page = dev.send(dev.open(f"suggest?type={type}&space={TEAM}&name=a"), description="Better.")
    assert (page.status_code, proposed(world)["description"]) == (200, "Better.")


@thorough
def test_an_outsider_suggests_a_change_to_a_library_item(world):
    outsider = Visitor(world, "outsider")
    assert outsider.get(f"suggest?{PLACE}").status_code == 404
    world.admin("content/set", library=True, **STYLE)
    assert "Suggest a change" in outsider.read("library/entry?type=rules&name=engineering/style")
    page = outsider.send(outsider.open(f"suggest?{PLACE}"), instructions="Use spaces.")
    assert "Change the Rule style" in words(page)


@thorough
def test_a_member_offers_a_new_item_to_their_team(world):
    dev = Visitor(world, "dev")
    assert "only offers it" in dev.read("new?type=rules")
    page = dev.send(dev.open("new?type=rules"), space=TEAM, name="new", instructions="New.")
    assert ("Add the Rule new" in words(page), "engineering/new" in served(world)) == (True, False)
    assert dev.open(f"suggest?type=rules&space={TEAM}&name=new")["instructions"] == "New."


@thorough
def test_somebody_in_a_trial_comments_and_its_reviewer_sees_who_is_in_it(world):
    step(world, "approve", "lead", id := suggest(world))
    step(world, "try", "lead", id, team="engineering")
    peer, page = Visitor(world, "peer"), f"proposal?id={id}"
    said = words(peer.send(peer.open(page, "comment"), comment="Works for me."))
    assert ("You are in this proposal's trial" in said, "Who is in it" in said) == (True, False)
    said = Visitor(world, "lead").read(page)
    assert ("Works for me." in said, "peer@example.com" in said.partition("Who is in it")[2]) == (
        True,
        True,
    )
