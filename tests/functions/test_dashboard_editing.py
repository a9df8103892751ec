"""A save changes only what its user changed, and an upload keeps its bytes."""

import pytest

from tests.support.every_form import ITEM, REVIEWER, RULE, SKILL, furnished
from tests.support.skills import put_skill
from tests.support.visitor import Visitor, form_in, words

EDIT = f"item/edit?{ITEM}"
FILE = "type=resources&space=organization&name="
MAIL = b"From: a@example.com\r\nContent-Transfer-Encoding: base64\r\n\r\nSGk=\r\n--edg\r\n"


@pytest.fixture
def world():
    return furnished()


@pytest.fixture
def admin(world):
    return Visitor(world)


def reviewer(world, **where):
    agent = world.admin("content/get", **REVIEWER | where)["definition"]
    return agent["identity"], [each["instructions"] for each in agent["components"][:2]]


@pytest.mark.thorough
def test_two_editors_changes_merge_also_after_a_rename(world, admin):
    first, second = admin.open(EDIT), admin.open(EDIT)
    admin.send(first, {("components.instructions", 0): "A's."})
    world.admin("content/rename", new_name="critic", **REVIEWER)
    saved = admin.send(second, {("components.instructions", 1): "B's."}, identity="B.")
    assert "their changes are kept too" in words(saved)
    assert reviewer(world, name="critic") == ("B.", ["A's.", "B's."])


@pytest.mark.thorough
def test_a_clash_is_asked_about_until_each_is_answered_for_what_is_there_now(world, admin):
    form, tone = admin.open(EDIT), ("components.instructions", 0)
    admin.send(form, {tone: "Their tone."}, identity="Theirs.")
    asked = form_in(answer := admin.send(form, {tone: "My tone."}, identity="Mine."), "save")
    assert "Component tone, instructions Keep theirs Their tone." in words(answer)
    answers = dict(zip(asked.questions, ("ours", "theirs"), strict=True))
    admin.send(admin.open(EDIT), identity="A third.")
    again = form_in(answer := admin.send(asked, answers), "save")
    assert ("A third." in words(answer), [again[q] for q in again.questions]) == (
        True,
        [None, "theirs"],
    )
    admin.send(again, {again.questions[0]: "ours"})
    identity, texts = reviewer(world)
    assert (identity, texts[0]) == ("Mine.", "Their tone.")


@pytest.mark.thorough
def test_a_save_that_loses_a_race_merges_again(world, admin):
    first, second = admin.open(EDIT), admin.open(EDIT)
    with world.wire.before("TransactWriteItems", lambda: admin.send(first, identity="First.")):
        admin.send(second, {("components.instructions", 0): "Second."})
    identity, texts = reviewer(world)
    assert (identity, texts[0]) == ("First.", "Second.")


@pytest.mark.thorough
def test_a_connection_and_a_plan_keep_what_somebody_else_changed(world):
    operator = Visitor(world, world.operator_key)
    connection, plan = operator.open("connection?name=administrator"), operator.open("plan")
    world.admin("connections/update", name="administrator", admin=False, teams=["legal"])
    world.admin("accounts/put", plan={"teams": 7})
    operator.send(connection, teams=["engineering"])
    operator.send(plan, agents="99")
    now = world.admin("connections/get", name="administrator")
    assert (now["admin"], now["teams"]) == (False, ["engineering", "legal"])
    assert world.admin("accounts/get")["limits"].items() >= {"teams": 7, "agents": 99}.items()
    assert "Keep theirs 7 Keep mine 8" in words(operator.send(plan, teams="8"))


@pytest.mark.thorough
@pytest.mark.parametrize(
    "page",
    [
        EDIT,
        f"item/edit?{RULE}",
        f"item/edit?{SKILL}",
        f"item/edit?{SKILL}&file=run.sh",
        "item/edit?type=tools&space=organization&name=ticket",
        "connection?name=assigned",
        "member?user=dev@example.com",
    ],
)
def test_saving_what_was_opened_changes_nothing(world, admin, page):
    before = world.audit()
    assert words(admin.send(admin.open(page))).startswith("Nothing had changed")
    assert world.audit() == before


@pytest.mark.parametrize(
    "file",
    [
        ("a.eml", MAIL, "message/rfc822"),
        pytest.param(("a.mhtml", MAIL, "multipart/related"), marks=pytest.mark.thorough),
        pytest.param(("é.txt", b"\xef\xbb\xbfa\r\nb\r"), marks=pytest.mark.thorough),
        pytest.param(("a.bin", bytes(range(256)) * 1536), marks=pytest.mark.thorough),
    ],
    ids=lambda file: file[0],
)
def test_an_upload_keeps_its_bytes_also_through_a_refusal(admin, file):
    refusal = admin.send(admin.open("new?type=resources"), name="../a", file=file)
    assert f"Use {file[0]}" in words(refusal)
    admin.send(form_in(refusal, "save"), name="a")
    assert admin.get(f"item/download?{FILE}a").content == file[1]


@pytest.mark.thorough
def test_a_form_that_is_cut_short_stores_nothing(world, admin):
    body = b'--x\r\nContent-Disposition: form-data; name="do"\r\n\r\nsave\r\n--x\r\nCont'
    headers = {"content-type": "multipart/form-data; boundary=x"}
    answer = admin.http.post(admin.open(EDIT).action, content=body, headers=headers)
    assert (answer.status_code, "must arrive whole" in answer.text) == (400, True)


@pytest.mark.thorough
def test_a_new_file_brings_its_type_and_its_diff_is_short(world, admin):
    admin.send(admin.open("new?type=resources"), name="logo.png", file=("a.png", b"\0" * 60_000))
    saved = admin.send(admin.open(f"item/edit?{FILE}logo.png"), file=("b.jpg", b"\xff" * 50_000))
    assert "suggests image/png, and it is served as image/jpeg" in words(saved)
    renamed = words(admin.send(form_in(saved, "rename"), new_name="logo.jpg"))
    assert ("image/jpeg" in renamed, "suggests" in renamed) == (True, False)
    history = admin.read(f"item/history?{FILE}logo.jpg")
    assert "A binary file of" in history
    assert len(history) < 2_000


@pytest.mark.thorough
def test_a_rule_is_created_edited_and_shown_beside_its_agents(world, admin):
    typed = {"instructions": "Be kind.", "globs": "src/{a,b}/*\n\n!x y", "agents": "*/code-*"}
    created = admin.send(admin.open("new?type=rules"), name="kind", **typed)
    rule = world.bootstrap("assigned")["rules"]["available"][0]
    assert (rule["name"], rule["globs"]) == ("kind", ["src/{a,b}/*", "!x y"])
    assert "Agents that it joins code-reviewer Team engineering A Rule" in words(created)
    assert "Rules that join it kind style" in admin.read(f"item?{ITEM}")
    admin.send(admin.open("item/edit?type=rules&space=organization&name=kind"), globs="")
    assert world.bootstrap("assigned")["rules"]["always_on"][0]["instructions"] == "Be kind."


@pytest.mark.thorough
def test_a_skill_is_edited_by_file_merged_compared_and_rolled_back(world, admin):
    main = b"---\r\nname: pdf\r\n# kept\r\ndescription: Does it.\r\n---\r\nDo it.\r\n"
    put_skill(world, "pdf", {"SKILL.md": main, "run.sh": b"echo 1\n"}, executable=["run.sh"])
    whole = admin.open(f"item/edit?{SKILL}")
    admin.send(admin.open(f"item/edit?{SKILL}&file=run.sh"), text="echo 2\n")
    whole.pairs += [("files", ""), ("files.path", ""), ("files.upload", ("a.png", b"\x89\0"))]
    admin.send(whole, instructions="Do it well.\n")

    def files(*paths):
        return [admin.get(f"item/download?{SKILL}&file={path}").content for path in paths]

    changed = main.replace(b"Do it.", b"Do it well.")
    assert files("SKILL.md", "run.sh", "a.png") == [changed, b"echo 2\n", b"\x89\0"]
    compared = admin.read(f"item/history?{SKILL}&old=2")
    for part in (
        "SKILL.md changed",
        "a.png added A file of 2 bytes",
        "run.sh changed echo 1 echo 2",
    ):
        assert part in compared
    admin.send(admin.open(f"item/history?{SKILL}", "activate", version="2"))
    assert files("SKILL.md", "run.sh") == [main, b"echo 1\n"]


@pytest.mark.thorough
def test_a_grant_can_name_rules_and_skills(world, admin):
    page = admin.get("connection?name=pipeline")
    assert 'name="grants.types" value="skills"' in page.text
    assert 'name="capabilities" value="skills"' not in page.text
    admin.send(form_in(page, "save"), {"grants.types": ["rules", "skills"]})
    [grant] = world.admin("connections/get", name="pipeline")["grants"]
    assert grant["types"] == ["rules", "skills"]


@pytest.mark.thorough
def test_a_rollback_is_refused_once_somebody_has_saved_since(world, admin):
    form = admin.open(f"item/history?{ITEM}", "activate")
    admin.send(admin.open(EDIT), identity="Newer.")
    assert admin.send(form).status_code == 409
    assert reviewer(world)[0] == "Newer."


@pytest.mark.thorough
def test_a_plan_only_connection_says_so_and_stays_one_when_it_is_saved(world, admin):
    world.connect("ci", plans=["organization", "team:legal"])
    page = admin.get("connection?name=ci")
    admin.send(form_in(page, "save"), calls_per_minute="5")
    now = world.admin("connections/get", name="ci")
    assert (now["plans"], now["calls_per_minute"]) == (["organization", "team:legal"], 5)
    assert "ci Plan-only" in admin.read("connections")
    assert ("It is plan-only" in words(page), "Team legal" in words(page)) == (True, True)
    assert not any(each in words(page) for each in ("Capabilities", "administers", "may write"))
    assert "plan-only" not in admin.read("connection?name=assigned")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("own", "told"), [(False, "a workspace file lists it"), (True, "own workspace file lists it")]
)
def test_an_item_that_a_file_lists_says_so_before_an_edit_and_a_deletion(world, admin, own, told):
    place = {"type": "agents", "space": "team:legal", "name": "listed"}
    address = "type=agents&space=team:legal&name=listed"
    world.admin("content/put", definition={"identity": "A."}, **place)
    assert "workspace file" not in admin.read(f"item/edit?{address}")
    world.admin(
        "content/put", definition={"identity": "A."}, managed=True, in_space_file=own, **place
    )
    assert "creates it anew" in words(admin.send(admin.open(f"item?{address}", "delete")))
    assert told in admin.read(f"item?{address}")
    assert told in admin.read(f"item/edit?{address}")
