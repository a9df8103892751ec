"""What is typed is stored, and what is not touched keeps its bytes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apistash.services.versions.diff import as_text
from apistash_dashboard.editor.line_ends import as_shown, as_typed
from tests.support.reviewing import TEAM, propose, reviewed
from tests.support.skills import main_file, put_skill
from tests.support.visitor import Visitor, form_in, words

thorough = pytest.mark.thorough

SKILL = f"type=skills&space={TEAM}&name=pdf"
MIXED = b"one\r\ntwo\nthree\rstill three\r\nfour\n"


@pytest.fixture
def world():
    world = reviewed()
    world.admin("review/set", spaces=[])
    return world


@pytest.fixture
def ann(world):
    return Visitor(world, "ann")


@thorough
@pytest.mark.parametrize(
    ("path", "field", "content"),
    [("a.txt", "text", MIXED), ("SKILL.md", "instructions", main_file("pdf") + MIXED + b"\xe9\n")],
)
def test_editing_one_word_changes_only_that_word(world, ann, path, field, content):
    put_skill(world, "pdf", {path: content}, space=TEAM)
    form = ann.open(f"item/edit?{SKILL}&file={path.removesuffix('SKILL.md')}")
    ann.send(form, {field: form[field].replace("two", "2")})
    assert ann.get(f"item/download?{SKILL}&file={path}").content == content.replace(b"two", b"2")


@given(st.text("ab\r\n", max_size=12), st.text("ab\n", max_size=12))
def test_what_is_stored_reads_as_it_was_typed_and_an_added_line_changes_no_other(was, typed):
    assert as_shown(as_typed(typed, was)) == typed
    assert as_typed(f"new\n{as_shown(was)}", was).endswith(was)


TEXT = st.sampled_from(["", "a", "1", "true", "a: b", "a:", "- a", "a\nb", "| a", "(none)", '"a"'])
VALUE = st.recursive(
    TEXT | st.sampled_from([None, True, 2]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@given(st.lists(VALUE, min_size=2, max_size=8))
def test_different_settings_never_read_the_same_in_a_diff(values):
    assert len({as_text({"a": each}) for each in values}) == len(set(map(repr, values)))


@thorough
def test_a_row_or_a_resource_whose_file_was_forgotten_is_not_stored_empty(world, ann):
    put_skill(world, "pdf", space=TEAM)
    form = ann.open(f"item/edit?{SKILL}")
    form.pairs += [("files", ""), ("files.path", "logo.png"), ("files.text", "")]
    assert "File 1: choose a file for it" in words(ann.send(form))
    ann.send(form, {"files.upload": ("empty", b"")})
    assert "logo.png 0 bytes" in ann.read(f"item?{SKILL}")
    assert "choose a file" in words(ann.send(ann.open("new?type=resources"), name="logo.png"))


@thorough
@pytest.mark.parametrize(
    ("step", "typed", "stored"),
    [
        ("trial", {}, "Typed."),
        ("reject", {"why": "No."}, "Typed.\n\nNo."),
        ("approve", {}, "Typed."),
    ],
)
def test_a_comment_goes_with_any_step(world, step, typed, stored):
    world.admin("review/set", spaces=[{"space": TEAM}])
    bob, id = Visitor(world, "bob"), propose(world)
    form = bob.open(f"proposal?id={id}", step)
    for _ in range(2):
        bob.send(form, typed, comment="Typed.")
    assert [c["text"] for c in world.admin("proposals/get", proposal=id)["comments"]] == [stored]


@thorough
def test_patterns_with_commas_between_are_several_and_a_stored_one_stays(world, ann):
    world.put("ts", TEAM, "rules", instructions="Be strict.", globs=["a,b.txt"])
    form = ann.open(f"item/edit?type=rules&space={TEAM}&name=ts")
    ann.send(form, globs="a,b.txt\n*.ts, *.{tsx,jsx},")
    [rule] = world.bootstrap("colleague")["rules"]["available"]
    assert rule["globs"] == ["a,b.txt", "*.ts", "*.{tsx,jsx}"]


@thorough
def test_a_form_with_no_nonce_does_not_act(world):
    admin, before = Visitor(world), world.audit()
    form = admin.open("teams", "delete", name="marketing")
    assert (admin.send(form, nonce=[]).status_code, world.audit()) == (400, before)
    asked = admin.send(form)
    assert "Yes, delete the team marketing" in words(asked)
    assert words(admin.send(form_in(asked, "delete"))).startswith("Deleted")
