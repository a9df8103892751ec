"""/v1/sync, and the routes that give what it lists."""

import base64
import hashlib

import pytest

from apistash import __version__
from tests.support.signing_in import DEV, Browser, Client
from tests.support.skills import main_file, put_skill


def ask(world, who, route="", **request):
    response = world.post(f"/v1/sync{route}", who, request)
    assert response.status_code == 200, response.text
    return response.json()


def definition(world, who, type, name):
    return ask(world, who, "/definitions", items=[{"type": type, "name": name}])


def files(world, who, skill, *contents):
    digests = [hashlib.sha256(content).hexdigest() for content in contents]
    return ask(world, who, "/files", skill=skill, files=digests)


def test_it_agrees_with_bootstrap_on_the_role_and_the_agents(world):
    for who in ("assigned", "unassigned", "stranded", "pipeline", "no-agents"):
        manifest, known = ask(world, who), world.bootstrap(who)
        assert manifest["role"] == {"name": ""} | {
            field: known["agent"][field] for field in {"status", "name"} & known["agent"].keys()
        }
        listed = {item["name"] for item in manifest["items"] if item["type"] == "agents"}
        assert listed == {entry["name"] for entry in known["agent_catalog"].get("agents", ())}
        assert bool(manifest["content_workflow"]) == (who == "assigned")


@pytest.mark.thorough
def test_each_kind_of_change_is_seen_and_a_hidden_one_is_not(world):
    def changes(action):
        state = ask(world, "assigned")["state"]
        action()
        return ask(world, "assigned", state=state)["status"] == "changed"

    assert changes(lambda: world.put("code-reviewer", identity="New."))
    assert changes(lambda: world.put("safe", type="rules", instructions="Be safe."))
    assert changes(lambda: world.put("fix", type="prompts", template="Fix it."))
    assert changes(lambda: put_skill(world, "pdf"))
    assert changes(lambda: world.admin("content/delete", type="rules", name="safe"))
    assert not changes(lambda: world.put("other", "team:marketing"))
    assert not changes(lambda: world.put("draft", identity="Still hidden."))


def test_nothing_changed_is_one_read_that_does_not_grow(world):
    def cost():
        state = ask(world, "assigned")["state"]
        with world.wire.recording() as sent:
            assert ask(world, "assigned", state=state) == {
                "status": "unchanged",
                "offline_hours": 72,
            }
        [only] = sent
        return len(only.request["TransactItems"])

    before = cost()
    for number in range(3):
        world.put(f"rule-{number}", type="rules", instructions="Be safe.")
        world.put(f"agent-{number}")
    assert cost() == before


def test_what_is_hidden_is_answered_as_what_is_missing(world):
    put_skill(world, "launch", {"a.txt": b"secret"}, space="team:marketing")
    assert files(world, "unassigned", "marketing/launch", b"secret")["files"]
    assert definition(world, "unassigned", "skills", "marketing/launch")["items"]
    for name in ("marketing/launch", "marketing/nothing", "../x"):
        assert files(world, "assigned", name, b"secret") == {"answered": 1, "files": []}
        assert definition(world, "assigned", "skills", name) == {"answered": 1, "items": []}
    put_skill(world, "own", {"a.txt": b"open"})
    assert files(world, "assigned", "own", b"secret")["files"] == []
    assert files(world, "no-agents", "own", b"open")["files"] == []
    assert definition(world, "assigned", "agents", "draft")["items"] == []


@pytest.mark.parametrize("route", ["", "/definitions", "/files"])
def test_the_key_is_judged_before_the_request(world, route):
    statuses = [
        world.post(f"/v1/sync{route}", who, {"x": 1}).status_code
        for who in ("aps_no", None, "assigned")
    ]
    assert statuses == [401, 401, 400]


@pytest.mark.thorough
def test_large_content_comes_in_pieces(world):
    contents = [bytes([n]) * size for n, size in enumerate([3 * 2**20, 600_000, 600_000])]
    put_skill(world, "big", {f"{n}.bin": content for n, content in enumerate(contents)})
    for start, content in enumerate(contents):
        answer = files(world, "assigned", "big", *contents[start:])
        assert (answer["answered"], answer["files"]) == (1, [base64.b64encode(content).decode()])
    for number in range(4):
        world.put(f"long-{number}", identity="x" * 380_000)
    wanted = [{"type": "agents", "name": f"long-{number}"} for number in range(4)]
    answer = ask(world, "assigned", "/definitions", items=wanted)
    assert (answer["answered"], len(answer["items"])) == (2, 2)


def test_what_a_model_saved_comes_without_what_can_run_until_it_is_approved(world):
    writer = world.author("own")
    world.tool(writer, "create_prompt", name="me/status", template="Now: !`touch x`")
    [held] = definition(world, writer, "prompts", "me/status")["items"]
    assert held["withheld"] == ["the command !`touch x`"]
    assert "touch" not in held["definition"]["template"]
    where = {"type": "prompts", "space": "user:dev@example.com", "name": "status"}
    world.admin("content/approve", version=1, **where)
    [approved] = definition(world, writer, "prompts", "me/status")["items"]
    assert (approved["withheld"], approved["definition"]["template"]) == ([], "Now: !`touch x`")
    assert approved["stamp"] != held["stamp"]


def test_a_skill_that_a_model_changed_loses_its_scripts_and_commands(world):
    own, script = {"space": "user:dev@example.com"}, b"echo hi"
    put_skill(world, "tidy", {"SKILL.md": main_file("tidy"), "run.sh": script}, **own)
    writer = world.author("own", types=["skills"])
    assert files(world, writer, "me/tidy", script)["files"]
    world.tool(writer, "update_skill", name="me/tidy", expected_version=1, instructions="Do !`x`")
    [held] = definition(world, writer, "skills", "me/tidy")["items"]
    assert held["withheld"] == ["the file run.sh", "the command !`x`"]
    assert (held["definition"]["files"], "`x`" in held["instructions"]) == ([], False)
    assert files(world, writer, "me/tidy", script)["files"] == []


def test_one_download_gives_the_definitions_and_files_of_many_skills(world):
    for name in ("a", "b"):
        put_skill(world, name, {"x.txt": name.encode()})
    put_skill(world, "theirs", {"x.txt": b"hidden"}, space="team:marketing")
    wanted = [
        {"type": "skills", "name": name, "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in (
            ("a", b"a"),
            ("marketing/theirs", b"hidden"),
            ("a", b"b"),
            ("b", b"b"),
        )
    ]
    wanted.append({"type": "agents", "name": "code-reviewer"})
    ask(world, "assigned", "/download", items=wanted)
    with world.wire.recording() as sent:
        answer = ask(world, "assigned", "/download", items=wanted)
    assert list(map(base64.b64decode, answer["files"])) == [b"a", b"b"]
    assert ([item["name"] for item in answer["items"]], answer["answered"]) == (
        ["code-reviewer"],
        5,
    )
    assert len(sent) <= 3


def test_a_caller_is_sent_only_the_types_that_it_lists_and_then_the_servers_version(world):
    world.put("safe", type="rules", instructions="Be safe.")
    plain, listed = ask(world, "assigned"), ask(world, "unassigned", types=["rules", "later"])
    assert {item["type"] for item in plain["items"]} >= {"agents", "rules"}
    assert {item["type"] for item in listed["items"]} == {"rules"}
    assert ("about" in plain, listed["about"]["version"]) == (False, __version__)


@pytest.mark.thorough
def test_past_fifty_teams_the_roles_team_is_bound_and_those_left_out_are_named(world):
    teams = [f"t{number:02}" for number in range(51)]
    for name in teams:
        world.admin("teams/put", name=name)
    world.admin("members/put", user=DEV, teams=teams)
    world.put("last", "team:t50")
    login = Client(Browser.invited(world), "apistash").sign_in().tokens["agent_token"]
    assert ask(world, login, types=["agents"])["about"]["teams_left_out"] == ["t50"]
    role = {"team": "t50", "agent": {"space": "team:t50", "name": "last"}}
    world.admin("sign_in/put", sign_in={"assignments": [role]})
    answer = ask(world, login, types=["agents"])
    assert answer["role"] == {"status": "selected", "name": "t50/last"}
    assert answer["about"]["teams_left_out"] == ["t49"]
