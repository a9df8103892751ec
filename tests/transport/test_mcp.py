"""The endpoint's protocol, in both eras."""

import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.official import with_client
from tests.support.world import CONTRACT, META, MODERN, World, refused

HEADERS = {"mcp-protocol-version": MODERN, "mcp-method": "tools/call", "mcp-name": "setup"}


@pytest.fixture(scope="module")
def world():
    world = World.with_examples()
    world.author("own")
    return world


def message(method="ping", **more):
    return {"jsonrpc": "2.0", "id": 1, "method": method} | more


def outcome(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize(
    ("asked", "given"),
    [(v, v) for v in ("2025-11-25", "2025-06-18", "2025-03-26")]
    + [(v, "2025-11-25") for v in ("2024-11-05", MODERN, None, [1])],
)
def test_initialize_echoes_a_served_version_and_opens_no_session(world, asked, given):
    response = world.rpc("assigned", "initialize", {"protocolVersion": asked}, "legacy")
    result = response.json()["result"]
    assert result["protocolVersion"] == given
    assert result["capabilities"] == {"tools": {}, "prompts": {}, "resources": {}}
    assert "mcp-session-id" not in response.headers


@pytest.mark.parametrize(
    "method",
    ["server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list"],
)
def test_modern_results_are_complete_named_and_never_cached(world, method):
    result = world.mcp("assigned", method)
    assert (result["resultType"], result["ttlMs"], result["cacheScope"]) == (
        "complete",
        0,
        "private",
    )
    assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "apistash"


@pytest.mark.parametrize(
    ("meta", "headers", "expected"),
    [
        ({}, {}, (400, -32602)),
        ({"io.modelcontextprotocol/protocolVersion": MODERN}, {}, (400, -32602)),
        (META, {"mcp-protocol-version": None}, (400, -32020)),
        (META, {"mcp-method": "tools/list"}, (400, -32020)),
        (META, {"mcp-name": None}, (400, -32020)),
        (META, {"mcp-name": "=?base64?!?="}, (400, -32020)),
        (
            META | {"io.modelcontextprotocol/protocolVersion": "2099-01-01"},
            {"mcp-protocol-version": "2099-01-01"},
            (400, -32022),
        ),
    ],
)
def test_the_modern_envelope_is_checked(world, meta, headers, expected):
    headers = {name: value for name, value in (HEADERS | headers).items() if value}
    body = message("tools/call", params={"name": "setup", "_meta": meta})
    assert outcome(world.post("/mcp", "assigned", body, headers)) == expected


@pytest.mark.parametrize(
    ("method", "era", "status"),
    [
        ("initialize", "modern", 404),
        ("ping", "modern", 404),
        ("server/discover", "legacy", 200),
        ("other", "legacy", 200),
    ],
)
def test_a_method_of_the_other_era_is_unknown(world, method, era, status):
    assert outcome(world.rpc("assigned", method, era=era)) == (status, -32601)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe{}",
        b'{"a": NaN}',
        b'{"a": Infinity}',
        b'{"jsonrpc":"2.0","id":1,"method":"\\ud800"}',
        b"[" * 100_000,
        b'{"a":' * 5000 + b"1" + b"}" * 5000,
        b"1" * 100_000,
    ],
    ids=lambda body: repr(body[:12]),
)
def test_what_cannot_be_parsed_is_a_parse_error(world, body):
    assert outcome(world.post("/mcp", "assigned", body)) == (400, -32700)
    assert outcome(world.post("/v1/bootstrap", "assigned", body)) == (400, "invalid_params")
    assert outcome(world.post("/v1/bootstrap", "aps_wrong", body)) == (401, "unauthenticated")


@pytest.mark.parametrize(
    "body",
    [
        *(None, 1, "ping", [], {}, [message()] * 21),
        *(message(id=id) for id in (None, True, 1.5, [], {})),
        *(message(method=1), message(jsonrpc="1.0"), message(params=[]), message(params="a")),
    ],
    ids=lambda body: str(body)[:50],
)
def test_what_is_not_one_request_is_an_invalid_request(world, body):
    assert outcome(world.post("/mcp", "assigned", body)) == (400, -32600)


@pytest.mark.parametrize("arguments", [None, [], "a", 1, True])
def test_arguments_that_are_no_object_are_invalid(world, arguments):
    with refused("invalid_params"):
        world.mcp("assigned", "tools/call", name="bootstrap", arguments=arguments)


@pytest.mark.parametrize("size", [4_600_000, 7_000_000])
@pytest.mark.parametrize("path", ["/mcp", "/v1/bootstrap", "/v1/admin/whoami"])
def test_an_oversize_body_is_413_with_no_read(world, path, size):
    with world.wire.recording() as sent:
        assert world.post(path, "assigned", b" " * size).status_code == 413
    assert sent == []


@pytest.mark.parametrize("id", [0, -1, "", "a", 2**70])
def test_an_id_comes_back_as_it_was_sent(world, id):
    answer = world.post("/mcp", "assigned", message(id=id)).json()
    assert answer == {"jsonrpc": "2.0", "id": id, "result": {}}


def test_a_notification_gets_202_and_runs_nothing(world):
    params = {"name": "create_agent", "arguments": {"name": "me/never", "identity": "x"}}
    response = world.post(
        "/mcp", "writer", {"jsonrpc": "2.0", "method": "tools/call", "params": params}
    )
    assert (response.status_code, response.content) == (202, b"")
    assert "me/never" not in world.catalog("writer")


def test_only_the_version_that_obliges_batches_has_them(world):
    batch = [
        message(id=1),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        message(id=2),
    ]
    assert [answer["id"] for answer in world.post("/mcp", "assigned", batch).json()] == [1, 2]
    later = {"mcp-protocol-version": "2025-06-18"}
    assert outcome(world.post("/mcp", "assigned", batch, later)) == (400, -32600)


@pytest.mark.parametrize("method", ["GET", "DELETE", "PUT"])
def test_only_post_is_allowed(world, method):
    response = world.http.request(method, "/mcp")
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("allowed", "origin", "status"),
    [
        ("loopback", "http://localhost:3000", 200),
        ("loopback", "http://localhost.evil.example", 403),
        ("loopback", "null", 403),
        ("", "http://localhost:3000", 403),
        ("", "https://claude.ai", 200),
        ("", "https://chatgpt.com", 200),
        ("https://a.example", "https://claude.com", 200),
        ("", "https://claude.ai.evil.example", 403),
        ("", "http://claude.ai", 403),
        ("https://a.example, https://b.example", "https://b.example", 200),
    ],
)
def test_an_origin_must_be_allowed(allowed, origin, status):
    world = World.with_examples(AllowedOrigins=allowed)
    assert world.post("/mcp", "assigned", message(), {"origin": origin}).status_code == status


@pytest.mark.parametrize("header", ["", "Bearer", "Basic abc", "Bearer aps_wrong"])
def test_a_bad_key_is_401_with_the_requests_id_before_all_else(world, header):
    body = message("tools/call", id=9, params={"name": "no_such_tool"})
    response = world.post("/mcp", "", body, {"authorization": header})
    assert (response.status_code, response.json()["id"]) == (401, 9)
    assert response.json()["error"]["data"] == {"code": "unauthenticated"}


def test_header_names_and_the_scheme_ignore_case(world):
    headers = {"AUTHORIZATION": f"bearer  {world.key('assigned')} ", "Content-Type": "text/x; a=b"}
    assert world.http.post("/mcp", content=json.dumps(message()), headers=headers).is_success


def test_every_tool_is_described_as_clients_need(world):
    tools = world.mcp("writer", "tools/list")["tools"]
    for tool in tools:
        schema = tool["inputSchema"]
        Draft202012Validator.check_schema(schema)
        assert schema["type"] == tool["outputSchema"]["type"] == "object"
        assert not schema.keys() & {"oneOf", "anyOf", "allOf"}
        assert not any(word in json.dumps(schema) for word in ("null", '"$ref"'))
        assert len(tool["description"]) < 2048
        reads = tool["name"].startswith(("list_", "get_", "bootstrap", "agent_context", "setup"))
        reads |= tool["name"] in ("search", "fetch")
        assert tool["annotations"]["readOnlyHint"] == reads
        assert tool["annotations"]["destructiveHint"] == (
            not reads and "create" not in tool["name"]
        )
    assert len(tools) == 27
    always = [tool["name"] for tool in tools if tool.get("_meta", {}).get("anthropic/alwaysLoad")]
    assert always == ["bootstrap", "agent_context"]


def test_the_role_comes_before_the_catalog(world):
    result = world.mcp(
        "assigned", "tools/call", name="bootstrap", arguments={"primary_agent": True}
    )
    fields = list(json.loads(result["content"][0]["text"]))
    assert (fields[0], fields[-1]) == ("agent", "agent_catalog")


def test_a_retired_tool_is_unknown_at_every_door():
    world = World.with_examples(RetiredTools="agent_context, create_agent")
    listed = {tool["name"] for tool in world.mcp("assigned", "tools/list")["tools"]}
    assert {"bootstrap", "update_agent"} <= listed
    for name in ("agent_context", "create_agent"):
        assert name not in listed
        for door in ("modern", "rest"):
            with refused("method_not_found"):
                world.tool("assigned", name, door)


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_the_official_client_accepts_every_result_against_its_schema(world, era):
    cases = [c for c in json.loads((CONTRACT / "cases.json").read_text()) if "result" in c]

    def run(who):
        async def work(client):
            await client.list_tools()
            own = [case for case in cases if case["connection"] == who]
            results = [await client.call_tool(case["tool"], case["arguments"]) for case in own]
            assert (client.protocol_version == MODERN) == (era == "modern")
            return [result.structured_content for result in results]

        return with_client(url, world.key(who), work, era)

    with world.served() as url:
        results = [result for who in {case["connection"] for case in cases} for result in run(who)]
    assert len(results) == len(cases)
    assert all("agent" in result for result in results)
