"""`optional` and `library`: who sets them, through which door, and what callers then get."""

import pytest

from tests.support.files import write
from tests.support.library import MARKETING, askable, lend, share, sync
from tests.support.team import TEAM, review, with_maintainers
from tests.support.visitor import Visitor, words
from tests.support.world import refused

TONE = {"type": "rules", "space": MARKETING, "name": "tone"}


def settings(world, **item):
    found = world.admin("content/get", **item or TONE)["item"]
    return found["optional"], found["library"], found["version"]


def names(answer):
    return {item["name"] for item in answer["items"]}


def test_an_optional_rule_leaves_bootstrap_and_an_old_hooks_sync_from_the_next_call(world):
    world.put("gradle", TEAM, "rules", instructions="Build with gradle.")
    assert world.bootstrap("assigned")["rules"]["always_on"][0]["name"] == "engineering/gradle"
    assert "engineering/gradle" in names(sync(world))
    share(world, "rules", "gradle", TEAM, optional=True)
    assert "rules" not in world.bootstrap("assigned")
    assert "engineering/gradle" not in names(sync(world))
    assert askable(world) == {"rules:engineering/gradle": "optional"}
    entry = world.audit()[0]
    assert (entry["action"], entry["details"]) == ("rule.configure", {"optional": True})
    assert settings(world, type="rules", space=TEAM, name="gradle") == (True, False, 1)


def test_an_assigned_role_is_synced_though_it_is_optional(world):
    role = sync(world)["role"]["name"]
    share(world, "agents", role.partition("/")[2], TEAM, optional=True)
    assert role in names(sync(world))
    assert world.bootstrap("assigned")["agent"]["name"] == role


def test_the_library_gives_another_team_the_active_version_and_nothing_else(world):
    lend(world, "agents", "writer", identity="Live.")
    world.put("secret", MARKETING)
    proposed = {"type": "agents", "space": MARKETING, "name": "writer", "propose": True}
    proposal = world.admin("content/put", definition={"identity": "New."}, **proposed)["proposal"]
    world.admin("proposals/approve", world.connect("other", admin=True), proposal=proposal)
    world.admin("proposals/try", proposal=proposal, percent=100)
    assert askable(world) == {"agents:marketing/writer": "library"}
    wanted = [{"type": "agents", "name": f"marketing/{name}"} for name in ("writer", "secret")]
    [got] = world.post("/v1/sync/download", "assigned", {"items": wanted}).json()["items"]
    assert got["definition"]["identity"] == "Live."
    assert "marketing/writer" not in {*world.catalog("assigned"), *names(sync(world))}
    with refused("method_not_found"):
        world.bootstrap("assigned", "marketing/writer")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("operation", "request_"),
    [
        ("content/set", TONE | {"library": False}),
        ("content/expose", TONE | {"exposed": False}),
        ("content/delete", TONE),
        ("teams/delete", {"name": "marketing", "with_content": True}),
    ],
)
def test_what_leaves_the_library_is_gone_from_the_next_call(world, operation, request_):
    lend(world, "rules", "tone", instructions="Be brief.")
    lend(world, "rules", "terms", "team:legal", instructions="Be exact.")
    assert askable(world).keys() == {"rules:marketing/tone", "rules:legal/terms"}
    world.admin(operation, **request_)
    assert askable(world).keys() == {"rules:legal/terms"}
    state = sync(world, can_ask=True)["state"]
    with world.wire.recording() as sent:
        assert sync(world, can_ask=True, state=state)["status"] == "unchanged"
    assert len(sent) == 1


def test_only_whoever_manages_a_shared_space_sets_them(world, cli):
    world.put("tone", MARKETING, "rules", instructions="Be brief.")
    world.put("tone", TEAM, "rules", instructions="Be brief.")
    ann, _ = with_maintainers(world, cli)
    told = ann("rules", "set", "engineering/tone", "--optional", "--library").out
    assert "anybody in the organization, only where they or their project ask" in told
    ann("rules", "set", "marketing/tone", "--library", code=1)
    assert settings(world) == (False, False, 1)
    world.put("mine", "user:dev@example.com", "rules", instructions="Mine.")
    assert (
        "a team's or the organization's"
        in ann("rules", "set", "user:dev@example.com/mine", "--library", code=1).err
    )
    world.put("a.md", TEAM, "resources", content="Text.")
    with refused("invalid_params"):
        share(world, "resources", "a.md", TEAM, optional=True)
    writer = world.author(TEAM, types=["rules"])
    with refused("invalid_params"):
        world.tool(writer, "create_rule", name="engineering/new", instructions="x", library=True)


def test_push_sets_them_says_who_gets_it_and_leaves_them_when_not_told(world, cli, tmp_path):
    write(tmp_path, {".claude/rules/tone.md": "Be brief."})
    push = ("push", tmp_path, "--space", MARKETING)
    assert "goes to everybody in the team marketing, in every project." in cli(*push).out
    out = cli(*push, "--optional", "--library").out
    assert "v1" in out
    assert "apistash add marketing/tone" in out
    write(tmp_path, {".claude/rules/tone.md": "Be very brief."})
    assert "only where they or their project ask" in cli(*push).out
    assert settings(world) == (True, True, 2)
    cli("export", tmp_path / "out", "--space", MARKETING, "--type", "rules")
    assert "optional: true\nlibrary: true" in next((tmp_path / "out").rglob("tone.md")).read_text()


@pytest.mark.thorough
def test_a_workspace_entry_sets_them_and_pull_follows_the_server(world, cli, tmp_path):
    entry = "  - {name: tone, instructions: Be brief., optional: true, library: true}\n"
    (file := tmp_path / "team.yaml").write_text(
        f"account: example\nspace: {MARKETING}\nrules:\n{entry}"
    )
    cli("apply", file)
    assert settings(world) == (True, True, 1)
    assert cli("apply", file, "--json").json["changes"] == []
    share(world, "rules", "tone", library=False)
    assert cli("apply", file, "--json", "--dry-run").json["changes"][0]["fields"] == ["library"]
    cli("pull", file)
    assert "optional: true, library: false" in file.read_text()


@pytest.mark.thorough
def test_with_review_they_wait_with_the_text_and_its_reviewer_is_told(world, cli, tmp_path):
    world.put("tone", TEAM, "rules", instructions="Old.")
    review(world)
    with_maintainers(world, cli)
    item = TONE | {"space": TEAM}
    new = {"definition": {"instructions": "New."}, "library": True}
    proposal = world.admin("content/put", "ann", **item, **new)["proposal"]
    assert settings(world, **item) == (False, False, 1)
    assert "also puts it in the library" in Visitor(world, "bob").read(f"proposal?id={proposal}")
    world.admin("proposals/approve", "bob", proposal=proposal)
    world.admin("proposals/publish", "bob", proposal=proposal)
    assert settings(world, **item) == (False, True, 2)


@pytest.mark.parametrize("text", ["New.", pytest.param("Newer.", marks=pytest.mark.thorough)])
def test_a_proposal_asks_for_the_settings_of_its_authors_last_save(world, text):
    def save(text, **settings):
        request = TONE | settings | {"definition": {"instructions": text}, "propose": True}
        id = world.admin("content/put", **request)["proposal"]
        shown = world.admin("proposals/get", proposal=id)
        return id[-1], shown["sharing"], shown["exposed_after"]

    world.put("tone", MARKETING, "rules", instructions="Old.")
    assert save("New.", library=True) == ("1", {"library": True}, True)
    assert save("New.", optional=False, exposed=True) == ("1", {"library": True}, True)
    assert save(text, library=False) == ("2", {}, True)
    assert save(text, exposed=False) == ("3", {}, False)


@pytest.mark.thorough
def test_the_page_sets_them_and_first_says_who_would_lose_the_item(world):
    world.put("tone", MARKETING, "rules", instructions="Be brief.")
    admin, page = Visitor(world), "item?type=rules&space=team:marketing&name=tone"
    admin.send(admin.open(page, "share", library="yes"))
    assert settings(world) == (False, True, 1)
    world.admin("library/use", "assigned", account=None, add=["marketing/t*"])
    asked = admin.send(admin.open(page, "share", library="no"))
    assert "outside its team use it, and lose it: dev@example.com" in words(asked)
    assert settings(world) == (False, True, 1)
    admin.confirm(asked, "share")
    assert settings(world) == (False, False, 1)


def test_only_a_key_with_its_members_rights_agrees_to_what_can_run(world, cli):
    with_maintainers(world, cli)
    world.admin("library/use", "assigned", account=None, add=["a", "b"])
    world.admin("library/use", "ann", add=["b", "c"])
    world.admin("library/use", "assigned", account=None, add=["b"], remove=["c"])
    asking = sync(world, can_ask=True)["asking"]
    assert (asking["use"], asking["agreed"]) == (["a", "b"], ["b"])
    assert sync(world, "bob", can_ask=True)["asking"]["use"] == []
    with refused("limit_exceeded"):
        world.admin("library/use", "ann", add=[f"n{n}" for n in range(199)])
    with refused("invalid_params"):
        world.admin("library/use", "pipeline", account=None, add=["a"])
