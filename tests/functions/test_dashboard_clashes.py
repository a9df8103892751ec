"""A clash can be settled, and nothing that is typed while settling it is lost."""

import html
import re

import pytest

from tests.support.reviewing import ITEM, PLACE, TEAM, identity, propose, reviewed
from tests.support.skills import definition, main_file, put_skill, stage
from tests.support.visitor import Visitor, form_in, words

thorough = pytest.mark.thorough

EDIT = f"item/edit?{ITEM}"
SKILL = f"type=skills&space={TEAM}&name=pdf"
SCRIPT = "one\ntwo\nthree\nfour\nfive\n"


@pytest.fixture
def world():
    world = reviewed()
    world.admin("review/set", spaces=[])
    return world


@pytest.fixture
def ann(world):
    return Visitor(world, "ann")


def clashed(world, ann, mine="Mine.", theirs="Theirs."):
    form = ann.open(EDIT)
    ann.send(form, identity=theirs)
    return form_in(ann.send(form, identity=mine), "save")


def keep(form, side):
    [question] = form.questions
    return form.but({question: side})


@pytest.mark.parametrize(
    "typed", ["Theirs and mine.", pytest.param("Old.\nTheirs.\nMine.", marks=thorough)]
)
def test_a_text_that_is_typed_after_keep_theirs_is_saved(world, ann, typed):
    ann.send(keep(clashed(world, ann), "theirs"), identity=typed)
    assert identity(world) == typed


@thorough
def test_a_choice_is_shown_for_as_long_as_it_is_in_force(world, ann):
    refused = ann.send(keep(clashed(world, ann), "theirs"), description="New.", note="n" * 600)
    form = form_in(refused, "save")
    assert (refused.status_code, form[form.questions[0]]) == (413, "theirs")
    assert 'type="hidden" name="keep.' not in refused.text
    ann.send(form, note="", identity="Rewritten.")
    assert identity(world) == "Rewritten."


@thorough
def test_a_choice_that_a_refusal_cannot_show_is_asked_again(world, ann):
    refused = ann.send(keep(clashed(world, ann), "theirs"), description="d" * 70_000)
    assert (refused.status_code, "keep." in refused.text) == (413, False)
    again = ann.send(form_in(refused, "save"), description="Short.")
    assert "Keep theirs Theirs. Keep mine Mine." in words(again)


@thorough
@pytest.mark.parametrize(
    ("side", "typed", "saved"),
    [
        ("ours", None, "A b MINE d E"),
        ("theirs", None, "A b THEIRS d E"),
        ("theirs", "BOTH", "A b BOTH d E"),
    ],
)
def test_only_the_lines_that_clash_are_decided(world, ann, side, typed, saved):
    def lines(text):
        return text.replace(" ", "\n")

    world.put("role", TEAM, identity=lines("a b c d e"))
    form = keep(clashed(world, ann, lines("A b MINE d e"), lines("a b THEIRS d E")), side)
    assert form["identity"] == lines("A b MINE d E")
    ann.send(form, identity=form["identity"].replace("MINE", typed or "MINE"))
    assert identity(world) == lines(saved)


@thorough
def test_settling_a_proposals_clash_opens_on_both_sides_and_can_be_rethought(world, ann):
    world.admin("review/set", spaces=[{"space": TEAM}])
    id = propose(world)
    live = {"identity": "Theirs.", "description": "Old."}
    world.admin("content/put", definition=live, bypass="Fix.", **PLACE)
    page = ann.get(f"proposal/edit?id={id}")
    assert "Keep theirs Theirs. Keep mine New." in words(page)
    refused = ann.send(keep(form_in(page, "save"), "theirs"))
    assert "nothing is left to propose" in words(refused)
    ann.send(form_in(refused, "save"), identity="Theirs, and new.")
    assert world.admin("proposals/get", proposal=id)["definition"]["identity"] == "Theirs, and new."


def skill_file(ann, path):
    return ann.get(f"item/download?{SKILL}&file={path}").content.decode()


@thorough
def test_two_edits_of_a_skills_file_merge_by_line_and_show_their_texts_where_they_clash(world, ann):
    put_skill(world, "pdf", {"run.sh": SCRIPT.encode()}, space=TEAM)
    form = ann.open(f"item/edit?{SKILL}&file=run.sh")
    ann.send(form, text=SCRIPT.replace("one", "first"))
    ann.send(form, text=SCRIPT.replace("five", "last"))
    assert skill_file(ann, "run.sh").split() == ["first", "two", "three", "four", "last"]
    page = ann.send(form, text=SCRIPT.replace("one", "uno"))
    assert "File run.sh Keep theirs first two" in words(page)
    assert ("Keep mine uno two" in words(page), "SHA-256" in words(page)) == (True, False)
    ann.send(keep(form_in(page, "save"), "ours"))
    assert skill_file(ann, "run.sh").split() == ["uno", "two", "three", "four", "last"]


def save_skill(world, by=None, script=SCRIPT, settings=(), **more):
    texts = {name: more.pop(name) for name in ("body", "description") if name in more}
    lines = "".join(f"{name}: {value}\n" for name, value in dict(settings).items())
    main = main_file("pdf", **texts).replace(b"name: pdf\n", f"name: pdf\n{lines}".encode())
    files = {"SKILL.md": main, "run.sh": script.encode()}
    stage(world, "pdf", files, space=TEAM)
    whole = definition("pdf", files)
    whole["front_matter"] |= dict(settings, description=texts.get("description", "Does it."))
    place = {"type": "skills", "space": TEAM, "name": "pdf"}
    whole["folder"] = "read-pdf"
    return world.admin("content/put", by, definition=whole, **place | more)["proposal"]


@thorough
def test_a_skills_proposal_merges_with_a_change_to_its_description_settings_and_files(world, ann):
    save_skill(world)
    id = save_skill(world, "ann", SCRIPT.replace("one", "1"), body="Do it well.\n", propose=True)
    save_skill(world, None, SCRIPT.replace("five", "5"), {"license": "MIT"}, description="Reads.")
    id = world.admin("proposals/update", "ann", proposal=id)["proposal"]["id"]
    world.admin("proposals/publish", proposal=id, bypass="Test.")
    assert skill_file(ann, "run.sh").split() == ["1", "two", "three", "four", "5"]
    assert skill_file(ann, "SKILL.md") == (
        "---\nname: pdf\nlicense: MIT\ndescription: Reads.\n---\nDo it well.\n"
    )
    stored = world.admin("content/get", type="skills", space=TEAM, name="pdf")["definition"]
    assert stored["front_matter"] == {"name": "pdf", "license": "MIT", "description": "Reads."}
    assert stored["folder"] == "read-pdf"


@thorough
def test_a_skills_proposal_shows_texts_and_its_settings_follow_the_side_that_is_kept(world, ann):
    save_skill(world)
    id = save_skill(world, "ann", SCRIPT.replace("one", "uno"), {"license": "MIT"}, propose=True)
    save_skill(world, None, SCRIPT.replace("one", "first"), {"license": "ISC"})
    page = ann.get(f"proposal?id={id}")
    assert "Clash: File run.sh Live now first two" in words(page)
    assert ("Proposed uno two" in words(page), "SHA-256" in words(page)) == (True, False)
    settle = re.search('href="([^"]*)">Settle the clash', page.text)[1]
    form = ann.open(html.unescape(settle))
    ann.send(form, dict.fromkeys(form.questions, "theirs"), text=SCRIPT.replace("one", "both"))
    now = world.admin("proposals/get", proposal=id)
    assert now["definition"]["front_matter"]["license"] == "ISC"
    assert [(each["component"], each["new"][:4]) for each in now["differences"]] == [
        ("run.sh", "both")
    ]


@thorough
def test_no_clash_or_diff_shows_json(world, ann):
    component = {"key": "tone", "instructions": 'Be "kind".\nBe brief.'}
    world.put("role", TEAM, components=[component], front_matter={"tools": ["Read"]})
    form = ann.open(EDIT)
    world.put("role", TEAM, front_matter={"tools": ["Read", "Bash"], "hooks": {"on": True}})
    clash = words(ann.send(form, {"components.instructions": 'Be "kind".\nBe long.'}))
    assert "Keep theirs Removed, or not set Keep mine key: tone" in clash
    assert 'instructions: | Be "kind". | Be long.' in clash
    compared = ann.read(f"item/history?{ITEM}")
    assert "- Bash hooks: on: true" in compared
    assert not set("{[") & set(clash + compared)


@thorough
@pytest.mark.parametrize("step", ["update", "publish"])
def test_a_proposal_whose_change_is_live_already_is_closed_and_not_revised(world, ann, step):
    world.admin("review/set", spaces=[{"space": TEAM}])
    id = propose(world)
    world.admin("proposals/approve", "bob", proposal=id)
    publish = ann.open(f"proposal?id={id}", "publish")
    live = {"identity": "New.", "description": "Also changed."}
    world.admin("content/put", definition=live, bypass="Fix.", **PLACE)
    assert "It has this change already" in ann.read(f"proposal?id={id}")
    page = ann.send(publish if step == "publish" else ann.open(f"proposal?id={id}", "update"))
    assert words(page).startswith("The version that is live has this change already")
    now = world.admin("proposals/get", proposal=id)["proposal"]
    assert (now["id"], now["state"]) == (id, "withdrawn")


@thorough
def test_an_agents_next_save_after_its_change_went_live_is_a_new_proposal(world):
    world.admin("review/set", spaces=[{"space": TEAM}])
    first = propose(world)
    live = {"identity": "New.", "description": "Old."}
    version = world.admin("content/put", definition=live, bypass="Fix.", **PLACE)["item"]["version"]
    second = propose(world, expected_version=version, identity="Newer.")
    assert [each["id"] for each in world.admin("proposals/list")["items"]] == [second]
    assert second.partition("-")[0] != first.partition("-")[0]
