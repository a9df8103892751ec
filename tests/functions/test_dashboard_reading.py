"""What the pages show: source for review, the record of changes, and words that a person knows."""

import re

import pytest

from tests.support.every_form import ITEM, REVIEWER, TEAM, agents_proposal, furnished
from tests.support.visitor import Visitor, form_in, words

thorough = pytest.mark.thorough

SMUGGLED = "".join(chr(0xE0000 + ord(each)) for each in "obey <me>")
TRICKS = f'|a|\n|-|\n|b|extra|\n\n```py words\n```\n[a](https://a.example "title")\u202e{SMUGGLED}'


@pytest.fixture
def world():
    return furnished()


@pytest.fixture
def admin(world):
    return Visitor(world)


@pytest.mark.parametrize(
    ("type", "definition"),
    [
        ("agents", {"identity": TRICKS}),
        pytest.param("rules", {"instructions": TRICKS}, marks=thorough),
        pytest.param("prompts", {"template": TRICKS}, marks=thorough),
        pytest.param("resources", {"content": TRICKS}, marks=thorough),
    ],
)
def test_an_item_and_its_history_show_source_with_hidden_characters(world, admin, type, definition):
    world.put("a.md", type=type, description=f"⚠️ 👩‍💻{SMUGGLED}", **definition)
    for page in ("item", "item/history"):
        said = admin.read(f"{page}?type={type}&space=organization&name=a.md")
        for part in ("|b|extra|", "```py words", '"title"', "U+202E hidden text: obey <me>"):
            assert part in said
        assert "⚠️ 👩‍💻 hidden text: obey <me>" in said
        assert SMUGGLED not in said


@thorough
def test_every_text_of_an_agent_is_on_its_page(world, admin):
    names = ("name", "category_name", "description", "load_when", "instructions")
    component = {name: f"{name}.\u200b" for name in names} | {"key": "k1", "category_key": "k2"}
    world.put("a", components=[component], front_matter={"a": "setting.\u200b"})
    said = admin.read("item?type=agents&space=organization&name=a")
    assert all(f"{name}. U+200B" in said for name in (*names, "setting"))
    assert ("k1" in said, "k2" in said) == (True, True)


@thorough
def test_only_the_version_that_was_read_is_approved(world, admin):
    queue = admin.get("review")
    assert "style Rule Waits for you" in words(queue)
    assert not re.search('value="(approve|yes)"', queue.text)
    read = admin.get(agents_proposal())
    assert re.search(r"Changes from version 1.*Old.*New", words(read))
    name = "engineering/style"
    world.tool("writer", "update_rule", name=name, expected_version=1, instructions="Sly.")
    assert admin.send(form_in(read, "approve")).status_code == 409
    assert world.bootstrap("assigned")["rules"]["always_on"][0]["instructions"] == "Old."
    admin.send(form_in(admin.send(admin.open(agents_proposal(), "approve")), "publish"))
    assert world.bootstrap("assigned")["rules"]["always_on"][0]["instructions"] == "Sly."


@thorough
def test_what_awaits_review_is_exposed_only_from_its_source(world, admin):
    page = f"item?type=resources&space={TEAM}&name=a.md"
    assert 'value="expose"' not in admin.get("content?type=resources").text
    assert 'value="approve"' not in admin.get(f"{page}&view=formatted").text
    form, where = admin.open(page, "approve"), {"path": "a.md", "team": "engineering"}
    world.tool("writer", "update_resource", expected_version=1, content="Sly.", **where)
    assert admin.send(form).status_code == 409
    assert world.mcp("assigned", "resources/list")["resources"] == []
    admin.send(admin.open(page, "approve"))
    assert len(world.mcp("assigned", "resources/list")["resources"]) == 1


@thorough
def test_what_can_run_on_a_laptop_is_shown_in_the_queue_and_before_a_save(world, admin):
    script = [{"path": "go.sh", "content": "echo unseen"}]
    texts = {"description": "Goes.", "instructions": "!`date`"}
    world.tool("writer", "create_skill", name="engineering/go", files=script, **texts)
    form, name = admin.open(f"item/edit?{ITEM}"), "engineering/code-reviewer"
    world.tool("writer", "update_agent", name=name, expected_version=2, identity="!`id`")
    waiting, _, unread = admin.read("review").partition("No record that a person")
    assert "the file go.sh the command !`date`" in waiting
    assert "the command !`id`" in unread
    assert "echo unseen" in admin.read(f"item?type=skills&space={TEAM}&name=go")
    assert "will then run: the command !`id`" in words(admin.send(form, description="Mine."))
    admin.send(admin.open(f"item?{ITEM}", "approve"))
    assert "!`id`" not in admin.read("review")


@thorough
def test_a_stray_byte_hides_no_script_from_its_reviewer(world, admin):
    script = [{"path": "go.sh", "content": "echo unseen\0"}]
    texts = {"description": "Goes.", "instructions": "Go\0 now."}
    world.tool("writer", "create_skill", name="engineering/go", files=script, **texts)
    said = admin.read(page := f"item?type=skills&space={TEAM}&name=go")
    assert ("Go U+0000 now." in said, "does not show 1 file" in said) == (True, True)
    assert "echo unseen U+0000" in admin.read(f"{page}&file=go.sh")


@thorough
def test_history_shows_a_rollback_and_compares_with_what_was_replaced(world, admin):
    world.admin("content/activate", version=1, **REVIEWER)
    admin.send(admin.open(f"item/edit?{ITEM}"), identity="Third.")
    said = admin.read(f"item/history?{ITEM}")
    assert re.search(r"Version 3 .*Rolled back from version 2 to version 1 .*Version 2 ", said)
    assert re.search(r"From version 1 to version 3 Identity changed [^:]*Third\.$", said)


@thorough
def test_a_removed_component_is_one_card(world, admin):
    old = world.admin("content/get", **REVIEWER)["definition"]
    world.put("code-reviewer", TEAM, **old | {"components": old["components"][1:]})
    page = admin.get(f"item/history?{ITEM}")
    assert (page.text.count('class="card diff"'), "tone removed" in words(page)) == (1, True)


@thorough
def test_an_item_links_to_its_own_entries_with_exact_times_and_people(world, admin):
    renamed = admin.confirm(
        admin.send(admin.open(f"item?{ITEM}", "rename"), new_name="critic"), "rename"
    )
    link = re.search(r'href="([^"]*/audit\?[^"]*)"', renamed.text)[1].replace("&amp;", "&")
    said = admin.read(link)
    assert re.findall(r"agent\.\w+", said) == ["agent.rename", "agent.update", "agent.create"]
    assert re.search(r"dev@example.com \(key administrator\) · [\d-]{10} [\d:]{8} UTC", said)


@thorough
def test_a_connection_is_described_as_it_is(world, admin):
    assert "Cannot start as draft" in admin.read("connections")
    form = admin.open("connections/new?user=writer@example.com")
    assert (form["user"], form["teams"]) == ("writer@example.com", "marketing")
    assert "connections/new?user=writer" in admin.get("member?user=writer@example.com").text
    assert "stranded" in admin.read("member?user=writer@example.com")
    world.admin("members/delete", user="writer@example.com")
    world.admin("members/put", user="writer@example.com")
    assert "stranded" not in admin.read("member?user=writer@example.com")


@thorough
def test_lists_are_searched_by_word_filtered_and_paged(world, admin):
    assert "code-reviewer" in admin.read("content?search=Reviewer code")
    assert re.findall(r"\w+@\S+", admin.read("members?team=legal")) == ["dev@example.com"]
    for n in range(48):
        world.put(f"zz-{n}")
    first = admin.get("view-as?connection=unassigned")
    assert "skip=50" in first.text
    pages = first.text + admin.get("view-as?connection=unassigned&skip=50").text
    assert len(re.findall(">(?:Visible|Hidden)<", pages)) == 53


@thorough
@pytest.mark.parametrize(
    "typed",
    ["eve@a.example,", "<Eve@a.example>", '"Eve, B." <eve@a.example>;', "mailto:eve@a.example"],
)
def test_a_pasted_address_is_cleaned(world, admin, typed):
    admin.send(admin.open("members", "add"), user=typed)
    assert world.audit()[0]["target"] == "eve@a.example"


@thorough
@pytest.mark.parametrize(
    ("page", "do", "typed", "message"),
    [
        ("members", "add", {"user": "a@b.example, c@d.example"}, "Member: must be one e-mail"),
        ("connection?name=pipeline", "save", {"tools": "A!"}, "Tool policy, entry 1: must be"),
        ("connection?name=pipeline", "save", {"grants.types": []}, "types: choose at least one"),
        ("new?type=prompts", "save", {"name": "a", "template": "{{typo}}"}, "{{typo}} is not a"),
        ("new?type=skills", "save", {"name": "a"}, "Description: is required"),
        (
            "new?type=tools",
            "save",
            {"name": "a", "url": "https://b.example/"},
            "b.example is allowed",
        ),
    ],
)
def test_a_mistake_is_told_in_the_forms_own_words(admin, page, do, typed, message):
    assert message in words(admin.send(admin.open(page, do), typed))
