"""What each release stored opens whole: before its migration, after it, and wherever it is cut."""

import json

import pytest

from tests.support import samples
from tests.support.answers import changes
from tests.support.clock import Clock
from tests.support.format_2 import LEAD, once_waiting
from tests.support.samples import KEY, RELEASES, RUNS, SAMPLES, TEAM
from tests.support.wire import error, time_out
from tests.support.world import Refused, World

EARLIER = RELEASES[:-1]
PROMPTS = [{"type": "prompts", "name": f"engineering/{name}"} for name in ("operators", "models")]
ROLLED_BACK = {"type": "agents", "name": "rolled-back"}
thorough = pytest.mark.thorough


@pytest.fixture
def release(request):
    with samples.when_it_was_written(request.param):
        yield request.param


@pytest.fixture
def opened(release, tmp_path):
    """The sample's items in tables of their own."""
    with samples.data_folder(release, tmp_path) as folder:
        items = [pair for pair in folder.items() if pair[1]["sk"]["S"] != "operator"]
    world = World()
    for table, item in items:
        world.stack.database.load(table, item)
    return world


def each(*releases):
    return pytest.mark.parametrize("release", releases, indirect=True)


def sweep(world):
    return world.admin("sweep", account=None)["swept"]


def synced(world):
    found = world.post("/v1/sync/definitions", KEY, {"items": PROMPTS}).json()["items"]
    return [item["withheld"] == [] for item in found]


def assert_knows_what_format_1_left_out(world):
    """The operator's command may run on a laptop and a model's may not, and 4 was made from 1."""
    assert synced(world) == [True, False]
    assert world.admin("content/diff", **ROLLED_BACK)["old"] == 1


def assert_whole(world, release):
    found = samples.answers(world, release)
    lost = changes(samples.stored_answers(release), found)
    assert [each for each in lost if ".based_on: 0 became" not in each] == []
    assert_knows_what_format_1_left_out(world)


def assert_migrated(world):
    """Nothing is guessed any more, and the sums are right, so a warm call is one request."""
    history = world.admin("content/history", **ROLLED_BACK)["items"]
    assert [version["based_on"] for version in history] == [1, 2, 1, 0]
    for call in (lambda: world.bootstrap(KEY), lambda: synced(world)):
        call()
        with world.wire.recording() as sent:
            call()
        assert len(sent) == 1
    with world.wire.recording() as sent:
        assert sweep(world)
    assert not [each for each in sent if "#agents" in str(each.request)]
    heads = [json.loads(i["data"]["S"]) for _, i in world.items() if '"exposed"' in str(i)]
    stored = [head["stored"] for head in heads if "stored" in head]
    assert (all(stored), sum(stored)) == (
        True,
        world.admin("accounts/get")["usage"]["stored_bytes"],
    )


def restore(cli, release, target, invoke=None):
    with target.served(invoke) as url:
        login = {"APISTASH_URL": url, "APISTASH_KEY": target.operator_key}
        cli("restore", SAMPLES / release / "backup.jsonl", **login)


@thorough
@each(*RELEASES)
def test_a_data_folder_opens_whole_before_and_after_its_migration(release, tmp_path):
    with samples.data_folder(release, tmp_path) as world:
        assert_whole(world, release)
        assert sweep(world)
    with samples.reopened(tmp_path) as world:
        assert_whole(world, release)
        assert_migrated(world)


@thorough
@each(*RELEASES)
def test_a_backup_is_restored_whole_and_then_migrated(release, cli, empty):
    assert sweep(empty)  # which notes that there is nothing to migrate
    restore(cli, release, empty)
    assert_whole(empty, release)
    assert_migrated(empty)


def one_write_at_a_time(world, monkeypatch):
    """Sweeps again and again. Each is cut off as its first write is applied, with no reply."""
    clock = Clock(monkeypatch)
    monkeypatch.setattr("time.sleep", lambda seconds: clock.sleep(max(seconds, 5)))
    while True:
        writes = []

        def cut(sent, forward, writes=writes):
            if writes:
                return error("AccessDeniedException")
            if sent.operation == "TransactWriteItems":
                writes.append(forward())
                time_out()
            return None

        try:
            with world.wire.hooked(cut):
                assert sweep(world)
            return
        except Refused:
            yield


@thorough
@pytest.mark.parametrize("source", ["tables", "backup"])
@each(*EARLIER)
def test_answers_are_right_wherever_the_migration_is_cut(release, source, request, monkeypatch):
    if source == "tables":
        world = request.getfixturevalue("opened")
    else:
        world = World()

        def without_sweeps(function, event):
            is_sweep = event["rawPath"].endswith("/sweep")
            return {"statusCode": 403} if is_sweep else world.stack.invoke(function, event)

        restore(request.getfixturevalue("cli"), release, world, without_sweeps)
    role, cuts = samples.stored_answers(release)["role"], 0
    for _ in one_write_at_a_time(world, monkeypatch):
        assert list(changes(role, world.bootstrap(KEY))) == []
        assert_knows_what_format_1_left_out(world)
        cuts += 1
    assert cuts > 15
    assert_whole(world, release)
    assert_migrated(world)


@pytest.mark.parametrize("is_migrated", [False, pytest.param(True, marks=thorough)])
@each("0.2.0")
def test_a_version_that_waited_is_a_proposal(opened, is_migrated):
    if is_migrated:
        assert sweep(opened)
    proposals = once_waiting(opened.admin("proposals/list", LEAD)["items"])
    assert sorted((p["name"], p["base"], p["version"], p["author"]) for p in proposals) == [
        ("print", 3, 4, "dev@example.com"),
        ("react", 1, 2, "dev@example.com"),
    ]
    assert opened.post("/v1/sync", LEAD, {}).json()["proposals"] == 4
    [id] = [each["id"] for each in proposals if each["name"] == "react"]
    for verb in ("approve", "publish"):
        opened.admin(f"proposals/{verb}", LEAD, proposal=id)
    assert sweep(opened)
    [rule] = opened.tool(KEY, "rule_context", names=["engineering/react"])["rules"]
    assert rule["instructions"] == "This waits."
    assert len(once_waiting(opened.admin("proposals/list", LEAD)["items"])) == 1
    assert opened.post("/v1/sync", LEAD, {}).json()["proposals"] == 3


@pytest.mark.thorough
@each("0.2.0")
def test_the_migration_indexes_what_is_stored_for_search(opened):
    def found():
        return [each["id"] for each in opened.tool(KEY, "search", query="cards")["results"]]

    assert "rules:security" not in found()
    assert sweep(opened)
    assert "rules:security" in found()
    assert "search" in [tool["name"] for tool in opened.mcp(KEY, "tools/list")["tools"]]


@each("0.1.0")
def test_a_list_is_never_stale_before_the_migration(opened):
    """Format 1 has no sum for Prompts, so hiding and exposing them all brings it back to 0."""

    def expose(exposed):
        for name in ("operators", "models"):
            opened.admin("content/expose", type="prompts", space=TEAM, name=name, exposed=exposed)
        listed = opened.post("/v1/sync", KEY, {}).json()["items"]
        return sum(item["type"] == "prompts" for item in listed)

    assert [expose(False), expose(True)] == [0, 2]


@thorough
@each("0.1.0")
def test_writes_between_its_steps_are_kept_and_counted(opened):
    def toggle(exposed):
        opened.admin("content/expose", type="prompts", space=TEAM, name="models", exposed=exposed)

    counting, steps = [], iter(range(99))

    def meddle(sent, forward):
        """Hides a Prompt only while its space is being counted, and saves before other writes."""
        request = str(sent.request)
        with opened.wire.hooked(None):
            if (
                sent.operation == "Query"
                and "#prompts" in request
                and TEAM in request
                and not counting
            ):
                toggle(False)
                counting.append(forward())
                toggle(True)
                return counting[0]
            if sent.operation == "TransactWriteItems" and "draft" in request and next(steps) == 0:
                opened.put("draft", identity="Saved meanwhile.")
        return None

    with opened.wire.hooked(meddle):
        assert not sweep(opened)
    assert counting
    assert sweep(opened)
    assert opened.admin("content/get", type="agents", name="draft")["version"] == 2
    opened.post("/v1/sync", KEY, {})
    with opened.wire.recording() as sent:
        opened.post("/v1/sync", KEY, {})
    assert len(sent) == 1
    assert_migrated(opened)


@thorough
@each("0.1.0")
def test_what_was_deleted_or_rolled_back_around_it_is_migrated_too(opened):
    opened.admin("content/delete", **ROLLED_BACK)
    assert sweep(opened)
    opened.admin("content/undelete", **ROLLED_BACK)
    assert_knows_what_format_1_left_out(opened)
    assert sweep(opened)
    assert_migrated(opened)
    opened.admin("content/activate", type="prompts", space=TEAM, name="models", version=1)
    assert synced(opened) == [True, True]


@thorough
@each(*EARLIER)
def test_saving_a_stored_definition_again_makes_no_version(opened):
    saved = []
    for type in ("agents", "prompts", "resources", "rules", "skills"):
        for item in opened.admin("content/list", type=type)["items"]:
            where = {"type": type, "space": item["space"], "name": item["name"]}
            definition = opened.admin("content/get", **where)["definition"]
            saved.append(definition)
            assert not opened.admin("content/put", definition=definition, **where)["changed"]
    assert RUNS in [definition.get("template") for definition in saved]


def test_a_version_that_the_operator_only_handed_over_is_not_taken_for_the_operators(world):
    user = "writer@example.com"
    world.tool(world.author("own", user=user), "create_prompt", name="me/a", template=RUNS)
    world.admin("members/hand_over", user=user, team="engineering")
    item = world.admin("content/get", type="prompts", space=TEAM, name="a")["item"]
    assert (item["version"], item["vetted"]) == (2, False)
