"""The admin API: sealed accounts, the audit log, plans, versions and deletions."""

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from apistash.operations import ops
from apistash.services.api.table import OPERATIONS
from tests.support.world import Refused, refused
from tests.trust.operations import ADMIN_READS, ITEM, READS, WRITES, furnished


@pytest.fixture(scope="module")
def start():
    world = furnished()
    return world, world.items()


@pytest.fixture
def full(start):
    start[0].rewind(start[1])
    return start[0]


def entries(world):
    return [item for table, item in world.items() if table == "apistash-audit"]


# Staging changes nothing that anybody is served. The save that uses the files is audited.
@pytest.mark.parametrize("name", [name for name in WRITES if name != "skills/stage"])
def test_a_write_has_exactly_one_audit_entry_and_its_refusal_changes_nothing(full, name):
    before = entries(full)
    WRITES[name](full)
    assert len(entries(full)) == len(before) + 1
    after = full.items()
    try:
        again = WRITES[name](full)
    except Refused:
        again = {}
    assert (full.items() == after) != (again.get("changed", False))


@pytest.mark.thorough
@pytest.mark.parametrize("name", [n for n in ADMIN_READS | WRITES if "/" in n])
def test_an_admin_learns_no_more_of_another_account_than_of_a_missing_one(full, name):
    full.admin("connections/update", account="solo", name="author", admin=True)
    before, answers = full.items(), []

    class Stranger:
        proposals = full.proposals

        def admin(self, operation, _, **request):
            for account in ("example", "missing"):
                body = request | {"account": account}
                answers.append(full.post(f"/v1/admin/{operation}", "author", body))

    (ADMIN_READS | WRITES)[name](Stranger())
    assert [answer.status_code for answer in answers] == [403, 403]
    assert answers[0].content == answers[1].content
    assert full.items() == before


@pytest.mark.parametrize(
    ("operation", "request_"),
    [
        ("accounts/put", {"plan": {"agents": 9999}}),
        ("accounts/delete", {}),
        ("audit/list", {"account": None}),
        ("operator/rotate", {"account": None, "key_hash": "0" * 64}),
        ("backup/read", {"account": None, "section": "accounts"}),
        ("backup/versions", {"account": None, "wanted": []}),
        ("restore/begin", {"account": None, "backup_id": "0" * 64}),
    ],
)
def test_some_things_are_the_operators_alone(full, operation, request_):
    with refused("permission_denied"):
        full.admin(operation, "administrator", **request_)


@pytest.mark.parametrize("operation", ["accounts/list", "sweep"])
def test_an_operation_with_no_account_still_needs_an_admin(full, operation):
    assert "solo" not in str(full.admin(operation, "administrator", account=None))
    with refused("permission_denied"):
        full.admin(operation, "assigned", account=None)


@pytest.mark.thorough
def test_the_openapi_document_is_valid_and_every_answer_fits_it(full, start):
    document = full.http.get("/v1/openapi.json").json()
    validate(document)
    assert {f"/v1/admin/{name}" for name in OPERATIONS} <= document["paths"].keys()
    tools = {t["name"]: t.get("outputSchema") for t in full.mcp("writer", "tools/list")["tools"]}
    checked = 0
    for name, operation in (READS | ADMIN_READS | WRITES).items():
        path = document["paths"].get(f"/v1/admin/{name}")
        answer = path and path["post"]["responses"]["200"]["content"]["application/json"]
        if schema := answer["schema"] | document if answer else tools.get(name):
            Draft202012Validator(schema).validate(operation(full))
            full.rewind(start[1] if name in WRITES else None)
            checked += 1
    assert checked > 40


def test_versions_are_numbered_above_the_highest_and_only_for_new_content(world):
    who, name = world.author("own"), "me/scratch"

    def update(expected, **fields):
        return world.tool(who, "update_agent", name=name, expected_version=expected, **fields)

    assert update(1, identity="Two.", note="why") == {"name": name, "version": 2}
    assert update(2, identity="Two.")["version"] == update(2)["version"] == 2
    assert world.tool(who, "activate_agent_version", name=name, version=1)["version"] == 1
    with refused("version_conflict") as error:
        update(2, identity="Three.")
    assert error["current_version"] == 1
    assert update(1, description="Three.")["version"] == 3
    assert world.tool(who, "get_agent", name=name)["components"][0]["key"] == "shell"
    item = {"type": "agents", "space": "user:dev@example.com", "name": "scratch"}
    history = world.admin("content/history", **item)["items"]
    assert [(v["version"], v["active"], v["author"], v["note"]) for v in history] == [
        (3, True, "connection:writer", ""),
        (2, False, "connection:writer", "why"),
        (1, False, "operator", "apply"),
    ]


def test_a_diff_is_by_component(world):
    source = world.admin("content/get", **ITEM)["definition"]
    tone, migrations, verdict, _ = source["components"]
    added = {"key": "new", "instructions": "New."}
    source["components"] = [verdict, tone | {"instructions": "Be kind."}, migrations, added]
    world.admin("content/put", definition=source, **ITEM)
    found = world.admin("content/diff", **ITEM)["differences"]
    assert [
        (d["component"], d["change"]) for d in found if d["field"] in ("instructions", "order")
    ] == [
        ("tone", "changed"),
        ("new", "added"),
        ("architecture", "removed"),
        (None, "changed"),
    ]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("what", "add"),
    [
        ("agents", lambda world: world.put("new")),
        ("prompts", lambda world: world.put("new", type="prompts", template="t")),
        ("resources", lambda world: world.put("new", type="resources", content="t")),
        ("tools", lambda world: world.put("new", type="tools", url="https://localhost/")),
        ("teams", lambda world: world.admin("teams/put", name="new")),
        ("members", lambda world: world.admin("members/put", user="new@example.com")),
        ("connections", lambda world: world.connect("new")),
        ("catalog_bytes", lambda world: world.put("draft", description="longer")),
        ("catalog_bytes", lambda world: world.admin("content/rename", new_name="x" * 50, **ITEM)),
    ],
)
def test_every_capacity_is_enforced(world, what, add):
    used = world.admin("accounts/get")["usage"][what]
    world.admin("accounts/put", plan={what: used})
    with refused("capacity_exceeded"):
        add(world)
    world.admin("accounts/put", plan={what: used + 1000})
    add(world)
    assert world.admin("accounts/get")["usage"][what] > used


def test_the_last_place_is_decided_in_the_transaction(world):
    world.admin("accounts/put", plan={"agents": 6})
    rival = world.wire.before("TransactWriteItems", lambda: world.put("first"))
    with rival, refused("capacity_exceeded"):
        world.put("second")


def test_an_owner_of_content_goes_only_with_it_and_leaves_no_text(world):
    def texts():
        return sum(table == "apistash-versions" for table, _ in world.items())

    before, usage = texts(), world.admin("accounts/get")["usage"]
    world.admin("teams/put", name="new")
    for identity in ("One.", "Two."):
        world.put("a", "team:new", identity=identity)
    with refused("not_empty"):
        world.admin("teams/delete", name="new")
    world.admin("teams/delete", name="new", with_content=True)
    world.admin("content/purge", type="agents", space="team:new", name="a")
    assert (texts(), world.admin("accounts/get")["usage"]) == (before, usage)


def test_deleted_accounts_leave_only_their_audit_log(full):
    for account in ("example", "solo"):
        full.admin("accounts/delete", account=account)
    left = [item["sk"]["S"] for table, item in full.items() if table != "apistash-audit"]
    assert left == ["operator"]


@pytest.mark.thorough
def test_lists_stay_whole_past_a_megabyte_and_past_hidden_runs(world):
    names = [f"n{n:03}" for n in range(110)]
    for n, name in enumerate(names):
        world.put(name, description="界" * 4096, exposed=not 5 <= n < 100)
    listed = world.api().pages(
        ops.content.list(account="example", type="agents", query="界", limit=40)
    )
    assert [item["name"] for item in listed] == names
    with world.wire.recording() as sent:
        found = world.tool("assigned", "list_agents", query="N")["agents"]
    assert [entry["name"] for entry in found if entry["name"][0] == "n"] == names[:5] + names[100:]
    assert any("ExclusiveStartKey" in each.request for each in sent)


@pytest.mark.thorough
def test_list_agents_pages_in_the_catalogs_order(world):
    for n in range(101):
        world.put(f"a{n}", ("organization", "team:legal")[n % 2])
    first = world.tool("assigned", "list_agents")
    last = world.tool("assigned", "list_agents", cursor=first["next_cursor"])
    assert last.keys() == {"agents"}
    assert [each["name"] for each in first["agents"] + last["agents"]] == world.catalog("assigned")


@pytest.mark.thorough
@pytest.mark.parametrize("who", ["assigned", "unassigned", "stranded", "pipeline", "no-agents"])
def test_explain_agrees_with_the_tools(world, who):
    found = world.admin("connections/explain", connection=who)
    assert found["bootstrap"] == world.bootstrap(who)
    visible = sorted(item["visible_as"] for item in found["items"] if not item["reasons"])
    assert visible == [
        entry["name"] for entry in found["bootstrap"]["agent_catalog"].get("agents", ())
    ]
    assert len(found["items"]) == 5
